#pragma once

#include <cmath>
#include <ranges>
#include <string>
#include <vector>

#include "ludyn/catalogue.hpp"
#include "ludyn/reproduce.hpp"

namespace ludyn::claims {

/// The claim that measured < threshold <= control.
inline Claim expect_below(int number, const std::string& statement, const std::string& quantity,
                          const Figure& measured, double threshold, const Figure& control) {
  return {number, statement, quantity, measured, threshold, true, control};
}
/// The claim that measured > threshold >= control.
inline Claim expect_above(int number, const std::string& statement, const std::string& quantity,
                          const Figure& measured, double threshold, const Figure& control) {
  return {number, statement, quantity, measured, threshold, false, control};
}

/// Claims 1 to 4, which need no simulation.
std::vector<Claim> evaluate_game_claims(std::uint64_t seed);
/// Claims 5 to 7.
std::vector<Claim> evaluate_flow_claims(const Batch& batch);
/// Claims 8 to 10.
std::vector<Claim> evaluate_discrete_claims(const Batch& batch);

/// The maximum and the minimum of f(item, arguments...). A NaN propagates, so that its claim fails.
double compute_max(const auto& items, const auto& f, const auto&... arguments) {
  double result = -HUGE_VAL;
  for (const auto& item : items) {
    const double value = f(item, arguments...);
    if (std::isnan(value) || value > result) result = value;
  }
  return result;
}
double compute_min(const auto& items, const auto& f, const auto&... arguments) {
  return -compute_max(
      items, [&](const auto& item) { return -static_cast<double>(f(item, arguments...)); });
}

/// The games with indices [0, count_per_name) for each name.
inline std::vector<Game> make_games(const std::vector<std::string>& names, std::uint64_t seed = 0,
                                    int count_per_name = 1) {
  std::vector<Game> games;
  for (const std::string& name : names) {
    for (int index = 0; index < count_per_name; ++index)
      games.push_back(*named_game(name, seed, index));
  }
  return games;
}

inline std::vector<Claim> concatenate_claims(std::initializer_list<std::vector<Claim>> groups) {
  return groups | std::views::join | std::ranges::to<std::vector>();
}

}  // namespace ludyn::claims
