#include "experiments/registry.hpp"
#include "report/json_parts.hpp"
#include "report/text_parts.hpp"

namespace ludyn::report {
Json to_json(const RunLabels& labels, const LyapunovResult& result) {
  Json json = encode_run("lyapunov", labels, result.run);
  json.update(LUDYN_ENCODE_MEMBERS(result, transient, exponents, memory_exponents,
                                   transverse_exponents, sum, change, threshold, chaotic, regular,
                                   undecided));
  json["path"] = encode_all(result.path, [](const FiniteTimeExponents& point) {
    return Json{{"time", point.time}, {"exponents", point.exponents}};
  });
  return json;
}

std::string to_text(const RunLabels& labels, const LyapunovResult& result) {
  using experiment::make_index_labels;
  const std::size_t exponent_count = result.exponents.size();
  DistributionTable table(result.run);
  table.add(result.run.learning.time ? "Exponents, per unit time" : "Exponents, per step",
            make_index_labels(exponent_count), result.exponents);
  table.add("Transverse to symmetric play", make_index_labels(result.transverse_exponents.size()),
            result.transverse_exponents);
  table.add("Memory exponents", make_index_labels(result.memory_exponents.size(), exponent_count),
            result.memory_exponents);
  table.add(result.memory_exponents.empty() ? "Sum" : "Sum, excluding memory", result.sum);
  table.add("Change in the second half", result.change);
  std::string text = format_header(labels, result.run);
  if (result.transient > 0) text += fmt::format("Discarded transient: {}.\n", result.transient);
  text += '\n' + table.to_string() + '\n';
  const std::int64_t row_count = *result.run.batch.trajectories * result.run.games.value_or(1);
  if (!result.run.learning.rules.empty() && result.sum.count < row_count) {
    text += fmt::format(
        "The rule collapses a direction in {} of {} trajectories. Its exponent is "
        "-infinity, which the table omits.\n",
        format_integer(row_count - result.sum.count), format_integer(row_count));
  }
  if (row_count == 1) {
    text += fmt::format("Verdict: {}.\n", result.chaotic.estimate > 0     ? "chaotic"
                                          : result.undecided.estimate > 0 ? "undecided"
                                                                          : "regular");
  } else {
    text += format_table({make_proportion_row("chaotic", result.chaotic),
                          make_proportion_row("regular", result.regular),
                          make_proportion_row("undecided", result.undecided)},
                         "");
    if (result.undecided.estimate > 0)
      text += "The first two intervals include the undecided trajectories.\n";
  }
  if (result.undecided.estimate > 0) text += "A longer horizon reduces the undecided fraction.\n";
  return text + format_footer(result.run);
}

}  // namespace ludyn::report
