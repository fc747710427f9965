#include "experiments/registry.hpp"
#include "report/json_parts.hpp"
#include "report/text_parts.hpp"

namespace ludyn::report {
namespace {

Json encode_estimator(const VolumeEstimate& estimate) {
  return {{"ratio", encode(estimate.ratio)},
          {"sample", estimate.sample},
          {"doubt", estimate.ratio ? Json() : Json(estimate.doubt)}};
}

Json encode_volume_point(const VolumePoint& point) {
  return {{"time", point.time},
          {"ratio", encode(point.ratio)},
          {"jacobian", encode_optional(point.jacobian, encode_estimator)},
          {"membership", encode_optional(point.membership, encode_estimator)}};
}

Json encode_finding(const VolumeFinding& finding) {
  Json json = encode_volume_point(finding.series.back());
  json.erase("time");
  json["verdict"] = get_name(finding.verdict);
  json["preserved_within"] = encode(finding.preserved_within);
  json["reason"] = encode_unless_empty(finding.reason);
  for (std::size_t k = 0; k < finding.verdicts.size(); ++k)
    json["verdicts"][get_name(static_cast<Verdict>(k))] = encode(finding.verdicts[k]);
  json["series"] = encode_all(finding.series, encode_volume_point);
  return json;
}

/// Formats a ratio with enough digits to resolve its interval.
std::string format_ratio(const std::optional<Estimate>& e) {
  if (!e) return "unreliable";
  if (std::isnan(e->high) || e->high - e->estimate > 1.5 * (e->estimate - e->low))
    return format_estimate(*e);
  const double half_width = std::max(e->high - e->estimate, e->estimate - e->low);
  const double digits = std::clamp(2 - std::log10(half_width / e->estimate), 2.0, 12.0);
  return fmt::format("{:#.{}g} +- {:.2g}", e->estimate,
                     e->estimate > 0 ? static_cast<int>(digits) + 1 : 2, half_width);
}

std::string format_finding(const std::string& volume, const VolumeFinding& finding, double radius) {
  const std::vector<VolumePoint>& series = finding.series;
  const std::size_t stride = (series.size() + kMaxRowCount - 1) / kMaxRowCount;
  std::vector<Cells> rows{{"time"}};
  const auto add_column = [&](const std::string& title, const auto& format_cell) {
    rows[0].push_back(title);
    for (std::size_t t = (series.size() - 1) % stride, row = 1; t < series.size();
         t += stride, ++row) {
      if (row == rows.size()) rows.push_back({format_number(series[t].time)});
      rows[row].push_back(format_cell(series[t]));
    }
  };
  std::string notes;
  for (const auto& [name, method] : {std::pair{"jacobian", &VolumePoint::jacobian},
                                     std::pair{"membership", &VolumePoint::membership}}) {
    const auto& last = series.back().*method;
    if (!last) continue;
    add_column(name, [member = method](const VolumePoint& point) {
      return format_ratio((point.*member)->ratio);
    });
    if (!last->ratio)
      notes += fmt::format("The {} estimate is unreliable: {}.\n", name, last->doubt);
  }
  if (!finding.verdicts.empty()) {
    add_column("mean over the games", [](const VolumePoint& point) {
      return point.ratio ? format_ratio(point.ratio) : "unreliable in some games";
    });
    std::vector<Cells> proportions(finding.verdicts.size());
    for (std::size_t k = 0; k < proportions.size(); ++k)
      proportions[k] =
          make_proportion_row(std::string(get_name(static_cast<Verdict>(k))), finding.verdicts[k]);
    notes += "Fraction of games by verdict\n" + format_table(proportions);
  }
  std::string verdict(get_name(finding.verdict));
  if (finding.preserved_within)
    verdict += fmt::format(" to within {:.2g}", *finding.preserved_within);
  if (!finding.reason.empty()) verdict += ": " + finding.reason;
  return fmt::format("\n{} volume ratio, image / region (radius {})\n{}{}Verdict: {}.\n", volume,
                     radius, format_table(rows), notes, verdict);
}

}  // namespace

Json to_json(const RunLabels& labels, const VolumeResult& result) {
  Json json = encode_run("volume", labels, result.run);
  json.update(LUDYN_ENCODE_MEMBERS(result, center, radius, method));
  json.update(encode_finding(result));
  if (result.score) {
    json["shahshahani"] = encode_finding(result);
    json["score"] = encode_finding(*result.score);
  }
  return json;
}

std::string to_text(const RunLabels& labels, const VolumeResult& result) {
  std::string text =
      format_header(labels, result.run) + format_finding("Shahshahani", result, result.radius);
  if (result.score) text += format_finding("Score", *result.score, result.radius);
  return text + format_footer(result.run);
}

}  // namespace ludyn::report
