// A state's tangent vectors, kept orthonormal by Benettin's method. A tangent is a perturbation of
// the scores, followed by one of the memory times the step. Each player's part has mean zero, which
// excludes the neutral direction that shifts all of its scores.
//
// The first `count_state_dimensions` directions use the norm of their score part. They span the
// score space, so any further direction has no score part, and uses the norm of its memory part.
//
// In symmetric play the leading directions are confined to the diagonal, so the following ones
// measure transverse growth.
//
// A written rule's tangent perturbs each of its states, within their TangentKinds.
#pragma once

#include "ludyn/math/game/tangent_model.hpp"
#include "ludyn/math/game/ties.hpp"
#include "ludyn/math/observers/null_observer.hpp"

namespace ludyn::math {

/// The dimension of the tangent space, without a built-in rule's memory.
LUDYN_FN int count_state_dimensions(const KernelParams& params) {
  return params.has_flag(kWrittenRule) ? params.written.dimension
                                       : params.total_action_count - params.player_count;
}

LUDYN_FN int count_padded_directions(const KernelParams& params) {
  return (params.tangents.direction_count + kMaxDualDirections - 1) / kMaxDualDirections *
         kMaxDualDirections;
}

/// An entry of an initial direction, in game order. The directions are pseudorandom, so that none
/// lies in an invariant subspace, and identical in every run.
LUDYN_FN double draw_initial_tangent(int direction, int index) {
  return make_random_stream(0, 0, Purpose::tangents, direction).generate_uniforms(index).first -
         0.5;
}

/// The number of directions within the state's diagonal. It is all score differences if there are
/// no ties, if the diagonal is a single point, or if any action is excluded.
template <class Wide>
LUDYN_FN Wide count_diagonal_directions(const KernelParams& params, const Columns<Wide>& state) {
  const Wide all(count_state_dimensions(params));
  if (params.state.tie_root == kAbsent) return all;
  const Wide count = count_diagonal_dimensions<Wide>(params, state + params.state.tie_root);
  return select(count > Wide(0) && state[params.state.excluded_action_count] < Wide(1), count, all);
}

template <class Wide>
class Tangents {
 public:
  LUDYN_FN Tangents(const KernelParams& params, const Columns<Wide>& state)
      : params_(params), config_(params.tangents), state_(state) {}

  LUDYN_FN Columns<Wide> operator[](int direction) const {
    return state_ + (params_.state.tangents + Index{direction} * config_.length);
  }
  /// Storage for a copy of the scores and memory.
  LUDYN_FN Columns<Wide> workspace() const { return (*this)[count_padded_directions(params_)]; }

  LUDYN_FN void initialize() const {
    const int basis_size = config_.direction_count * config_.length;
    for (int k = 0; k < count_padded_directions(params_) * config_.length; ++k)
      (*this)[0][k] = Wide(k < basis_size ? config_.basis[k] : 0);
    fill(config_.direction_count, state_ + params_.state.stretch, Wide(0));
    if (params_.state.collapse_age != kAbsent)
      fill(config_.direction_count, state_ + params_.state.collapse_age, Wide(infinity()));
    orthonormalize();
    fill(config_.direction_count, state_ + params_.state.stretch, Wide(0));
  }

  /// Converts the memory parts to payoffs relative to the pivot's, as rules store them.
  LUDYN_FN void begin_block() const {
    for_each_memory([&](int i) { return reciprocal(get_step(i)); },
                    [](const Columns<Wide>& values, int row_count, const Wide& unit) {
                      for (int a = 0; a < row_count; ++a)
                        values[a] = (values[a] - values[row_count]) * unit;
                      values[row_count] = Wide(0);
                    });
  }
  /// Converts them back to scores, and orthonormalizes the directions.
  LUDYN_FN void end_block() const {
    for_each_memory([&](int i) { return get_step(i); },
                    [](const Columns<Wide>& values, int row_count, const Wide& unit) {
                      for (int a = 0; a < row_count; ++a) values[a] = values[a] * unit;
                    });
    orthonormalize();
  }

  /// Modified Gram-Schmidt. The log of each direction's norm is added to its `stretch` column.
  LUDYN_OUT_OF_LINE void orthonormalize() const {
    for (int d = 0; d < config_.direction_count; ++d) {
      const Columns<Wide> tangent = (*this)[d];
      center_players(tangent);
      if (params_.state.tie_root != kAbsent) project_on_diagonal(d);
      const Wide initial_square = dot(tangent, tangent, 0, config_.length);
      orthogonalize(d, Wide(1));
      Wide squares = dot_direction(d, tangent);
      if (params_.state.collapse_age != kAbsent) update_collapse_age(d, squares, initial_square);
      // A singular map leaves only rounding error in a direction, which is then reinitialized.
      const auto is_collapsed = squares <= Wide(1e-8) * initial_square;
      if (any(is_collapsed)) {
        const Wide restart = indicator<Wide>(is_collapsed);
        for (int k = 0; k < config_.length; ++k)
          tangent[k] =
              fma(restart, Wide(kMinStretch * config_.basis[d * config_.length + k]), tangent[k]);
        center_players(tangent, restart);
        orthogonalize(d, restart);
        squares = dot_direction(d, tangent);
      }
      const Wide inverse = reciprocal(sqrt(squares));
      for (int k = 0; k < config_.length; ++k) tangent[k] = tangent[k] * inverse;
      Wide& stretch = state_[params_.state.stretch + d];
      stretch = fma(Wide(0.5 / kLog2E), log2(squares), stretch);
    }
  }

 private:
  static constexpr double kMinStretch = 1e-100;

  LUDYN_FN void update_collapse_age(int direction, const Wide& squares,
                                    const Wide& initial_square) const {
    const Wide epsilon(params_.is_f32 ? kEpsilon<float> : kEpsilon<double>);
    Wide& age = state_[params_.state.collapse_age + direction];
    age = select(squares <= epsilon * initial_square, Wide(0),
                 age + Wide(params_.macro_steps_per_block * params_.macro_step_duration));
  }

  /// Player i's score per unit of payoff.
  LUDYN_FN Wide get_step(int i) const {
    return get_f64_parameter(params_, state_, i, kStep, params_.has_flag(kPerLaneParameters));
  }

  template <class Step, class Body>
  LUDYN_FN void for_each_memory(const Step& step, const Body& body) const {
    for (int i = 0; params_.has_flag(kUsesPast) && i < params_.player_count; ++i) {
      const PlayerParams& player = params_.player[i];
      const Wide unit = step(i);
      for (int d = 0; d < config_.direction_count; ++d)
        body((*this)[d] + (params_.total_action_count + player.action_offset),
             player.action_count - 1, unit);
    }
  }

  LUDYN_FN static Wide dot(const Columns<Wide>& a, const Columns<Wide>& b, int first, int count) {
    Wide sum(0);
    for (int k = first; k < first + count; ++k) sum = fma(a[k], b[k], sum);
    return sum;
  }

  /// The inner product with `direction`, over the part (scores or memory) that defines its norm.
  LUDYN_FN Wide dot_direction(int direction, const Columns<Wide>& tangent) const {
    if (params_.has_flag(kWrittenRule)) return dot((*this)[direction], tangent, 0, config_.length);
    return dot((*this)[direction], tangent,
               direction < count_state_dimensions(params_) ? 0 : params_.total_action_count,
               params_.total_action_count);
  }

  // Here and in `orthogonalize`, lanes with `weight` 0 are unchanged.
  LUDYN_FN void center_players(const Columns<Wide>& tangent, const Wide& weight = Wide(1)) const {
    for (int part = 0; part < config_.length; part += params_.total_action_count) {
      for (int i = 0; i < params_.player_count; ++i) {
        const int action_count = params_.player[i].action_count;
        const TangentKind kind = get_tangent_kind(params_, part / params_.total_action_count, i);
        if (kind == kFreeTangent) continue;
        const Columns<Wide> values = tangent + (part + params_.player[i].action_offset);
        Wide sum(0);
        for (int a = 0; a < action_count; ++a) sum = sum + values[a];
        if (kind == kSimplexTangent) {
          // Along x, the correction falls on the dominant action, whose entry cancels to rounding.
          const Columns<Wide> x =
              state_ + (params_.state.written + part + params_.player[i].action_offset);
          for (int a = 0; a < action_count; ++a) values[a] = fma(-weight * sum, x[a], values[a]);
          continue;
        }
        const Wide mean = weight * sum * Wide(1.0 / action_count);
        for (int a = 0; a < action_count; ++a) {
          values[a] = kind == kCenteredTangent ? values[a] - mean
                                               : fma(Wide(1) - weight, values[a],
                                                     kind == kScalarTangent ? mean : Wide(0));
        }
      }
    }
  }

  LUDYN_OUT_OF_LINE void project_on_diagonal(int direction) const {
    const Wide count = count_diagonal_directions(params_, state_);
    const auto lanes = Wide(direction) < count && count < Wide(count_state_dimensions(params_));
    if (!any(lanes)) return;
    const Columns<Wide> tangent = (*this)[direction];
    copy(config_.length, tangent, workspace());
    for (int part = 0; part < config_.length; part += params_.total_action_count)
      average_tied_values(params_.total_action_count, state_ + params_.state.tie_root,
                          workspace() + part);
    for (int k = 0; k < config_.length; ++k) tangent[k] = select(lanes, workspace()[k], tangent[k]);
  }

  LUDYN_FN void orthogonalize(int direction, const Wide& weight) const {
    const Columns<Wide> tangent = (*this)[direction];
    for (int d = 0; d < direction; ++d) {
      const Columns<Wide> previous = (*this)[d];
      const Wide overlap = -weight * dot_direction(d, tangent);
      for (int k = 0; k < config_.length; ++k) tangent[k] = fma(overlap, previous[k], tangent[k]);
    }
  }

  const KernelParams& params_;
  const TangentParams& config_;
  Columns<Wide> state_;
};

/// Adds the derivative of the initial memory, v(x_1), with respect to the scores.
template <class Model>
struct InitialMemoryObserver : NullObserver<Model> {
  LUDYN_FN InitialMemoryObserver(BlockState<Model>& current, const typename Model::StateView& state,
                                 const StepBlock& block) {
    using Wide = typename Model::Wide;
    if (!current.model.has_flag(kUsesPast) || block.first_step > 0) return;
    for_each(current.model.player_count(), [&](auto i) {
      current.compute_payoffs(
          i, current.x,
          StorePayoff<typename Model::Number, typename Model::Vector>{current.memory});
    });
    const auto saved = state.recompute_address() + current.model.params().state.memory;
    current.model.for_each_row([&](int k) {
      const Wide stored = saved[k];
      const Wide initial = widen(current.memory[k]);
      saved[k] = Wide::from_components(
          stored.value, [&](int d) { return stored.tangent[d] + initial.tangent[d]; });
    });
  }
};

}  // namespace ludyn::math
