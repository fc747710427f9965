// One player's choice map Q, for the regularizer with exponent q.
#pragma once

#include <span>
#include <vector>

namespace ludyn::reference {

/// The inverse of Q at one probability: (p^(q - 1) - 1) / (q - 1), or log p.
double compute_score(double probability, double q);
/// log Q(y).
std::vector<double> compute_log_choice(std::span<const double> y, double q);
/// The derivative of x = Q(y) along dy.
std::vector<double> differentiate_choice(std::span<const double> x, std::span<const double> dy,
                                         double q);
/// The log of the Shahshahani volume element, relative to the volume element of the scores y.
double compute_score_log_density(std::span<const double> y, double q);

}  // namespace ludyn::reference
