// Fits decay laws to the last decade of a gap curve.
#pragma once

#include <span>
#include <vector>

#include "ludyn/rates.hpp"

namespace ludyn::experiment {

class RateFitter {
 public:
  /// `times` ascend. A gap of at most `floor` is rounding error. Set `has_offset` if a discount or
  /// constant noise bounds the gap away from zero, which allows a plateau to be extrapolated.
  RateFitter(std::vector<double> times, double floor, bool has_offset);

  /// Sets the curve's fits and law, with intervals that ignore sampling error.
  void fit(std::span<const double> gaps, GapCurve& curve) const;

  /// Widens those intervals by the variance of the fit over `sections`: the curves of disjoint
  /// subsamples, which together are `sampled_fraction` of the batch.
  void set_intervals(std::span<const double> gaps, std::span<const std::vector<double>> sections,
                     double sampled_fraction, GapCurve& curve) const;

 private:
  /// The time indices [first, end).
  struct Window {
    std::size_t first, end;
    std::size_t size() const { return end - first; }
  };
  /// gap = level + amplitude shape(t), by least squares in relative error.
  struct OffsetFit {
    double level, amplitude, residual;
  };

  Window find_window(std::span<const double> gaps) const;
  RateFit fit_line(const std::vector<double>& abscissas, std::span<const double> log_gaps,
                   Window window) const;
  OffsetFit fit_offset(const std::vector<double>& shape, std::span<const double> gaps) const;
  const std::vector<double>& choose_shape(std::span<const double> gaps) const;
  std::optional<double> find_plateau(std::span<const double> gaps, const GapCurve& curve,
                                     bool has_law) const;
  void compute_log_gaps(std::span<const double> gaps, Window window) const;

  std::vector<double> times_, log_times_;
  double floor_;
  bool has_offset_;
  Window last_decade_;
  std::vector<std::vector<double>> shapes_;  // decaying, over the last decade
  mutable std::vector<double> log_gaps_;
};

}  // namespace ludyn::experiment
