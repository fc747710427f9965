#include "experiments/sweep/curve_estimator.hpp"

#include "experiments/rates/gap_curve.hpp"

namespace ludyn::experiment {
namespace {

class GapEstimator : public CurveEstimator {
 public:
  GapEstimator(Experiment& experiment, const engine::KernelConfig& config,
               const engine::OutputLayout& output_layout)
      : CurveEstimator(output_layout, {"last_gap", "average_gap"}),
        config_(config),
        pooled_(experiment.estimates().get_pooled_statistics()),
        times_(std::from_range,
               output_layout.sample_points() | std::views::transform(&engine::SamplePoint::time)),
        layout_{times_.size(), experiment.games().size(), *experiment.batch().trajectories,
                experiment.estimates().statistics().is_sampled, false} {}

  void consume_rows(std::span<const engine::FieldView> fields, std::int64_t row_count) override {
    CurveEstimator::consume_rows(fields, row_count);
    consumer_->consume_rows(fields, row_count);
  }
  void serialize(BinarySerializer& serializer) override {
    CurveEstimator::serialize(serializer);
    consumer_->serialize(serializer);
  }

  void begin_point(std::int64_t point) override {
    CurveEstimator::begin_point(point);
    consumer_.emplace(fitter_.emplace(make_rate_fitter(config_, point, times_)), layout_);
  }
  void finish_point(PointResult& result) const override {
    result.curves.push_back({"times", {times_.size()}, times_});
    add_curve(0, "last_", result);
    add_curve(1, "average_", result);
  }

 private:
  void add_curve(int index, const std::string& prefix, PointResult& result) const {
    const GapCurve curve =
        estimate_gap_curve(get_columns(index), pooled_, *fitter_, *consumer_, index);
    result.curves.push_back({prefix + "quantiles",
                             {times_.size(), kQuantileLevels.size()},
                             {std::from_range, std::views::join(curve.quantiles)}});
    result.categories.push_back({prefix + "law", std::string(get_name(curve.law))});

    const auto add_estimate = [&](const std::string& name, Estimate e) {
      // Identical subsamples give no information on the variance of a fit.
      if (pooled_.is_sampled && e.low == e.high) e.low = e.high = NAN;
      result.quantities.push_back({prefix + name, {e}});
    };
    Estimate median = curve.quantile_intervals.back()[kQuantileLevels.size() / 2];
    if (pooled_.is_sampled) {
      const double rounding_floor = get_rounding_floor(config_);
      median = {median.estimate, std::max(median.low - rounding_floor, 0.0),
                median.high + rounding_floor};
    }
    add_estimate("gap_median", median);
    add_estimate("geometric_rate", get_rate_estimate(curve.geometric));
    add_estimate("polynomial_rate", get_rate_estimate(curve.polynomial));
    add_estimate("plateau", curve.plateau.value_or(kMissingEstimate));
    for (std::size_t law = 1; law < curve.laws.size(); ++law)
      add_estimate(fmt::format("is_{}", get_name(static_cast<RateLaw>(law))), curve.laws[law]);
  }

  const engine::KernelConfig& config_;
  Statistics pooled_;
  std::vector<double> times_;
  GapConsumer::Layout layout_;
  std::optional<RateFitter> fitter_;
  std::optional<GapConsumer> consumer_;
};

class SurvivalEstimator : public CurveEstimator {
 public:
  /// The last field holds the times, and an earlier one selects the trajectories.
  SurvivalEstimator(Experiment& experiment, const engine::OutputLayout& output_layout,
                    std::vector<std::string> names)
      : CurveEstimator(output_layout, std::move(names)),
        pooled_(experiment.estimates().get_pooled_statistics()),
        horizon_(experiment.spec().learning.horizon()),
        rows_per_point_(experiment.games().size() * *experiment.batch().trajectories) {}

  void finish_point(PointResult& result) const override {
    const bool is_conditional = field_names().size() > 1;
    const auto times = get_columns(field_names().size() - 1);
    for (std::size_t k = 0; k < times.size(); ++k) {
      const double total =
          is_conditional ? get_columns(0)[k].summary.sum : static_cast<double>(rows_per_point_);
      std::vector<double> values;
      for (const auto& [time, e] : pooled_.estimate_survival(times[k], total, horizon_))
        values.insert(values.end(), {time, e.estimate, e.low, e.high});
      if (values.empty()) values.assign(4, NAN);
      result.curves.push_back({times.size() > 1 ? fmt::format("survival_{}", k + 1) : "survival",
                               {values.size() / 4, 4},
                               values});
    }
  }

 private:
  Statistics pooled_;
  double horizon_;
  std::int64_t rows_per_point_;
};

}  // namespace

CurveEstimator::CurveEstimator(const engine::OutputLayout& output_layout,
                               std::vector<std::string> field_names)
    : field_names_(std::move(field_names)) {
  for (const std::string& name : field_names_)
    columns_.emplace_back(get_field(output_layout, name).width);
}

void CurveEstimator::begin_point(std::int64_t /*point*/) {
  for (ColumnStatistics& column : std::views::join(columns_))
    column = {math::ReductionKind::magnitudes, {}, {}, {}, {}, {}, {}};
}

void CurveEstimator::consume_rows(std::span<const engine::FieldView> fields,
                                  std::int64_t row_count) {
  for (auto [field, columns] : std::views::zip(fields, columns_)) {
    for (auto [index, column] : std::views::enumerate(columns)) {
      const std::span<const double> values(field.first + index * field.stride, row_count);
      column.histogram.add(values, column.reduction);
      math::Summary& s = column.summary;
      for (const double value : values) {
        if (!std::isfinite(value)) continue;
        if (s.count++ == 0) s.min = s.max = value;
        s.sum += value;
        s.min = std::min(s.min, value);
        s.max = std::max(s.max, value);
      }
    }
  }
}

void CurveEstimator::serialize(BinarySerializer& serializer) {
  for (ColumnStatistics& column : std::views::join(columns_)) serializer(column);
}

std::unique_ptr<CurveEstimator> make_gap_estimator(Experiment& experiment,
                                                   const engine::KernelConfig& config,
                                                   const engine::OutputLayout& output_layout) {
  return std::make_unique<GapEstimator>(experiment, config, output_layout);
}

std::unique_ptr<CurveEstimator> make_survival_estimator(Experiment& experiment,
                                                        const engine::OutputLayout& output_layout,
                                                        const std::string& time_field,
                                                        const std::string& selection_field) {
  std::vector<std::string> names{selection_field, time_field};
  std::erase(names, "");
  return std::make_unique<SurvivalEstimator>(experiment, output_layout, std::move(names));
}

}  // namespace ludyn::experiment
