#include "experiments/registry.hpp"
#include "report/json_parts.hpp"
#include "report/text_parts.hpp"

namespace ludyn::report {

Json to_json(const RunLabels& labels, const SurveyResult& result) {
  Json json = encode_header("analyze", labels);
  json.update(encode_execution(result.run));
  json.update(LUDYN_ENCODE_MEMBERS(result, has_pure_equilibrium, pure_equilibria, potentialness));
  return json;
}

std::string to_text(const RunLabels& labels, const SurveyResult& result) {
  DistributionTable table(result.run);
  table.add("Pure equilibria", result.pure_equilibria);
  table.add("Potentialness", result.potentialness);
  const Games& games = labels.games;
  return fmt::format(
      "{} ({}): {}{}{}\n\n{}\n{}{}", labels.name, format_shape(labels.game().shape()),
      format_count(games.size(), "game"),
      games.first() > 0 ? fmt::format(" from index {}", games.first()) : "",
      labels.game_seed ? fmt::format(", seed {}", *labels.game_seed) : "",
      format_table({make_proportion_row("With a pure equilibrium", result.has_pure_equilibrium)},
                   ""),
      table.to_string(), format_footer(result.run));
}

}  // namespace ludyn::report
