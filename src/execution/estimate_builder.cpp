#include "execution/estimate_builder.hpp"

#include <ranges>

namespace ludyn::experiment {
namespace {

bool is_sampled(const engine::RunSpec& spec) {
  const engine::GivenStarts& given = spec.given;
  const std::size_t games = given.by_game ? spec.cases->games->size() : 1;
  return given.points == nullptr || given.points->shape.front() > games || spec.is_stochastic();
}

}  // namespace

Labels make_index_labels(std::size_t count, std::size_t offset) {
  Labels labels;
  for (std::size_t k = 1; k <= count; ++k) labels.push_back(std::to_string(offset + k));
  return labels;
}

Labels make_action_labels(const Shape& shape) {
  Labels labels;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    for (int a = 1; a <= shape[i]; ++a) labels.push_back(fmt::format("{}_{}", i + 1, a));
  }
  return labels;
}

EstimateBuilder::EstimateBuilder(const engine::RunSpec& spec, bool by_game)
    : statistics_{is_sampled(spec)},
      has_cases_(spec.cases.has_value()),
      is_sweep_(spec.is_sweep()),
      by_game_(by_game && has_cases_ && !is_sweep_) {
  if (!spec.cases) return;
  game_count_ = spec.cases->games->size();
  point_count_ = spec.cases->point_count();
  trajectory_count_ = spec.cases->trajectories;
}

// In the worst case, a game's trajectories are perfectly correlated and count as one sample.
Statistics EstimateBuilder::get_pooled_statistics() const {
  return game_count_ == 1 ? statistics_
                          : Statistics{true, 1 / static_cast<double>(trajectory_count_)};
}

Estimate EstimateBuilder::estimate_at_point(const ColumnStatistics& column, std::int64_t point,
                                            EstimateKind kind, const ValueRange& range) const {
  if (game_count_ > 1) return estimate_over_games(column.by_point[point], kind, range);
  return statistics_.estimate(has_cases_ ? column.by_case[point] : column.summary, kind, range);
}

Estimate EstimateBuilder::estimate_at_row(const ColumnStatistics& column, std::size_t row,
                                          EstimateKind kind, const ValueRange& range) const {
  return is_sweep_ ? estimate_at_point(column, static_cast<std::int64_t>(row), kind, range)
                   : statistics_.estimate(column.by_case[row], kind, range);
}

template <class Estimator>
void EstimateBuilder::add_breakdown(const std::string& name, const Labels& labels,
                                    const Estimator& estimate) {
  if (!is_sweep_ && !by_game_) return;
  const std::size_t row_count = is_sweep_ ? point_count_ : game_count_;
  const std::size_t column_count = std::max<std::size_t>(labels.size(), 1);
  Array array{{row_count, 3}, {}};
  if (!labels.empty()) array.shape = {row_count, column_count, 3};
  array.values.reserve(3 * row_count * column_count);
  for (std::size_t row = 0; row < row_count; ++row) {
    for (std::size_t column = 0; column < column_count; ++column) {
      const Estimate e = estimate(row, column);
      array.values.insert(array.values.end(), {e.estimate, e.low, e.high});
    }
  }
  breakdown_.push_back({name, labels, std::move(array)});
}

std::vector<Estimate> EstimateBuilder::estimate_columns(const std::string& name,
                                                        std::span<const ColumnStatistics> columns,
                                                        const Labels& labels, EstimateKind kind,
                                                        const ValueRange& range) {
  if (!columns.empty()) {
    add_breakdown(name, labels, [&](std::size_t row, std::size_t index) {
      return estimate_at_row(columns[index], row, kind, range);
    });
  }
  const auto pool = [&](const auto& column) { return estimate_at_point(column, 0, kind, range); };
  return {std::from_range, columns | std::views::transform(pool)};
}

std::vector<Distribution> EstimateBuilder::estimate_distributions(
    const std::string& name, std::span<const ColumnStatistics> columns, const Labels& labels,
    const ValueRange& range) {
  const std::vector<Estimate> means =
      estimate_columns(name, columns, labels, EstimateKind::mean, range);
  const Statistics pooled = get_pooled_statistics();
  const auto describe = [&](auto& column, auto& mean) {
    return pooled.describe_distribution(column, mean);
  };
  return {std::from_range, std::views::zip_transform(describe, columns, means)};
}

Estimate EstimateBuilder::estimate_proportion_bounds(const std::string& name,
                                                     const ColumnStatistics& column,
                                                     const ColumnStatistics& complement) {
  const auto extend_upper_bound = [](Estimate proportion, const Estimate& upper) {
    proportion.high = upper.high;
    return proportion;
  };
  add_breakdown(name, {}, [&](std::size_t row, std::size_t) {
    return extend_upper_bound(
        estimate_at_row(column, row, EstimateKind::proportion, {}),
        estimate_at_row(complement, row, EstimateKind::complement_proportion, {}));
  });
  return extend_upper_bound(
      estimate_at_point(column, 0, EstimateKind::proportion, {}),
      estimate_at_point(complement, 0, EstimateKind::complement_proportion, {}));
}

Estimate EstimateBuilder::pool_games(std::span<const Estimate> games, const ValueRange& range,
                                     bool is_biased) const {
  games = games.first(game_count_);
  if (game_count_ == 1) return games[0];
  math::Summary summary;
  double min_half_width = math::infinity();
  for (const auto& [value, low, high] : games) {
    if (std::isnan(value)) return kMissingEstimate;
    summary = merge(summary, math::summarize_value(value));
    min_half_width = std::min(min_half_width, (high - low) / 2);
  }
  const Estimate pooled = estimate_mean(summary, range);
  if (!is_biased || std::isnan(pooled.low)) return pooled;
  return {pooled.estimate, std::max(pooled.low - min_half_width, range.low),
          pooled.high + min_half_width};
}

Estimate EstimateBuilder::estimate_over_cases(const std::string& name,
                                              const std::vector<Estimate>& cases,
                                              const ValueRange& range, bool is_biased) {
  add_breakdown(name, {}, [&](std::size_t row, std::size_t) {
    return is_sweep_ ? pool_games(std::span(cases).subspan(row * game_count_), range, is_biased)
                     : cases[row];
  });
  return pool_games(cases, range, is_biased);
}

void EstimateBuilder::add_by_game(const std::string& name, const std::vector<Estimate>& games) {
  add_breakdown(name, {}, [&](std::size_t row, std::size_t) { return games[row]; });
}

}  // namespace ludyn::experiment
