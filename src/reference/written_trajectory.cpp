#include "reference/written_trajectory.hpp"

#include <algorithm>
#include <limits>

namespace ludyn::reference {

WrittenTrajectory::WrittenTrajectory(const Environment& environment, State start,
                                     WrittenRules rules, const engine::RunSpec& spec, Ties ties)
    : Trajectory(environment, std::move(start)),
      rules_(std::move(rules)),
      ties_(std::move(ties)),
      prior_time_(spec.prior_elapsed_time),
      max_rate_(formulas_.get_max_gain()),
      collapse_ratio_(std::sqrt(spec.precision == Precision::f32
                                    ? std::numeric_limits<float>::epsilon()
                                    : std::numeric_limits<double>::epsilon())) {
  if (is_flow()) max_simplex_distance_ += 100 * *learning_.tolerance;
  for (const WrittenRules::Player& player : rules_.get_players()) {
    const bool is_discontinuous = is_flow() && language::is_discontinuous(*player.rule);
    if (is_discontinuous) max_simplex_distance_ = std::max(max_simplex_distance_, 4e-3);
    can_slide_ = can_slide_ || language::has_jump(*player.rule) ||
                 language::contains_op(*player.rule, language::Op::normalize);
    reads_time_ = reads_time_ || language::contains_op(*player.rule, language::Op::time);
  }
  // The perturbation itself moves the strategies off the simplex.
  if (rules_.is_perturbed()) max_simplex_distance_ = 1;
  constrain_states(WrittenRules::kAllPlayers);
  update_strategies(WrittenRules::kAllPlayers);
}

Vector WrittenTrajectory::compute_scores() const {
  Vector x = strategies_[0];
  for (double& p : x) p = std::max(p, 0.0);
  Vector y = formulas_.compute_scores(x);
  formulas_.subtract_maxima(y);
  return y;
}

Vector WrittenTrajectory::select_rest_change(const Vector& state_change,
                                             Vector strategy_change) const {
  for (int i = 0; i < formulas_.count_players(); ++i) {
    const WrittenRules::Player& player = rules_.get_players()[i];
    const int j = language::find_rest_state(*player.rule);
    if (j < 0) continue;
    const auto values = rules_.slice(player, j, state_.variables[0]);
    const auto changes = rules_.slice(player, j, state_change);
    double sum = 0;
    double count = 0;
    for (int a = 0; a < player.action_count; ++a) {
      sum += std::isfinite(values[a]) ? changes[a] : 0;
      count += std::isfinite(values[a]) ? 1 : 0;
    }
    const double mean =
        player.shifts.states[j] == language::StateKind::shift_free ? sum / count : 0;
    for (int a = 0; a < player.action_count; ++a)
      formulas_.slice(i, strategy_change)[a] = std::isfinite(values[a]) ? changes[a] - mean : 0;
  }
  return strategy_change;
}

bool WrittenTrajectory::is_finite() const {
  return std::isnan(failure_time_) &&
         std::ranges::none_of(state_.variables[0], [](double value) { return std::isnan(value); });
}

// A flow whose state is NaN would reject every later step.
bool WrittenTrajectory::is_stopped() const {
  return is_flow() ? !is_finite() : !std::isnan(failure_time_);
}

void WrittenTrajectory::check_strategy(std::span<const double> strategy) {
  double negative_sum = 0;
  for (const double p : strategy) negative_sum += std::min(p, 0.0);
  const bool is_valid =
      std::hypot(compute_sum(strategy) - 1, negative_sum) <= max_simplex_distance_;
  if (!is_valid && std::isnan(failure_time_)) failure_time_ = prior_time_ + get_time();
}

void WrittenTrajectory::clip_strategy(std::span<double> strategy) {
  for (double& p : strategy) p = std::max(p, 0.0);
  const double sum = compute_sum(strategy);
  for (double& p : strategy) p /= sum;
}

void WrittenTrajectory::constrain_states(int player) {
  for (int i = 0; i < formulas_.count_players(); ++i) {
    const WrittenRules::Player& owner = rules_.get_players()[i];
    if (owner.strategy_state < 0 || (player != WrittenRules::kAllPlayers && player != i)) continue;
    const auto strategy = rules_.slice(owner, owner.strategy_state, state_.variables[0]);
    check_strategy(strategy);
    clip_strategy(strategy);
  }
}

void WrittenTrajectory::update_strategies(int player) {
  strategies_.resize(state_.variables.size(), Vector(state_.regret.size()));
  const double time = prior_time_ + get_time() + (is_flow() ? 0 : 1);
  rules_.compute_strategy(player, {state_.variables, strategies_, time}, strategies_);
  for (int i = 0; i < formulas_.count_players(); ++i) {
    if (player == WrittenRules::kAllPlayers || player == i)
      check_strategy(formulas_.slice(i, strategies_[0]));
  }
}

void WrittenTrajectory::run_discrete_step() {
  feedback_.begin_step();
  rules_.select_recorded_step(get_time());
  for (int turn = 0; turn < feedback_.count_turns(); ++turn) {
    const int player = learning_.alternating ? turn : WrittenRules::kAllPlayers;
    const Jet states = state_.variables;
    const auto observe_payoffs = [&](const Jet& x, int row) {
      return feedback_.observe_payoffs(x, {.turn = turn, .row = row}, state_);
    };
    rules_.run_step(player, {states, strategies_, feedback_.get_step_number()}, observe_payoffs,
                    state_);
    if (turn + 1 == feedback_.count_turns()) break;  // `finish_step` follows
    constrain_states(player);
    update_strategies(player);
  }
}

void WrittenTrajectory::finish_step(double duration) {
  Vector& states = state_.variables[0];
  // A flow is perturbed ten times per time scale, however many steps the reference takes.
  if (rules_.is_perturbed())
    rules_.perturb_states(states, is_flow() ? std::min(1.0, 10 * duration * max_rate_) : 1);
  constrain_states(WrittenRules::kAllPlayers);
  if (!ties_.classes.empty()) {
    states = rules_.subtract_shifts(states);
    ties_.symmetrize(states);
  }
  orthonormalize();
  update_strategies(WrittenRules::kAllPlayers);
  ties_.symmetrize(strategies_[0]);
}

}  // namespace ludyn::reference
