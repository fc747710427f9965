#include "reference/choice_map.hpp"

#include <algorithm>
#include <cmath>

namespace ludyn::reference {
namespace {

/// log x, where x = (1 + (q - 1) z)^(1 / (q - 1)).
double compute_log_weight(double z, double q) {
  return q == 1 ? z : std::log1p(std::max((q - 1) * z, -1.0)) / (q - 1);
}

/// Solves sum_a x(y_a - c) = 1 for c, given max y = 0. The sum is convex and decreasing in c, so
/// Newton's method converges monotonically from c = 0.
double solve_normalizer(std::span<const double> y, double q) {
  for (double c = 0;;) {
    double sum = 0;
    double derivative = 0;
    for (const double score : y) {
      const double x = std::exp(compute_log_weight(score - c, q));
      sum += x;
      if (x > 0) derivative += x / (1 + (q - 1) * (score - c));
    }
    if (q == 1) return std::log(sum);
    const double next = c + (sum - 1) / derivative;
    if (sum <= 1 + 2e-16 || !(next > c)) return c;
    c = next;
  }
}

}  // namespace

double compute_score(double probability, double q) {
  return q == 1 ? std::log(probability) : std::expm1((q - 1) * std::log(probability)) / (q - 1);
}

std::vector<double> compute_log_choice(std::span<const double> y, double q) {
  std::vector<double> logs(y.begin(), y.end());
  const double maximum = std::ranges::max(y);
  for (double& score : logs) score -= maximum;
  const double c = solve_normalizer(logs, q);
  for (double& score : logs) score = compute_log_weight(score - c, q);
  return logs;
}

// On the support, dy_a - dc = x_a^(q-2) dx_a, and the dx sum to 0.
std::vector<double> differentiate_choice(std::span<const double> x, std::span<const double> dy,
                                         double q) {
  std::vector<double> dx(x.size());
  double weight_sum = 0;
  double weighted_change = 0;
  for (std::size_t a = 0; a < x.size(); ++a) {
    if (x[a] == 0) continue;
    dx[a] = std::pow(x[a], 2 - q);
    weight_sum += dx[a];
    weighted_change += dx[a] * dy[a];
  }
  for (std::size_t a = 0; a < x.size(); ++a) {
    if (x[a] != 0) dx[a] *= dy[a] - weighted_change / weight_sum;
  }
  return dx;
}

double compute_score_log_density(std::span<const double> y, double q) {
  double result = 0;
  double sum = 0;
  for (const double log_x : compute_log_choice(y, q)) {
    result += (1.5 - q) * log_x;
    sum += std::exp((2 - q) * log_x);
  }
  return result - std::log(sum);
}

}  // namespace ludyn::reference
