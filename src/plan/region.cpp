#include "plan/region.hpp"

#include <algorithm>
#include <atomic>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <optional>
#include <vector>

#include "ludyn/math/game/sampling.hpp"
#include "plan/kernel_config.hpp"
#include "plan/progress.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace ludyn::engine {
namespace {

constexpr std::int64_t kAttemptsPerTask = 1 << 14;

/// Returns the volume fraction of player i's ball, if it has a closed form.
std::optional<double> compute_exact_fraction(const math::KernelParams& params, int i) {
  const int action_count = params.player[i].action_count;
  const double* center = params.region.center + params.player[i].action_offset;
  const double nearest_face = *std::min_element(center, center + action_count);
  if (action_count == 1 || nearest_face >= params.region.cosine) return 1;  // covers all vertices
  if (action_count == 2) {
    const double angle = std::atan2(params.region.sine, params.region.cosine);
    const double middle = std::atan2(center[1], center[0]);
    return (std::min(angle, middle) + std::min(angle, math::kPi / 2 - middle)) / (math::kPi / 2);
  }
  if (nearest_face < params.region.sine) return std::nullopt;
  // A cap is I(sin^2; (A-1)/2, 1/2) / 2 of the sphere, which has 2^A orthants.
  const double cap =
      boost::math::ibeta((action_count - 1) / 2.0, 0.5, math::square(params.region.sine));
  return std::ldexp(cap, action_count - 1);
}

std::int64_t count_successes(const KernelConfig& config, int i, Range attempts) {
  const math::KernelParams& params = config.params();

  std::vector<double> point(params.player[i].action_count);
  std::int64_t successes = 0;
  for (std::int64_t k = attempts.first; k < attempts.first + attempts.count; ++k) {
    const auto stream = math::make_random_stream(params.seed, 0, math::Purpose::region_volume, k);
    const math::PlayerStream<double> draws(stream, i);
    successes +=
        math::try_draw_in_region(draws, params.region, params.player[i], point.data()) ? 1 : 0;
  }
  return successes;
}

}  // namespace

math::RegionParams make_region_params(double radius) {
  const double angle = std::min(radius, math::kPi) / 2;
  return {nullptr, std::sin(angle), std::cos(angle), 2 * std::sin(angle / 2)};
}

double compute_cap_proposal_fraction(int action_count, const math::RegionParams& region) {
  if (action_count == 1) return 1;
  const double d = action_count - 1;
  const double log_pi = std::log(math::kPi);
  const double disc = d / 2 * log_pi - std::lgamma(d / 2 + 1) + d * std::log(region.sine);
  const double orthant =
      action_count / 2.0 * log_pi - std::lgamma(action_count / 2.0) - d * std::log(2.0);
  return std::exp(disc - orthant) / region.cosine;
}

void check_region_can_be_sampled(const KernelConfig& config) {
  // About one attempt in a thousand must succeed.
  constexpr std::int64_t kAttemptsPerRound = 256;
  constexpr std::int64_t kMaxAttempts = 64 * kAttemptsPerRound;
  constexpr std::int64_t kMinSuccesses = 16;
  for (int i = 0; i < config.params().player_count; ++i) {
    std::int64_t successes = 0;
    for (std::int64_t first = 0; first < kMaxAttempts && successes < kMinSuccesses;
         first += kAttemptsPerRound) {
      successes += count_successes(config, i, {first, kAttemptsPerRound});
    }
    require(successes >= kMinSuccesses,
            "player {}'s ball cannot be sampled: {} of {} draws lie in the simplex, but {} are "
            "required; use a smaller --radius or a --center farther from the boundary",
            i + 1, successes, kMaxAttempts, kMinSuccesses);
  }
}

RegionFraction estimate_region_fraction(const KernelConfig& config, std::int64_t attempts,
                                        int thread_count, Progress& progress) {
  const math::KernelParams& params = config.params();
  const std::int64_t task_count = (attempts + kAttemptsPerTask - 1) / kAttemptsPerTask;
  RegionFraction fraction;
  for (int i = 0; i < params.player_count; ++i) {
    if (const auto exact = compute_exact_fraction(params, i)) {
      fraction.log_fraction += std::log(*exact);
      continue;
    }
    std::atomic<std::int64_t> successes = 0;
    parallel_for(task_count, thread_count, [&](std::int64_t task, int) {
      progress.throw_if_interrupted();
      successes += count_successes(config, i, {task * kAttemptsPerTask, kAttemptsPerTask});
    });
    const auto success_count = static_cast<double>(successes.load());
    const double rate = success_count / static_cast<double>(task_count * kAttemptsPerTask);
    const double proposal =
        std::min(compute_cap_proposal_fraction(params.player[i].action_count, params.region), 1.0);
    fraction.log_fraction += std::log(rate * proposal);
    fraction.error = std::hypot(fraction.error, std::sqrt((1 - rate) / success_count));
  }
  return fraction;
}

}  // namespace ludyn::engine
