// The defaults and checks of the settings that all experiments share. Error messages identify a
// setting by its command-line option.
#pragma once

#include <optional>
#include <vector>

#include "ludyn/settings.hpp"
#include "support/rank_info.hpp"
#include "support/require.hpp"

namespace ludyn {

/// Validates `learning`, fills in its defaults, and expands each list to one value per player.
/// `eta` stays empty if `theorem_eta` is set. With written rules it is moved to `parameters`, and
/// the settings of the built-in rules, such as `decay`, stay empty.
Learning resolve(Learning learning, int player_count, Precision precision);

/// Validates `batch` and fills in its defaults, except `trajectories` and `first`, which depend on
/// the start.
Batch resolve(Batch batch, const RankInfo& rank_info = {});

/// Throws InputError if random feedback or `normal()` would exhaust its counter-based random
/// streams.
void check_random_feedback(const Learning& learning, const Shape& shape, double prior_steps);

bool has_discount(const Learning& learning);
/// Whether the rule samples actions or adds noise.
bool has_random_feedback(const Learning& learning);

/// Whether it is the flow with Brownian noise.
bool is_noisy_flow(const Learning& learning);
inline constexpr double kDefaultNoisyFlowTolerance = 1e-4;

/// The factor eta_i of player i's velocity in the built-in flow. It is 1 for every other rule.
inline double get_learning_rate(const Learning& learning, int i) {
  return learning.dynamics == Dynamics::flow && !learning.eta.empty() ? learning.eta[i] : 1;
}
/// With q > 1, a player's strategies can reach the faces of its simplex.
bool has_q_above_one(const Learning& learning);

/// Throws InputError if the rule has no tangent map. `quantities` is a plural noun for the message.
void require_differentiable(const Learning& learning, std::string_view quantities);

/// Returns the sorted, distinct recording times: `times`, or else the multiples of `interval` and
/// the horizon. Empty if neither is given.
std::vector<double> make_record_times(const Learning& learning, std::vector<double> times,
                                      std::optional<double> interval);

}  // namespace ludyn
