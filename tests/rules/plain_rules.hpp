// The shipped rules for two players, written from their sources without the rule language.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <valarray>

#include "ludyn/game.hpp"

namespace ludyn::test::plain {

using Values = std::valarray<double>;
using Pair = std::array<Values, 2>;

/// The default of every shipped rule's eta, mu, alpha and temperature.
inline constexpr double kParameter = 0.1;

inline Pair map_players(const std::function<Values(int)>& compute) {
  return {compute(0), compute(1)};
}

inline Pair compute_payoffs(const Game& game, const Pair& x) {
  Pair v{Values(x[0].size()), Values(x[1].size())};
  for (std::size_t a = 0; a < x[0].size(); ++a) {
    for (std::size_t b = 0; b < x[1].size(); ++b) {
      v[0][a] += game.payoffs(0)[a * x[1].size() + b] * x[1][b];
      v[1][b] += game.payoffs(1)[a * x[1].size() + b] * x[0][a];
    }
  }
  return v;
}

inline Values clip_negative(const Values& values) {
  return values.apply([](double value) { return std::max(value, 0.0); });
}

inline Values normalize_weights(const Values& weights) {
  if (weights.sum() == 0) return Values(1 / static_cast<double>(weights.size()), weights.size());
  return weights / weights.sum();
}

inline Values compute_softmax(const Values& y) { return normalize_weights(std::exp(y - y.max())); }

/// The threshold is the maximum over k of (the sum of the k largest entries - 1) / k.
inline Values project_to_simplex(const Values& y) {
  Values sorted = y;
  std::sort(std::begin(sorted), std::end(sorted), std::greater{});
  double threshold = sorted[0] - 1;
  double sum = 0;
  for (std::size_t k = 0; k < y.size(); ++k)
    threshold = std::max(threshold, ((sum += sorted[k]) - 1) / static_cast<double>(k + 1));
  return clip_negative(y - threshold);
}

inline Pair ascend_gradient(const Pair& x, const Pair& v) {
  return map_players([&](int i) { return project_to_simplex(x[i] + kParameter * v[i]); });
}

inline Pair run_projected_gradient(const Game& game, Pair x, int step_count) {
  for (int t = 0; t < step_count; ++t) x = ascend_gradient(x, compute_payoffs(game, x));
  return x;
}

inline Pair run_extragradient(const Game& game, Pair x, int step_count) {
  for (int t = 0; t < step_count; ++t)
    x = ascend_gradient(x, compute_payoffs(game, ascend_gradient(x, compute_payoffs(game, x))));
  return x;
}

inline Pair run_optimistic_gradient(const Game& game, Pair x, int step_count) {
  Pair gradient = compute_payoffs(game, x);
  for (int t = 0; t < step_count; ++t) {
    gradient = compute_payoffs(game, ascend_gradient(x, gradient));
    x = ascend_gradient(x, gradient);
  }
  return x;
}

template <bool kClipsRegrets, bool kIsPredictive>
Pair run_regret_matching(const Game& game, Pair x, int step_count) {
  Pair regrets{Values(x[0].size()), Values(x[1].size())};
  for (int t = 0; t < step_count; ++t) {
    const Pair v = compute_payoffs(game, x);
    for (const int i : {0, 1}) {
      const Values regret = v[i] - (v[i] * x[i]).sum();
      regrets[i] += regret;
      if (kClipsRegrets) regrets[i] = clip_negative(regrets[i]);
      x[i] = normalize_weights(clip_negative(regrets[i] + (kIsPredictive ? 1.0 : 0.0) * regret));
    }
  }
  return x;
}

inline Pair run_fictitious_play(const Game& game, Pair counts, int step_count) {
  const auto compute_frequencies = [&] {
    return map_players([&](int i) { return normalize_weights(counts[i]); });
  };
  for (int t = 0; t < step_count; ++t) {
    const Pair v = compute_payoffs(game, compute_frequencies());
    for (const int i : {0, 1})
      ++counts[i][std::max_element(std::begin(v[i]), std::end(v[i])) - std::begin(v[i])];
  }
  return compute_frequencies();
}

inline Pair run_mutant_mwu(const Game& game, Pair x, int step_count) {
  for (int t = 0; t < step_count; ++t) {
    const Pair v = compute_payoffs(game, x);
    for (const int i : {0, 1}) {
      const Values mutation = kParameter * (1.0 / (static_cast<double>(x[i].size()) * x[i]) - 1.0);
      x[i] = normalize_weights(x[i] * std::exp(kParameter * (v[i] + mutation)));
    }
  }
  return x;
}

inline Pair run_magnetic_mirror_descent(const Game& game, Pair x, int step_count) {
  for (int t = 0; t < step_count; ++t) {
    const Pair v = compute_payoffs(game, x);
    for (const int i : {0, 1}) {
      const Values weights = x[i] * std::exp(kParameter * v[i]);
      x[i] = normalize_weights(std::pow(weights, 1 / (1 + kParameter * kParameter)));
    }
  }
  return x;
}

inline Pair run_adaptive_dual_averaging(const Game& game, Pair x, int step_count) {
  Pair y = map_players([&](int i) -> Values { return std::log(x[i]); });
  Pair forecast{Values(x[0].size()), Values(x[1].size())};
  std::array<double, 2> squared_errors{};
  for (int t = 0; t < step_count; ++t) {
    const Pair v = compute_payoffs(game, x);
    for (const int i : {0, 1}) {
      squared_errors[i] += Values(std::pow(v[i] - forecast[i], 2.0)).max();
      y[i] += v[i];
      x[i] = compute_softmax((y[i] + v[i]) / std::sqrt(1 + squared_errors[i]));
    }
    forecast = v;
  }
  return x;
}

/// rate(v, x, a, b) is the rate at which an agent switches from action a to action b.
using SwitchRate = double (*)(const Values& v, const Values& x, std::size_t a, std::size_t b);

inline double compute_smith_rate(const Values& v, const Values&, std::size_t a, std::size_t b) {
  return std::max(v[b] - v[a], 0.0);
}

inline double compute_bnn_rate(const Values& v, const Values& x, std::size_t, std::size_t b) {
  return std::max(v[b] - (v * x).sum(), 0.0);
}

inline double compute_logit_rate(const Values& v, const Values&, std::size_t, std::size_t b) {
  return compute_softmax(v / kParameter)[b];
}

/// Integrates the mean dynamics of a revision protocol by classical Runge-Kutta.
template <SwitchRate kComputeRate>
Pair run_revision_protocol(const Game& game, Pair x, int time) {
  constexpr int kStepsPerTimeUnit = 1000;
  constexpr double kStep = 1.0 / kStepsPerTimeUnit;
  const auto compute_stage = [&](double offset, const Pair& previous) {
    const Pair z = map_players([&](int i) -> Values { return x[i] + offset * previous[i]; });
    const Pair v = compute_payoffs(game, z);
    return map_players([&](int i) {
      Values change(z[i].size());
      for (std::size_t a = 0; a < change.size(); ++a) {
        for (std::size_t b = 0; b < change.size(); ++b) {
          const double flux = z[i][a] * kComputeRate(v[i], z[i], a, b);
          change[a] -= flux;
          change[b] += flux;
        }
      }
      return change;
    });
  };
  for (int t = 0; t < time * kStepsPerTimeUnit; ++t) {
    const Pair k1 = compute_stage(0, x);
    const Pair k2 = compute_stage(kStep / 2, k1);
    const Pair k3 = compute_stage(kStep / 2, k2);
    const Pair k4 = compute_stage(kStep, k3);
    for (const int i : {0, 1}) x[i] += kStep / 6 * (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]);
  }
  return x;
}

}  // namespace ludyn::test::plain
