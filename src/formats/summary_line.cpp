#include "formats/summary_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <set>
#include <string_view>
#include <vector>

#include "formats/matrix.hpp"
#include "formats/table_cell.hpp"
#include "formats/text.hpp"

namespace ludyn::formats {
namespace {

using Labels = std::vector<std::string>;

/// The tolerance for summaries rounded for display, as a fraction of the other entries' range.
constexpr double kSummaryTolerance = 0.01;

constexpr auto kTotalLabels = std::to_array<std::string_view>({"total", "totals", "sum"});
/// These can also name an action, as in Nice and Mean.
constexpr auto kAverageLabels = std::to_array<std::string_view>(
    {"average", "averages", "avg", "avg.", "mean", "median", "overall", "win rate", "winrate"});

/// These mark a summary only if the line's values are the extremes of the others.
constexpr auto kExtremeLabels =
    std::to_array<std::string_view>({"min", "max", "minimum", "maximum", "worst", "best"});

bool matches_keyword(std::string_view label, std::span<const std::string_view> keywords) {
  const std::string lower = to_lowercase(label);
  std::string_view word = lower;
  for (const std::string_view prefix : {"grand ", "row ", "column ", "row_", "column_"}) {
    if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
  }
  return std::ranges::contains(keywords, word);
}

/// The elementwise statistics of all lines except one.
struct OtherLines {
  std::vector<double> sums, minima, maxima;

  OtherLines(const MatrixLines& lines, std::size_t excluded)
      : sums(lines.line_length()), minima(sums.size(), HUGE_VAL), maxima(sums.size(), -HUGE_VAL) {
    for (std::size_t line = 0; line < lines.line_count(); ++line) {
      if (line == excluded) continue;
      for (const auto [k, value] : std::views::enumerate(lines.copy_line(line))) {
        sums[k] += value;
        minima[k] = std::min(minima[k], value);
        maxima[k] = std::max(maxima[k], value);
      }
    }
  }
};

/// Returns "sum" or "mean" if line `index` is that function of the other lines, and otherwise "".
std::string_view find_aggregate(const MatrixLines& lines, std::size_t index) {
  if (lines.line_count() < 3) return "";
  const OtherLines others(lines, index);
  const double range = std::ranges::max(others.maxima) - std::ranges::min(others.minima);
  const auto matches_scaled_sum = [&](double divisor) {
    return std::ranges::equal(others.sums, lines.copy_line(index), [&](double sum, double value) {
      return std::abs(sum / divisor - value) <= kSummaryTolerance * range;
    });
  };
  if (matches_scaled_sum(1)) return "sum";
  return matches_scaled_sum(static_cast<double>(lines.line_count() - 1)) ? "mean" : "";
}

/// Whether line `index` is the minimum or the maximum of at least two others.
bool is_extreme(const MatrixLines& lines, std::size_t index) {
  const OtherLines others(lines, index);
  const std::vector<double> line = lines.copy_line(index);
  return lines.line_count() >= 3 && (line == others.minima || line == others.maxima);
}

/// Whether the last line's match with an aggregate is unlikely by chance. One outlier widens the
/// tolerance, so the line must vary by much more than that.
bool is_informative(const MatrixLines& lines) {
  const std::set distinct(std::from_range, lines.copy_line(lines.line_count() - 1));
  const auto [min_value, max_value] = std::ranges::minmax(lines.values);
  return lines.line_count() >= 4 && distinct.size() >= 3 &&
         *distinct.rbegin() - *distinct.begin() > 4 * kSummaryTolerance * (max_value - min_value);
}

/// Returns the index of the only member of `labels` that is not in `other_labels`.
std::optional<std::size_t> find_extra_label(const Labels& labels, const Labels& other_labels) {
  if (other_labels.size() < 2 || labels.size() != other_labels.size() + 1) return std::nullopt;
  const std::set<std::string_view> known_labels(other_labels.begin(), other_labels.end());
  const auto is_extra = [&](const std::string& label) { return !known_labels.contains(label); };
  const auto extra_index = std::ranges::find_if(labels, is_extra);
  // Numeric labels such as 0, 1 and 0, 1, 2 coincide by construction.
  if (std::ranges::count_if(labels, is_extra) != 1 || looks_numeric(*extra_index))
    return std::nullopt;
  return extra_index - labels.begin();
}

std::optional<SummaryLine> find_summary_on_axis(const MatrixLines& lines, const Labels& labels,
                                                const Labels& other_labels,
                                                SummaryEvidence evidence) {
  const std::string_view line_kind = lines.axis == 0 ? "row" : "column";
  const auto make_summary_line = [&](std::size_t index, std::string_view finding,
                                     bool has_summary_label) {
    const std::string subject =
        labels.empty() ? fmt::format("the last {}", line_kind)
                       : fmt::format("the {} {}", line_kind, quote_excerpt(labels[index]));
    return SummaryLine{lines.axis, index, fmt::format("{} {}", subject, finding),
                       has_summary_label};
  };
  const auto describe_aggregate = [](std::string_view aggregate) {
    return fmt::format("seems to be a summary, the {} of the others", aggregate);
  };
  const std::size_t last_index = lines.line_count() - 1;
  const auto extra_index = find_extra_label(labels, other_labels);
  for (const std::size_t index : {last_index, extra_index.value_or(0)}) {
    if (labels.empty()) break;
    if (matches_keyword(labels[index], kTotalLabels))
      return make_summary_line(index, "seems to label totals", true);
    if (matches_keyword(labels[index], kExtremeLabels) &&
        !std::ranges::contains(other_labels, labels[index]) && is_extreme(lines, index))
      return make_summary_line(index, describe_aggregate("extreme"), true);
    if (!matches_keyword(labels[index], kAverageLabels)) continue;
    if (const auto aggregate = find_aggregate(lines, index); !aggregate.empty()) {
      return make_summary_line(index, describe_aggregate(aggregate), true);
    }
    if (lines.line_count() >= 3 && !std::ranges::contains(other_labels, labels[index])) {
      return make_summary_line(index, "seems to label a summary", true);
    }
  }
  if (!evidence.use_structure) return std::nullopt;
  if (extra_index && evidence.extra_label) {
    return make_summary_line(
        *extra_index,
        "may be a summary, since the row and column labels are equal except for this one", false);
  }
  if ((!labels.empty() || lines.line_count() == lines.line_length() + 1) && is_informative(lines)) {
    if (const auto aggregate = find_aggregate(lines, last_index); !aggregate.empty()) {
      return make_summary_line(last_index, describe_aggregate(aggregate), false);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<SummaryLine> find_summary_line(const Shape& shape, std::span<const double> values,
                                             const Names& names, SummaryEvidence evidence) {
  for (const int axis : {1, 0}) {
    if (auto found = find_summary_on_axis({shape, values, axis}, names.actions[axis],
                                          names.actions[1 - axis], evidence)) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace ludyn::formats
