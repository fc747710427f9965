#include "experiments/rates/rate_fitter.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "ludyn/math/core/number.hpp"

namespace ludyn::experiment {
namespace {

constexpr std::size_t kMinFittedTimes = 4;

double get_student_quantile(std::size_t degrees_of_freedom) {
  thread_local std::vector<double> cache{NAN};
  while (cache.size() <= degrees_of_freedom)
    cache.push_back(quantile(boost::math::students_t(static_cast<double>(cache.size())), 0.975));
  return cache[degrees_of_freedom];
}

}  // namespace

RateFitter::RateFitter(std::vector<double> times, double floor, bool has_offset)
    : times_(std::move(times)), floor_(floor), has_offset_(has_offset), log_gaps_(times_.size()) {
  for (const double time : times_) log_times_.push_back(std::log(time));
  last_decade_ = find_window(std::vector<double>(times_.size(), INFINITY));
  const auto add_shape = [&](const auto& shape) {
    std::vector<double>& values = shapes_.emplace_back();
    for (const double time : times_) values.push_back(shape(time / times_.back()));
  };
  for (const double power : {0.5, 0.7, 1.0, 1.4, 2.0, 3.0})
    add_shape([&](double t) { return std::pow(t, -power); });
  for (const double rate : {3.0, 4.5, 7.0, 10.0, 15.0, 22.0, 33.0, 50.0})
    add_shape([&](double t) { return std::exp(-rate * t); });
}

// The last decade before the gap reaches the rounding floor.
RateFitter::Window RateFitter::find_window(std::span<const double> gaps) const {
  const std::size_t end =
      std::ranges::find_if(gaps, [&](double gap) { return !(gap > floor_); }) - gaps.begin();
  if (end == 0) return {0, 0};
  return {static_cast<std::size_t>(std::ranges::lower_bound(times_, 0.099 * times_[end - 1]) -
                                   times_.begin()),
          end};
}

void RateFitter::compute_log_gaps(std::span<const double> gaps, Window window) const {
  for (std::size_t t = window.first; t < window.end; ++t)
    log_gaps_[t] = std::log(std::max(gaps[t], 1e-4 * floor_));
}

RateFit RateFitter::fit_line(const std::vector<double>& abscissas, std::span<const double> log_gaps,
                             Window window) const {
  const auto count = static_cast<double>(window.size());
  const double unit = abscissas[window.end - 1] - abscissas[window.first];
  double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  for (std::size_t t = window.first; t < window.end; ++t) {
    const double dx = (abscissas[t] - abscissas[window.first]) / unit;
    const double dy = log_gaps[t] - log_gaps[window.first];
    x += dx, y += dy, xx += dx * dx, xy += dx * dy, yy += dy * dy;
  }
  xx -= x * x / count, xy -= x * y / count, yy -= y * y / count;
  const double rate = 0 - xy / xx / unit;
  const double explained = xy * xy / xx;
  return {rate, yy > 0 ? std::min(explained / yy, 1.0) : 0,
          std::sqrt(std::max(yy - explained, 0.0) / count), rate, rate};
}

RateFitter::OffsetFit RateFitter::fit_offset(const std::vector<double>& shape,
                                             std::span<const double> gaps) const {
  double a = 0, b = 0, aa = 0, ab = 0, bb = 0;
  for (std::size_t t = last_decade_.first; t < last_decade_.end; ++t) {
    const double u = gaps.back() / std::max(gaps[t], floor_);
    const double v = u * shape[t];
    a += u, b += v, aa += u * u, ab += u * v, bb += v * v;
  }
  const double level = (a * bb - b * ab) / (aa * bb - ab * ab);
  const double amplitude = (b * aa - a * ab) / (aa * bb - ab * ab);
  const auto count = static_cast<double>(last_decade_.size());
  return {level * gaps.back(), amplitude * gaps.back(),
          std::sqrt(std::max(1 - (level * a + amplitude * b) / count, 0.0))};
}

const std::vector<double>& RateFitter::choose_shape(std::span<const double> gaps) const {
  const std::vector<double>* best = &shapes_.front();
  double min_residual = INFINITY;
  for (const std::vector<double>& shape : shapes_) {
    const double residual = fit_offset(shape, gaps).residual;
    if (residual < min_residual) std::tie(best, min_residual) = std::pair(&shape, residual);
  }
  return *best;
}

// A nearly constant gap may be decaying slowly, so a plateau requires a different earlier level.
std::optional<double> RateFitter::find_plateau(std::span<const double> gaps, const GapCurve& curve,
                                               bool has_law) const {
  constexpr double kMinChange = 1.5;
  constexpr double kMaxFlatSpread = 1.15;
  const auto [min_gap, max_gap] = std::ranges::minmax(gaps);
  if (!(min_gap > floor_) || max_gap < kMinChange * min_gap) return std::nullopt;

  // A passage near a saddle, or a slow cycle, is also temporarily flat.
  const Window late{last_decade_.first + (has_offset_ ? last_decade_.size() / 2 : 0),
                    last_decade_.end};
  const auto [late_min, late_max] = std::ranges::minmax(gaps.subspan(late.first));
  const bool has_trend =
      late_max > 1.001 * late_min && fit_line(times_, log_gaps_, late).r_squared > 0.9;
  const bool is_flat = !has_law && late_max <= kMaxFlatSpread * late_min && !has_trend;
  const double line_residual = std::min(curve.geometric->residual, curve.polynomial->residual);
  if (!is_flat && !has_offset_) return std::nullopt;
  // Without a steady decrease, an offset would only fit oscillation or noise.
  if (!is_flat &&
      (curve.polynomial->r_squared < 0.5 || curve.polynomial->rate <= 0 || line_residual < 0.005))
    return std::nullopt;
  const OffsetFit offset = fit_offset(choose_shape(gaps), gaps);
  const bool is_offset = offset.residual <= line_residual / 2.5 &&
                         offset.level >= 0.5 * gaps.back() && offset.residual < 0.15;
  return is_flat || is_offset ? std::optional(offset.level) : std::nullopt;
}

void RateFitter::fit(std::span<const double> gaps, GapCurve& curve) const {
  constexpr double kMinRSquared = 0.9;
  constexpr double kMinTimeRatio = 4;
  constexpr double kMinDecayFactor = 1.2;
  constexpr double kMinLateRateRatio = 0.7;
  const Window window = find_window(gaps);
  curve.geometric = curve.polynomial = std::nullopt;
  curve.plateau = std::nullopt;
  curve.law = RateLaw::neither;
  if (window.size() < kMinFittedTimes) return;
  curve.from = times_[window.first];
  curve.to = times_[window.end - 1];
  compute_log_gaps(gaps, window);
  curve.geometric = fit_line(times_, log_gaps_, window);
  curve.polynomial = fit_line(log_times_, log_gaps_, window);

  const bool is_geometric = curve.geometric->r_squared > curve.polynomial->r_squared;
  const RateFit& better = is_geometric ? *curve.geometric : *curve.polynomial;
  const RateFit& worse = is_geometric ? *curve.polynomial : *curve.geometric;
  const Window late{window.first + window.size() / 2, window.end};
  const bool has_law = curve.to >= kMinTimeRatio * curve.from && better.r_squared >= kMinRSquared &&
                       better.residual <= worse.residual / 2 &&
                       gaps[window.first] > kMinDecayFactor * gaps[window.end - 1] &&
                       fit_line(is_geometric ? times_ : log_times_, log_gaps_, late).rate >=
                           kMinLateRateRatio * better.rate;
  if (const auto level = find_plateau(gaps, curve, has_law)) {
    curve.law = RateLaw::plateau;
    // The decay shape is assumed, so the error bound is the extrapolated distance itself.
    const double error = std::abs(gaps.back() - *level);
    curve.plateau = {*level, std::max(*level - error, 0.0), *level + error};
  } else if (has_law) {
    curve.law = is_geometric ? RateLaw::geometric : RateLaw::polynomial;
  }
}

// Sectioning: Student's interval on the sections' deviations from the full-sample estimate. A
// median's standard error is sqrt(pi / 2) times a mean's, which one-member sections do not reflect.
void RateFitter::set_intervals(std::span<const double> gaps,
                               std::span<const std::vector<double>> sections,
                               double sampled_fraction, GapCurve& curve) const {
  if (!curve.geometric) return;
  const auto get_half_width = [&](double estimate, const auto& estimate_from) {
    const auto count = static_cast<double>(sections.size());
    if (count < 2) return math::not_a_number();
    double squares = 0;
    for (const std::vector<double>& section : sections)
      squares += math::square(estimate_from(section) - estimate);
    return get_student_quantile(sections.size() - 1) *
           std::sqrt(math::kPi / 2 * sampled_fraction * squares / (count - 1) / count);
  };
  const Window window = find_window(gaps);
  for (const auto& [fit, abscissas] :
       {std::pair{&*curve.geometric, &times_}, {&*curve.polynomial, &log_times_}}) {
    const double half_width = get_half_width(fit->rate, [&](const std::vector<double>& section) {
      compute_log_gaps(section, window);
      return fit_line(*abscissas, log_gaps_, window).rate;
    });
    fit->low = fit->rate - half_width;
    fit->high = fit->rate + half_width;
  }
  if (!curve.plateau) return;
  const double level = curve.plateau->estimate;
  const std::vector<double>& shape = choose_shape(gaps);
  const double half_width = get_half_width(
      level, [&](const std::vector<double>& section) { return fit_offset(shape, section).level; });
  // The interval also covers that of the last gap, whose error the fit would average out.
  const double last_half_width = get_half_width(
      gaps.back(), [](const std::vector<double>& section) { return section.back(); });
  const double low = std::min(curve.plateau->low - half_width, gaps.back() - last_half_width);
  curve.plateau = {level, std::max(low, 0.0),
                   std::max(curve.plateau->high + half_width, gaps.back() + last_half_width)};
}

}  // namespace ludyn::experiment
