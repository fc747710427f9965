#include <algorithm>

#include "reference/choice_map.hpp"
#include "reference/operations.hpp"
#include "reference/written_trajectory.hpp"

namespace ludyn::reference {
namespace {

using language::StateKind;

/// The dimension of one state's tangents that are constant on each of `class_count` classes.
int count_state_dimensions(StateKind kind, int class_count) {
  if (class_count == 0 || kind == StateKind::constant) return 0;
  if (kind == StateKind::scalar) return 1;
  return kind == StateKind::general ? class_count : class_count - 1;
}

}  // namespace

void WrittenTrajectory::initialize_tangents(const std::vector<Vector>& tangents, Ties ties) {
  for (std::size_t i = 0; i < ties.new_class_counts.size(); ++i) {
    for (const StateKind kind : rules_.get_players()[i].shifts.states)
      diagonal_dimension_ += count_state_dimensions(kind, ties.new_class_counts[i]);
  }
  state_.variables.append_range(tangents);
  initial_tangents_ = tangents;
  collapse_times_.assign(tangents.size(), -INFINITY);
  log_growth_.resize(tangents.size());
  for (std::size_t d = 0; d < tangents.size(); ++d) {
    const double norm = orthogonalize_tangent(d);
    initial_tangents_[d] = state_.variables[d + 1] =
        scale_vector(state_.variables[d + 1], 1 / norm);
  }
  update_strategies(WrittenRules::kAllPlayers);
}

void WrittenTrajectory::project_tangent(Vector& tangent, bool is_in_diagonal) const {
  for (const WrittenRules::Player& player : rules_.get_players()) {
    for (int j = 0; j < rules_.count_rows(); ++j) {
      const StateKind kind =
          j < std::ssize(player.shifts.states) ? player.shifts.states[j] : StateKind::constant;
      if (kind == StateKind::general) continue;
      const auto entries = rules_.slice(player, j, tangent);
      const double mean = compute_sum(entries) / player.action_count;
      for (int a = 0; double& entry : entries) {
        if (kind == StateKind::constant) {
          entry = 0;
        } else if (kind == StateKind::simplex) {  // along the state, which keeps tiny entries exact
          entry -= mean * player.action_count * rules_.slice(player, j, state_.variables[0])[a++];
        } else {
          entry = kind == StateKind::scalar ? mean : entry - mean;
        }
      }
    }
  }
  if (is_in_diagonal) ties_.symmetrize(tangent);
}

// Gram-Schmidt with one reorthogonalization pass.
double WrittenTrajectory::orthogonalize_tangent(std::size_t direction) {
  Vector& tangent = state_.variables[direction + 1];
  for (int pass = 0; pass < 2; ++pass) {
    project_tangent(tangent, direction < diagonal_dimension_);
    for (const Vector& previous : std::span(state_.variables).subspan(1, direction))
      tangent = add_scaled(tangent, -compute_dot(tangent, previous), previous);
  }
  return std::sqrt(compute_dot(tangent, tangent));
}

void WrittenTrajectory::orthonormalize() {
  constexpr double kMinNorm = 1e-100;
  for (std::size_t d = 0; d < log_growth_.size(); ++d) {
    Vector& tangent = state_.variables[d + 1];
    project_tangent(tangent, d < diagonal_dimension_);
    const double previous_norm = std::sqrt(compute_dot(tangent, tangent));
    double norm = orthogonalize_tangent(d);
    log_growth_[d] += std::log(std::max(norm, kMinNorm));
    if (!is_flow() && (norm == 0 || norm < collapse_ratio_ * previous_norm)) {
      collapse_times_[d] = get_time();
      tangent = initial_tangents_[d];
      norm = orthogonalize_tangent(d);
    }
    tangent = scale_vector(tangent, 1 / std::max(norm, kMinNorm));
  }
}

// It is NaN for a rule whose strategy is neither a state nor a choice map of one.
double WrittenTrajectory::compute_log_density() const {
  using language::Op;
  double log_density = 0;
  for (int i = 0; i < formulas_.count_players(); ++i) {
    const WrittenRules::Player& player = rules_.get_players()[i];
    if (player.strategy_state >= 0) {
      for (const double p : formulas_.slice(i, strategies_[0])) log_density -= 0.5 * std::log(p);
      continue;
    }
    const std::vector<language::Node>& nodes = player.rule->strategy.nodes;
    const language::Node& map = nodes.back();
    if (map.op != Op::softmax && map.op != Op::project && map.op != Op::choice) return NAN;
    const language::Node& scores = nodes[map.operands[0]];
    if (scores.op != Op::state) return NAN;
    log_density +=
        compute_score_log_density(rules_.slice(player, scores.index, state_.variables[0]),
                                  select_exponent(map.op, learning_.regularizer[i].q));
  }
  return log_density;
}

}  // namespace ludyn::reference
