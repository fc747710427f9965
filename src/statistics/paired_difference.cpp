#include "statistics/paired_difference.hpp"

#include <algorithm>
#include <ranges>

#include "statistics/intervals.hpp"

namespace ludyn {
namespace {

/// The count, the mean, and the sums of the squares and cubes of the deviations from it.
struct CentralMoments {
  double count = 0, mean = 0, squares = 0, cubes = 0;

  void add(double value) {
    const double deviation = value - mean;
    const double shift = deviation / ++count;
    const double square_term = deviation * shift * (count - 1);
    cubes += square_term * shift * (count - 2) - 3 * shift * squares;
    squares += square_term;
    mean += shift;
  }
};

/// Gaffke's upper bound on a mean in [-1, 1]: the 97.5% point of the mean under uniform Dirichlet
/// weights, over the sample and one unseen value of 1. Rare discordant pairs make that distribution
/// skewed far from both ends, which a beta fit misses. A gamma distribution with the same three
/// moments stands in, with Wilson and Hilferty's approximation to its quantile.
double bound_mean_above(CentralMoments moments) {
  moments.add(1);
  const double n = moments.count;
  const double variance = moments.squares / n / (n + 1);
  if (!(variance > 1e-100)) return 1;
  const double skewness = 2 * moments.cubes / n / (n + 1) / (n + 2) / std::pow(variance, 1.5);
  // (2 / g) ((1 + u)^3 - 1) with u = (g / 6) w, expanded so that g may be 0.
  const double w = kNormal95 - skewness / 6;
  const double u = skewness / 6 * w;
  return std::min(moments.mean + std::sqrt(variance) * w * (1 + u + u * u / 3), 1.0);
}

}  // namespace

Estimate estimate_paired_difference(std::span<const double> values,
                                    std::span<const double> baseline, double limit) {
  CentralMoments moments;
  double sum = 0;
  for (const auto [value, baseline_value] : std::views::zip(values, baseline)) {
    moments.add((value - baseline_value) / limit);
    sum += value - baseline_value;
  }
  if (moments.count == 0) return kMissingEstimate;
  const double mean = sum / moments.count;
  const CentralMoments negated{moments.count, -moments.mean, moments.squares, -moments.cubes};
  return {mean, std::min(mean, -limit * bound_mean_above(negated)),
          std::max(mean, limit * bound_mean_above(moments))};
}

}  // namespace ludyn
