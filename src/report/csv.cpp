#include "report/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ranges>

#include "settings/sweep_rules.hpp"

namespace ludyn::report {
namespace {

std::string quote_cell(const std::string& text) {
  if (text.find_first_of(",\"") == std::string::npos) return text;
  std::string cell = "\"";
  for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
  return cell + '"';
}

/// `text` holds the names of the key columns, and key(row) returns their cells.
template <class Key>
std::string format_csv(std::string text, std::size_t row_count, const Key& format_key,
                       const std::vector<Breakdown>& breakdown) {
  const auto out = std::back_inserter(text);
  for_each_estimate(breakdown, 0, [&](const std::string& name, const Estimate&) {
    fmt::format_to(out, ",{0},{0}_low,{0}_high", name);
  });
  for (std::size_t row = 0; row < row_count; ++row) {
    text += '\n' + format_key(row);
    for (const Breakdown& quantity : breakdown) {
      for (const double value : quantity.estimates.row(row)) {
        text += ',';
        if (!std::isnan(value)) fmt::format_to(out, "{}", value);
      }
    }
  }
  return text + '\n';
}

}  // namespace

void for_each_estimate(const std::vector<Breakdown>& breakdown, std::size_t row,
                       const std::function<void(const std::string&, const Estimate&)>& visit) {
  for (const auto& [name, labels, estimates] : breakdown) {
    const auto values = estimates.row(row);
    for (std::size_t k = 0; 3 * k < values.size(); ++k)
      visit(labels.empty() ? name : name + '_' + labels[k],
            {values[3 * k], values[3 * k + 1], values[3 * k + 2]});
  }
}

std::string to_csv(const SweepResult& result) {
  std::vector<std::string> names;
  names.reserve(result.axes.size() + result.categories.size());
  for (const SweepAxis& axis : result.axes) names.emplace_back(get_name(axis));
  for (const CategoricalColumn& column : result.categories) names.push_back(column.name);
  const auto format_key = [&](std::size_t point) {
    std::vector<std::string> cells;
    for (const auto& [axis, value] : std::views::zip(result.axes, result.points.row(point))) {
      cells.push_back(axis.rules.empty() ? fmt::to_string(value)
                                         : quote_cell(get_rule_name(axis, value)));
    }
    for (const CategoricalColumn& column : result.categories) cells.push_back(column.values[point]);
    return fmt::to_string(fmt::join(cells, ","));
  };
  return format_csv(fmt::to_string(fmt::join(names, ",")), result.points.shape[0], format_key,
                    result.run.breakdown);
}

std::string format_games_csv(const Run& run) {
  return format_csv(
      "game", *run.games, [&](std::size_t k) { return std::to_string(run.first_game + k); },
      run.breakdown);
}

}  // namespace ludyn::report
