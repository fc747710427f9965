// The players' working-precision state during one step block. A score is its f64 value, rounded
// once, plus an increment that `commit_block` adds back in f64. So f32 rounding error depends on
// the block length, and not on the run length or the magnitude of the scores.
#pragma once

#include "ludyn/math/game/model.hpp"
#include "ludyn/math/rules/discount.hpp"

namespace ludyn::math {

/// The points of a flow's macro step on which its dense output is based.
enum StepNode : int { kStepStart, kStepMiddle, kStepEnd };

template <class ModelType>
class BlockState {
 public:
  using Model = ModelType;
  using Number = typename Model::Number;
  using Primal = typename Model::Primal;
  using Vector = typename Model::Vector;

 private:
  using T = Number;
  using Wide = typename Model::Wide;
  using StateView = typename Model::StateView;
  using Scratch = typename Model::Scratch;

 public:
  const Model& model;
  /// Allocates these vectors, then the observer's and the rule's, then temporaries.
  Scratch& scratch;
  typename Model::ReadOnlyVector base;  ///< the block's initial scores; see `Model::set_base`
  Vector score_increment;               ///< in units of the payoff table
  Vector x;                             ///< the current strategies
  Vector memory;                        ///< defined by each rule
  Vector strategy_sum;  ///< the sum or integral of x, if the observer needs averages
  typename Model::PerPlayer payoff_sum;           ///< a discrete rule's sum of expected payoffs
  typename Model::PerPlayer level;                ///< see `apply_choice_map`
  typename Model::PerPlayer discounted_fraction;  ///< of `base`
  /// A written flow's velocities at kStepStart and kStepMiddle. That at kStepEnd is `memory`.
  typename Model::GlobalVector node_velocities;

  LUDYN_FN BlockState(const Model& game, Scratch& arena)
      : model(game),
        scratch(arena),
        base(arena.allocate_read_only(game.total_action_count())),
        score_increment(arena.allocate(game.total_action_count())),
        x(arena.allocate(game.total_action_count())),
        memory(arena.allocate(game.total_action_count())),
        strategy_sum(arena.allocate(game.total_action_count())),
        payoff_sum(arena.allocate(game.player_count())),
        level(arena.allocate(game.player_count())),
        discounted_fraction(arena.allocate(game.player_count())),
        node_velocities(arena.allocate_global(
            game.has_flag(kWrittenRule) ? kStepEnd * game.total_action_count() : 0)) {}

  LUDYN_OUT_OF_LINE void load_block(const StateView& state) {
    const StateView scores = state.recompute_address() + model.params().state.scores;
    for_each(model.player_count(), [&](auto i) {
      model.set_base(i, scores, base);
      payoff_sum[i] = level[i] = discounted_fraction[i] = T(0);
    });
    for_each(model.total_action_count(),
             [&](int k) { score_increment[k] = strategy_sum[k] = T(0); });
    compute_strategies(score_increment, x);
  }

  /// Calls step(*this, arguments...), which the model may JIT-compile for its shape. So `step` must
  /// hold no floating-point data, branch only on KernelParams and in `iterate_to_fixed_point`, and
  /// access only these vectors, scratch, and its arguments (Primal values and Vectors).
  template <class Step, class... Arguments>
  LUDYN_FN void run_step(const Step& step, Arguments&&... arguments) {
    model.run_step(step, *this, arguments...);
  }

  /// Computes player i's strategy at the scores `base` + `increment`.
  template <class Player>
  LUDYN_FN void compute_strategies(Player i, const Vector& increment, Vector& strategies) {
    compute_strategies(i, increment, get_primal(discounted_fraction[i]), strategies);
  }
  /// Computes it with `base` scaled by 1 - `fraction`.
  template <class Player>
  LUDYN_FN void compute_strategies(Player i, const Vector& increment, const Primal& fraction,
                                   Vector& strategies) {
    if (!model.has_flag(kDiscounted)) {
      model.compute_strategies(i, base, increment, strategies, level[i], scratch);
      return;
    }
    const ArenaScope scope(scratch);
    auto discounted_base = scratch.allocate(model.total_action_count());
    model.for_each_action(i,
                          [&](int k) { discounted_base[k] = apply_discount(base[k], fraction); });
    model.compute_strategies(i, discounted_base, increment, strategies, level[i], scratch);
  }
  LUDYN_FN void compute_strategies(const Vector& increment, Vector& strategies) {
    for_each(model.player_count(), [&](auto i) { compute_strategies(i, increment, strategies); });
  }

  /// Multiplies player i's scores by 1 - `fraction`.
  template <class Player>
  LUDYN_FN void discount_scores(Player i, const Primal& fraction) {
    model.for_each_row(
        i, [&](int k) { score_increment[k] = apply_discount(score_increment[k], fraction); });
    discounted_fraction[i] = T(compose_discounts(get_primal(discounted_fraction[i]), fraction));
  }

  /// Calls consume(action_index, payoff) for each of player i's non-pivot actions.
  template <class Player, class Consumer>
  LUDYN_FN void compute_payoffs(Player i, const Vector& strategies, const Consumer& consume) const {
    model.compute_payoffs(i, strategies, consume, scratch);
  }

  /// Like `compute_payoffs`, but also accumulates `strategy_sum` and `payoff_sum`.
  template <bool NeedsAverages, class Player, class Consumer>
  LUDYN_FN void play_strategies(Player i, const Vector& strategies, const Consumer& consume) {
    T sum = payoff_sum[i];
    compute_payoffs(i, strategies, [&](int k, const T& payoff) {
      if constexpr (NeedsAverages) {
        const T probability = strategies[k];
        strategy_sum[k] = strategy_sum[k] + probability;
        sum = fma(probability, payoff, sum);
      }
      consume(k, payoff);
    });
    if constexpr (NeedsAverages) {
      strategy_sum[model.pivot_index(i)] =
          strategy_sum[model.pivot_index(i)] + strategies[model.pivot_index(i)];
      payoff_sum[i] = sum;
    }
  }

  /// Adds the block's increments to the f64 scores, and shifts each player's maximum to 0.
  /// `payoff_increment` is the unweighted payoff sum: `score_increment` if the step is constant.
  template <class Observer>
  LUDYN_OUT_OF_LINE void commit_block(const StateView& state, const Vector& payoff_increment,
                                      Observer& observer) const {
    const StateView scores = state.recompute_address() + model.params().state.scores;
    const auto read = [&](int k) -> Wide { return scores[k]; };
    for_each(model.player_count(), [&](auto i) {
      const auto step = model.get_f64_parameter(i, kStep, state.recompute_address());
      if (model.has_flag(kDiscounted)) {
        const auto fraction = widen(get_primal(discounted_fraction[i]));
        model.for_each_action(i, [&](int k) { scores[k] = apply_discount(read(k), fraction); });
      }
      Wide max_score = scores[model.pivot_index(i)];
      model.for_each_row(i, [&](int k) {
        scores[k] = fma(step, widen(score_increment[k]), scores[k]);
        max_score = max(max_score, scores[k]);
      });
      max_score = Model::ThreadGroup::max(max_score);
      model.for_each_action(i, [&](int k) { scores[k] = scores[k] - max_score; });
      observer.on_block_end(i, payoff_increment, max_score);
    });
    observer.on_block_committed();
  }
};

/// The barrier keeps the conversion from f64 out of the step loop.
LUDYN_FN int count_discrete_steps(const StepBlock& block) {
  return static_cast<int>(pin_in_register(static_cast<Index>(block.step_count)));
}

/// Defaults for a rule, which derives from this and adds `run` to advance a state by one block.
struct BasicRule {
  /// The vectors that persist between steps.
  template <class Model>
  using WorkingState = BlockState<Model>;
  /// Whether it runs a program, which also propagates the tangents.
  static constexpr bool kIsWritten = false;

  /// Prepares the working state for a block, before the observer is constructed.
  template <class State, class StateView>
  LUDYN_FN static void load(State& current, const StateView& state, const StepBlock&) {
    current.load_block(state);
  }

  /// Whether it implements the discrete rule with exactly `flags`, which exclude kCommonFlags.
  LUDYN_FN static constexpr bool supports_flags(int /*flags*/) { return false; }
  /// Each supported observer is instantiated for every instruction set and precision.
  LUDYN_FN static constexpr bool supports_observer(int observer) {
    return observer == kRegret || observer == kReturns;
  }
  /// The minimum number of payoff field evaluations per macro step.
  LUDYN_FN static constexpr int count_field_evaluations(int flags) {
    return (flags & kUsesPresent) != 0 ? 2 : 1;
  }
};

}  // namespace ludyn::math
