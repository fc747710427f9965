// The callbacks from a rule to its observer. An observer exists for one block, derives from
// NullObserver, and hides the callbacks that it implements.
#pragma once

#include "ludyn/math/rules/block_state.hpp"

namespace ludyn::math {

template <class Model>
class NullObserver {
  using T = typename Model::Primal;
  using GlobalVector = typename Model::GlobalVector;
  using Vector = typename Model::Vector;

 public:
  /// Whether it needs the strategies after every step, and the strategy and payoff sums.
  static constexpr bool kNeedsPath = false;
  static constexpr bool kNeedsAverages = false;
  /// Whether it sets the state's `finished` column, after which the trajectory need not advance.
  static constexpr bool kCanFinish = false;

  NullObserver() = default;
  LUDYN_FN NullObserver(BlockState<Model>&, const typename Model::StateView&, const StepBlock&) {}

  /// Called after each step of a discrete rule, with the number of steps completed in the block.
  LUDYN_FN void on_discrete_step(int /*step_count*/) {}

  /// Called after a macro step of `step_size` from `time`, which counts only in the `accepted`
  /// lanes. `before` and `middle` are the strategies at its start and midpoint.
  LUDYN_FN void on_flow_step(const GlobalVector& /*before*/, const GlobalVector& /*middle*/,
                             const T& /*time*/, const T& /*step_size*/,
                             const MaskOf<T>& /*accepted*/) {}

  /// Called per player after a block, with its payoff sums and the increase of its maximum score.
  template <class Player>
  LUDYN_FN void on_block_end(Player /*i*/, const Vector& /*payoff_increment*/,
                             const typename Model::Wide& /*max_score*/) {}

  /// Called once every player's scores are committed.
  LUDYN_FN void on_block_committed() {}
};

}  // namespace ludyn::math
