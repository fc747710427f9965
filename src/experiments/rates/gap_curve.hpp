// The parts of `rates` that a sweep repeats at each point.
#pragma once

#include "experiments/rates/gap_consumer.hpp"
#include "statistics/estimators.hpp"

namespace ludyn::experiment {

/// A Nash gap of at most this value is rounding error.
double get_rounding_floor(const engine::KernelConfig& config);

RateFitter make_rate_fitter(const engine::KernelConfig& config, std::int64_t point,
                            std::vector<double> times);

/// `columns` has a column per sample time, and `index` is the curve's index in `consumer`.
GapCurve estimate_gap_curve(std::span<const ColumnStatistics> columns, const Statistics& pooled,
                            const RateFitter& fitter, const GapConsumer& consumer, int index);

}  // namespace ludyn::experiment
