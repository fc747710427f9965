#include "experiments/volume/estimates.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "statistics/estimators.hpp"

namespace ludyn::experiment {
namespace {

constexpr double kMinEffectiveSample = 100;
// With a 1/w tail, the effective sample size of the mean grows without bound in n, while that of
// the variance, (sum w^2)^2 / sum w^4, stays near 1. A minimum of 20 would give a false verdict in
// 1% of heavy-tailed cases.
constexpr double kMinVarianceSample = 100;
// A 95% interval excludes a true ratio of 1 in one run of 20, so verdicts use twice its width.
constexpr double kVerdictWidthFactor = 2;
constexpr double kMaxPreservedDeviation = 0.05;

double get_half_width(const Estimate& e) { return (e.high - e.low) / 2; }
double get_verdict_low(const Estimate& e) {
  return e.estimate - kVerdictWidthFactor * (e.estimate - e.low);
}
double get_verdict_high(const Estimate& e) {
  return e.estimate + kVerdictWidthFactor * (e.high - e.estimate);
}

/// A symmetric interval, clamped so that an underflowed ratio still has a positive upper bound.
Estimate make_ratio(double ratio, double half_width) {
  return {ratio, std::max(ratio - half_width, 0.0),
          std::max(ratio + half_width, std::numeric_limits<double>::min())};
}

std::optional<Estimate> get_ratio(const std::optional<VolumeEstimate>& estimate) {
  return estimate ? estimate->ratio : std::nullopt;
}

bool estimators_disagree(const VolumePoint& point) {
  const auto a = get_ratio(point.jacobian);
  const auto b = get_ratio(point.membership);
  return a && b &&
         std::abs(a->estimate - b->estimate) >
             kVerdictWidthFactor * (get_half_width(*a) + get_half_width(*b));
}

std::optional<Estimate> select_ratio(const VolumePoint& point) {
  const auto a = get_ratio(point.jacobian);
  const auto b = get_ratio(point.membership);
  if (estimators_disagree(point)) return std::nullopt;
  return a && (!b || get_half_width(*a) <= get_half_width(*b)) ? a : b;
}

}  // namespace

VolumeEstimate estimate_by_jacobian(const math::Summary& log_weights, double total, double error) {
  const math::Summary& s = log_weights;
  if (s.count < total) return {{}, "some weights are not finite"};
  VolumeEstimate result;
  result.sample = s.power1 * s.power1 / s.power2;
  const double variance_sample = s.power2 * s.power2 / s.power4;
  if (total < kMinEffectiveSample) {
    result.doubt =
        fmt::format("{} starts are too few; use -n {} or more", total, 10 * kMinEffectiveSample);
  } else if (result.sample < kMinEffectiveSample) {
    result.doubt = fmt::format(
        "the effective sample size is {:.3g}, but must be at least {}; use a shorter run, a larger "
        "-n, or for the flow --method membership",
        result.sample, kMinEffectiveSample);
  } else if (variance_sample < std::min(kMinVarianceSample, total / 2)) {
    result.doubt =
        "a few weights dominate the variance, so larger ones may have been missed; use a shorter "
        "run, a larger -n, or for the flow --method membership";
  } else {
    const double mean = std::exp(s.max) * s.power1 / total;
    const double sampling =
        kNormal95 * std::sqrt(std::max(total / result.sample - 1, 0.0) / (total - 1));
    const double rounding = 1e-13 * (1 + std::abs(s.max));
    // The integration error is itself an estimate, from a small sample.
    const double half_width = mean * (sampling + 2 * error + rounding);
    result.ratio = make_ratio(mean, half_width);
  }
  return result;
}

VolumeEstimate estimate_weighted_ratio(const math::Summary& a, const math::Summary& b,
                                       const math::Summary& geometric_mean, double total,
                                       double error) {
  for (const math::Summary* weights : {&a, &b}) {
    if (VolumeEstimate checked = estimate_by_jacobian(*weights, total, error); !checked.ratio)
      return checked;
  }
  // Delta method. Its terms cancel, so the square root of their rounding error remains.
  const double cross_term = std::exp(2 * geometric_mean.max - a.max - b.max) *
                            geometric_mean.power2 / (a.power1 * b.power1);
  const double variance_terms =
      a.power2 / math::square(a.power1) + b.power2 / math::square(b.power1);
  const double rounding = 1e-14 * (1 + std::abs(a.max) + std::abs(b.max)) * variance_terms;
  const double ratio = std::exp(a.max - b.max) * a.power1 / b.power1;
  const double half_width =
      ratio * (kNormal95 * std::sqrt(std::max(variance_terms - 2 * cross_term, 0.0) + rounding) +
               2 * error);
  return {make_ratio(ratio, half_width), "", math::square(a.power1) / a.power2};
}

VolumeEstimate estimate_by_membership(double hits, double total,
                                      const engine::RegionFraction& region_fraction, double error,
                                      double prior_ratio) {
  const double region = std::exp(region_fraction.log_fraction);
  VolumeEstimate result;
  result.sample = hits;
  if (hits < kMinEffectiveSample) {
    const double rate =
        hits >= 10 ? hits / total : std::min(region * prior_ratio, (hits + 3) / total);
    result.doubt = fmt::format(
        "{} of {} points hit the region, and {} hits are needed: that takes about -n {:.2g}, or a "
        "larger --radius",
        hits, total, kMinEffectiveSample, 1.3 * kMinEffectiveSample / rate);
    return result;
  }
  const Estimate rate = Statistics{}.estimate_proportion(hits, total);
  const auto get_relative_error = [&](double end) {
    return std::hypot(end / rate.estimate - 1, kNormal95 * region_fraction.error) + error;
  };
  const double ratio = rate.estimate / region;
  result.ratio = {ratio, ratio * std::max(1 - get_relative_error(rate.low), 0.0),
                  ratio * (1 + get_relative_error(rate.high))};
  return result;
}

void reject_after_failure(std::vector<VolumePoint>& series, std::size_t t) {
  if (t == 0 || series[t - 1].jacobian->ratio || !series[t].jacobian->ratio) return;
  series[t].jacobian->ratio.reset();
  series[t].jacobian->doubt =
      "the weights had a heavy tail at an earlier time, which the sample now misses; use a shorter "
      "run, a larger -n, or for the flow --method membership";
}

void set_verdict(VolumeFinding& result, double outside_fraction) {
  for (VolumePoint& point : result.series) point.ratio = select_ratio(point);
  const VolumePoint& last = result.series.back();
  if (!last.ratio) {
    result.reason =
        estimators_disagree(last) ? "the two estimators disagree" : "no estimate can be trusted";
    return;
  }
  const double low = get_verdict_low(*last.ratio);
  const double high = get_verdict_high(*last.ratio);
  if (low > 1 || high < 1) {
    result.verdict = low > 1 ? Verdict::growing : Verdict::shrinking;
    return;
  }
  const double deviation = std::max(high - 1, 1 - low);
  const auto outlier = std::ranges::find_if(result.series, [&](const VolumePoint& point) {
    return point.ratio && (get_verdict_low(*point.ratio) > 1 + deviation ||
                           get_verdict_high(*point.ratio) < 1 - deviation);
  });
  if (deviation > kMaxPreservedDeviation) {
    result.reason = "the interval contains 1, but is too wide for a verdict; use a larger -n";
  } else if (deviation > outside_fraction / 2) {
    result.reason =
        "the region leaves too little of the space outside it to show growth; use a smaller "
        "--radius";
  } else if (outlier != result.series.end()) {
    result.reason = fmt::format("the final ratio is 1, but at time {:g} the ratio was {:.4g}",
                                outlier->time, outlier->ratio->estimate);
  } else {
    result.verdict = Verdict::preserved;
    result.preserved_within = deviation;
  }
}

}  // namespace ludyn::experiment
