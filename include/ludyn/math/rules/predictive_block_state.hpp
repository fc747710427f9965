// The state of a discrete rule that warm-starts iterative choice maps by extrapolation. The
// normalizing constant c is smooth in the step index, so its change in one solve is extrapolated
// from its changes in the previous steps. One evaluation of the weights then usually suffices.
#pragma once

#include "ludyn/math/rules/block_state.hpp"

namespace ludyn::math {

/// The points of a step at which strategies are computed. Each has its own history. A rule with one
/// solve per step uses kLeadingPoint.
enum StepPoint : int { kCurrentPoint, kLeadingPoint };

template <class Model>
class PredictiveBlockState : public BlockState<Model> {
  using T = typename Model::Number;
  using Vector = typename Model::Vector;

  /// The history length n at the current point. The change from the leading point is O(eta^2), so
  /// the guess has an error of O(eta^(n + 2)), which should be below `compute_solver_tolerance`.
  /// The change to the leading point is O(eta), so its history has one more entry.
  static constexpr int kOrder = sizeof(RealOf<T>) == 4 ? 1 : 4;
  using PlayerHistoryLength = Fixed<2 * kOrder + 1>;
  using History = decltype(typename Model::Scratch({}).allocate(
      times(PlayerHistoryLength{}, typename Model::Shape(KernelParams{}).player_count())));

 public:
  LUDYN_FN PredictiveBlockState(const Model& game, typename Model::Scratch& arena)
      : BlockState<Model>(game, arena),
        changes_(arena.allocate(times(PlayerHistoryLength{}, game.player_count()))),
        constant_(arena.allocate(game.player_count())),
        max_level_(arena.allocate(game.player_count())) {}

  LUDYN_OUT_OF_LINE void load_block(const typename Model::StateView& state) {
    BlockState<Model>::load_block(state);
    for_each(this->model.player_count(), [&](auto i) {
      if (!is_predicted(i)) return;
      for_each(PlayerHistoryLength{},
               [&](int k) { changes_[i * PlayerHistoryLength{} + k] = T(0); });
      constant_[i] = this->level[i];  // the maximum score is 0 at the start of a block
      // The level is highest at the uniform strategy.
      const T uniform(1.0 / this->model.shape().action_count(i));
      max_level_[i] =
          T(0) - compute_support_score(false, this->model.get_parameter(i, kQMinusOne), uniform);
    });
  }

  template <class Step, class... Arguments>
  LUDYN_FN void run_step(const Step& step, Arguments&&... arguments) {
    this->model.run_step(step, *this, arguments...);
  }

  /// Like `compute_strategies`. A step may call it once per player and `Point`.
  template <StepPoint Point, class Player>
  LUDYN_FN void compute_step_strategies(Player i, const Vector& increment, Vector& strategies) {
    is_predicted(i) ? solve_from_guess<Point>(i, increment, strategies)
                    : this->compute_strategies(i, increment, strategies);
  }
  template <StepPoint Point>
  LUDYN_FN void compute_step_strategies(const Vector& increment, Vector& strategies) {
    for_each(this->model.player_count(),
             [&](auto i) { compute_step_strategies<Point>(i, increment, strategies); });
  }

 private:
  // Extrapolation fails with long steps and where the support changes. A thread group has too
  // few free registers for the history.
  template <class Player>
  LUDYN_FN bool is_predicted(Player i) const {
    const Model& game = this->model;
    const PlayerParams& player = game.params().player[i];
    return Model::ThreadGroup::kSize == 1 && game.has_flag(kNoOverflow) &&
           select_choice_method(game.choice(i), player.power, game.shape().action_count(i)) ==
               ChoiceMethod::iteration &&
           !player.is_nonsmooth;
  }

  template <StepPoint Point, class Player>
  LUDYN_OUT_OF_LINE void solve_from_guess(Player i, const Vector& increment, Vector& strategies) {
    const Model& game = this->model;
    const T rate = game.get_parameter(i, kRate);
    T max_score = this->base[game.pivot_index(i)];
    game.for_each_row(
        i, [&](int k) { max_score = max(max_score, fma(rate, increment[k], this->base[k])); });

    // The guess makes the backward difference of order kLength of the changes zero.
    constexpr int kLength = Point == kLeadingPoint ? kOrder + 1 : kOrder;
    const auto changes =
        changes_ + (i * PlayerHistoryLength{} + (Point == kLeadingPoint ? kOrder : 0));
    T guess = constant_[i];
    int coefficient = -1;
    for_each(Fixed<kLength>{}, [&](int age) {
      coefficient = -coefficient * (kLength - age) / (age + 1);
      guess = fma(T(coefficient), changes[age], guess);
    });
    T solution = min(max(guess - max_score, T(0)), max_level_[i]);
    game.compute_strategies(i, this->base, increment, strategies, solution, this->scratch);

    for_each(Fixed<kLength - 1>{},
             [&](int k) { changes[kLength - 1 - k] = changes[kLength - 2 - k]; });
    const T constant = solution + max_score;
    changes[0] = constant - constant_[i];
    constant_[i] = constant;
  }

  History changes_;                      // of c, as [player][point][age]
  typename Model::PerPlayer constant_;   // c at the last solve, in working scores
  typename Model::PerPlayer max_level_;  // see `apply_choice_map`
};

}  // namespace ludyn::math
