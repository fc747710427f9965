#include "experiments/registry.hpp"
#include "report/json_parts.hpp"
#include "report/text_parts.hpp"
#include "support/spill.hpp"

namespace ludyn::report {

Json to_json(const RunLabels& labels, const SectionResult& result) {
  Json json = encode_run("section", labels, result.run);
  json.update(LUDYN_ENCODE_MEMBERS(result, plane, level, most_crossings, crossings));
  return json;
}

std::string to_text(const RunLabels& labels, const SectionResult& result) {
  constexpr std::size_t kMaxListed = kMaxRowCount / 3;
  DistributionTable table(result.run);
  table.add(fmt::format("Crossings (limit {})", result.most_crossings), result.crossings);
  std::string text = format_header(labels, result.run) + '\n' + table.to_string();

  const Game& game = labels.game();
  const auto read_first_row = [&](const char* name) {
    RowReader rows(result.arrays.at(name));
    const auto row = rows.read_row();
    return std::vector(row.begin(), row.end());
  };
  const auto count = static_cast<std::size_t>(read_first_row("crossings")[0]);
  const std::vector<double> points = read_first_row("points"), times = read_first_row("times");
  const std::size_t action_count = game.total_actions();
  std::vector<Cells> rows{{"time", "strategies"}};
  for (std::size_t c = 0; c < std::min(count, kMaxListed) && action_count <= kMaxRowCount / 2;
       ++c) {
    const auto x = std::span(points).subspan(c * action_count, action_count);
    rows.push_back({format_number(times[c]), format_strategies(split_by_player(x, game.shape()))});
  }
  if (rows.size() > 1)
    text +=
        "\nFirst crossings of the first trajectory; --out saves all points.\n" + format_table(rows);
  return text + format_footer(result.run);
}

}  // namespace ludyn::report
