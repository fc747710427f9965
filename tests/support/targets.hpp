// The fixture that runs one test body on every back end and in every precision.
#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <string>

#include "ludyn/catalogue.hpp"
#include "ludyn/devices.hpp"
#include "ludyn/formats.hpp"
#include "ludyn/result.hpp"
#include "support/files.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {

/// Skips the test with `reason`, or fails it if LUDYN_REQUIRE_GPU is set.
inline void skip_without_cuda(const std::string& reason) {
  if (std::getenv("LUDYN_REQUIRE_GPU") != nullptr)
    FAIL() << "LUDYN_REQUIRE_GPU is set, but " << reason;
  GTEST_SKIP() << reason;
}

inline void skip_without_gpu() {
  if (const Devices available = devices(); available.gpus.empty())
    skip_without_cuda(available.why_no_gpu);
}

/// LUDYN_SMALL_RUNS is set under sanitizers and emulators, which are far slower.
inline bool is_small_run() { return std::getenv("LUDYN_SMALL_RUNS") != nullptr; }

/// `make test-full` sets LUDYN_FULL_TESTS, which selects exhaustive test matrices.
inline bool is_full_run() { return std::getenv("LUDYN_FULL_TESTS") != nullptr; }

struct Target {
  BackendChoice backend;
  Precision precision;
};

inline void PrintTo(const Target& target, std::ostream* out) {
  *out << get_name(target.backend) << '_' << get_name(target.precision);
}

class OnEachTarget : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    if (GetParam().backend == BackendChoice::cuda) skip_without_gpu();
  }

  static bool is_f32() { return GetParam().precision == Precision::f32; }

  /// Returns the tolerance for the target's precision.
  static double select_tolerance(double f64, double f32) { return is_f32() ? f32 : f64; }

  /// Returns `reduced` on the reference back end and in small runs, and `full` otherwise.
  static std::int64_t select_batch_size(std::int64_t full, std::int64_t reduced) {
    return GetParam().backend == BackendChoice::reference || is_small_run() ? reduced : full;
  }

  /// The same selection for a step count or a duration.
  static std::int64_t select_horizon(std::int64_t full, std::int64_t reduced) {
    return select_batch_size(full, reduced);
  }

  static Batch make_batch(std::optional<std::int64_t> trajectory_count = {}) {
    return {.trajectories = trajectory_count,
            .backend = GetParam().backend,
            .precision = GetParam().precision,
            .keep_arrays = true};
  }
};

inline auto list_targets() {
  return testing::Values(
      Target{BackendChoice::cpu, Precision::f64}, Target{BackendChoice::cpu, Precision::f32},
      Target{BackendChoice::cuda, Precision::f64}, Target{BackendChoice::cuda, Precision::f32},
      Target{BackendChoice::reference, Precision::f64});
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class
#define LUDYN_SUITE_ON_EACH_TARGET(Suite) \
  class Suite : public OnEachTarget {};   \
  INSTANTIATE_TEST_SUITE_P(On, Suite, list_targets(), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

inline Game load_game(const std::string& name, std::uint64_t seed = 0) {
  return name.ends_with(".nfg") ? read_game(get_data_path(name)) : *named_game(name, seed);
}

inline Games stack_games(const std::vector<Game>& games) {
  const Shape& shape = games.front().shape();
  Array payoffs{{games.size(), shape.size()}, {}};
  payoffs.shape.insert(payoffs.shape.end(), shape.begin(), shape.end());
  for (const Game& game : games)
    payoffs.values.insert(payoffs.values.end(), game.payoffs().begin(), game.payoffs().end());
  return Games::stack(payoffs);
}

/// Returns the game with payoffs factor u + offset.
inline Game rescale_payoffs(const Game& game, double factor, double offset = 0) {
  std::vector<double> payoffs = game.payoffs();
  for (double& u : payoffs) u = factor * u + offset;
  return {game.shape(), payoffs};
}

inline double logistic(double z) { return 1 / (1 + std::exp(-z)); }

inline Learning make_flow(double time, double q = 1) {
  return {.regularizer = {{q}}, .time = time};
}

inline Learning make_ftrl(std::int64_t step_count, double eta, double q = 1) {
  return {.dynamics = Dynamics::ftrl, .regularizer = {{q}}, .steps = step_count, .eta = {eta}};
}

inline Learning make_ftrl_plus(std::int64_t step_count, double eta, double lambda, double q = 1) {
  return {.dynamics = Dynamics::ftrl_plus,
          .regularizer = {{q}},
          .steps = step_count,
          .eta = {eta},
          .lambda = {lambda}};
}

inline Learning add_discount(Learning learning, double discount) {
  learning.discount = {discount};
  return learning;
}

/// Returns the values of the result's array `name`.
template <class Result>
std::vector<double> get_values(const Result& result, const std::string& name) {
  return result.arrays.at(name).values;
}

inline std::vector<double> get_row(const Array& array, std::size_t index) {
  return {array.row(index).begin(), array.row(index).end()};
}

/// Tests whether the interval, widened by `width_factor` around its estimate, contains `value`.
inline testing::AssertionResult interval_contains(const Estimate& interval, double value,
                                                  double width_factor = 2) {
  if (interval.estimate - width_factor * (interval.estimate - interval.low) <= value &&
      value <= interval.estimate + width_factor * (interval.high - interval.estimate))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << interval.estimate << " [" << interval.low << ", "
                                     << interval.high << "] excludes " << value;
}

inline const Profile kOffCenter{{0.8, 0.2}, {0.5, 0.5}};

}  // namespace ludyn::test
