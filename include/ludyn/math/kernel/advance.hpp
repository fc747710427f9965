// Advances a trajectory's state. Observers are registered here, for every back end.
#pragma once

#include "ludyn/math/game/ties.hpp"
#include "ludyn/math/observers/convergence.hpp"
#include "ludyn/math/observers/regret.hpp"
#include "ludyn/math/observers/returns.hpp"
#include "ludyn/math/observers/section.hpp"
#include "ludyn/math/observers/tangents.hpp"
#include "ludyn/math/rules/registry.hpp"

namespace ludyn::math {

// clang-format off
template <int Kind> struct ObserverTraits;
template <> struct ObserverTraits<kNullObserver> { template <class M> using Type = NullObserver<M>; };
template <> struct ObserverTraits<kRegret> { template <class M> using Type = RegretObserver<M>; };
template <> struct ObserverTraits<kReturns> { template <class M> using Type = ReturnObserver<M>; };
template <> struct ObserverTraits<kConvergence> { template <class M> using Type = ConvergenceObserver<M>; };
template <> struct ObserverTraits<kSection> { template <class M> using Type = SectionObserver<M>; };
// clang-format on

template <int RuleIndex, class Observer, class Model>
LUDYN_FN void run_block(const Model& model, const typename Model::StateView& state,
                        const StepBlock& block, typename Model::Scratch scratch,
                        [[maybe_unused]] int first_direction = 0) {
  typename Rules::At<RuleIndex>::template WorkingState<Model> current(model, scratch);
  if constexpr (Rules::At<RuleIndex>::kIsWritten) current.first_direction = first_direction;
  Rules::At<RuleIndex>::load(current, state, block);
  Observer observer(current, state, block);
  Rules::At<RuleIndex>::run(current, state, block, observer);
}

/// Blocks start at fixed macro steps, so results do not depend on how a run is split into spans.
LUDYN_FN StepBlock get_block(const KernelParams& params, const StepSpan& span, Index k) {
  return {span.first_step + k * params.macro_steps_per_block,
          k < span.block_count ? params.macro_steps_per_block : span.remainder};
}
LUDYN_FN Index count_blocks(const StepSpan& span) {
  return span.block_count + (span.remainder > 0 ? 1 : 0);
}

/// A GPU kernel compiles faster without the code for ties.
template <int RuleIndex, int Kind, bool MayHaveTies = true, class Model>
LUDYN_FN void advance(Model& model, const typename Model::StateView& state, const StepSpan& span,
                      typename Model::Scratch scratch) {
  using Observer = typename ObserverTraits<Kind>::template Type<Model>;
  const KernelParams& params = model.params();
  const Index block_count = count_blocks(span);
  model.load_lane_coefficients(state);
  LUDYN_NO_UNROLL
  for (Index k = 0; k < block_count; ++k) {
    if constexpr (Observer::kCanFinish) {
      if (!any(state.recompute_address()[params.state.finished] < typename Model::Wide(1))) return;
    }
    run_block<RuleIndex, Observer>(model, state, get_block(params, span, k), scratch);
    if constexpr (MayHaveTies) {
      if (params.state.tie_root != kAbsent) restore_ties(params, state.recompute_address());
    }
  }
}

/// Runs one block, in one pass per group of tangent directions. A written rule's program carries
/// them, and a built-in rule runs on a TangentModel.
template <int RuleIndex, class Model>
LUDYN_FN void run_tangent_block(const Model& model,
                                const Columns<PrimalOf<typename Model::Wide>>& state,
                                const StepBlock& block, typename Model::Scratch scratch) {
  constexpr bool kIsWritten = Rules::At<RuleIndex>::kIsWritten;
  const KernelParams& params = model.params();
  const int length = params.tangents.length;
  const Tangents tangents(params, state.recompute_address());
  LUDYN_NO_UNROLL
  for (int first_direction = 0; first_direction < params.tangents.direction_count;
       first_direction += kIsWritten ? params.written.pass_directions : kDualDirections) {
    if constexpr (kIsWritten) {
      run_block<RuleIndex, NullObserver<Model>>(model, state, block, scratch, first_direction);
    } else {
      first_direction == 0 ? copy(length, state, tangents.workspace())
                           : copy(length, tangents.workspace(), state);
      run_block<RuleIndex, InitialMemoryObserver<Model>>(
          model, {state, tangents[first_direction], length}, block, scratch);
    }
  }
}

/// `advance` with tangents.
template <int RuleIndex, bool MayHaveTies = true, class Model>
LUDYN_FN void advance_tangents(Model& model, const Columns<PrimalOf<typename Model::Wide>>& state,
                               const StepSpan& span, typename Model::Scratch scratch) {
  const KernelParams& params = model.params();
  const Index block_count = count_blocks(span);
  model.load_lane_coefficients(state);
  LUDYN_NO_UNROLL
  for (Index k = 0; k < block_count; ++k) {
    Tangents(params, state.recompute_address()).begin_block();
    run_tangent_block<RuleIndex>(model, state, get_block(params, span, k), scratch);
    Tangents(params, state.recompute_address()).end_block();
    if constexpr (MayHaveTies) {
      if (params.state.tie_root != kAbsent) restore_ties(params, state.recompute_address());
    }
  }
}

}  // namespace ludyn::math
