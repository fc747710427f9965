// The inner loops of one instruction set, LUDYN_ISA, in one precision, LUDYN_REAL.

#include "cpu/dynamic_shape_model.hpp"
#include "cpu/kernels.hpp"
#include "ludyn/math/kernel/advance.hpp"

namespace ludyn::cpu::LUDYN_ISA {
namespace {

/// Advances the first `VectorCount` SIMD vectors of a tile.
template <int RuleIndex, int Kind, int VectorCount>
[[gnu::flatten]] void advance(const math::KernelParams& params, const void* coefficients,
                              const math::StepSpan& span, const Tile& tile) {
  using Model = DynamicShapeModel<LUDYN_REAL, VectorCount>;
  typename Model::Scratch scratch(static_cast<Model::Number*>(tile.scratch));
  Model model(params, static_cast<const LUDYN_REAL*>(coefficients), scratch, tile);
  const typename Model::StateView state{reinterpret_cast<Model::Wide*>(tile.state),
                                        LUDYN_VECTORS / VectorCount};
  if constexpr (Kind == math::kTangents && math::Rules::At<RuleIndex>::kIsWritten) {
    math::advance_tangents<RuleIndex>(model, state, span, scratch);
  } else if constexpr (Kind == math::kTangents) {
    using Tangents = DynamicTangentModel<LUDYN_REAL>;
    Tangents tangents(model, scratch);
    scratch.allocate(math::compute_step_scratch_size(params));
    math::advance_tangents<RuleIndex>(
        tangents, state, span,
        Tangents::Scratch(reinterpret_cast<Tangents::Number*>(scratch.allocate(0))));
  } else {
    math::advance<RuleIndex, Kind>(model, state, span, scratch);
  }
}

constexpr bool is_instantiated(int rule, int observer) {
  const bool requires_f64 =
      rule == math::kRungeKuttaFlow || rule == math::kTaylorFlow || rule == math::kEmbeddedFlow;
  return math::Rules::supports_observer(rule, observer) &&
         (!requires_f64 || std::is_same_v<LUDYN_REAL, double>);
}

// One vector of four quarters the work and the cache footprint of a small batch. Each instantiation
// adds to the build time, so only the most common runs have one.
constexpr bool has_single_vector_stepper(int rule, int observer) {
  return LUDYN_VECTORS >= 4 && observer == math::kRegret &&
         (rule == math::kFlow || rule == math::kEmbeddedFlow ||
          rule == math::Rules::find_index<math::Ftrl>() ||
          rule == math::Rules::find_index<math::MirrorProx>());
}

}  // namespace

template <>
Stepper find_stepper<LUDYN_REAL>(const math::KernelParams&, math::Rule rule,
                                 math::ObserverKind observer) {
  Stepper stepper{nullptr, Pack<LUDYN_REAL, LUDYN_VECTORS>::kLanes, nullptr,
                  Pack<LUDYN_REAL, 1>::kLanes};
  math::dispatch_fixed<math::Rules::kCount>(rule, [&](auto fixed_rule) {
    math::dispatch_fixed<math::kObserverCount>(observer, [&](auto fixed_observer) {
      constexpr int kRule = decltype(fixed_rule){};
      constexpr int kObserver = decltype(fixed_observer){};
      if constexpr (is_instantiated(kRule, kObserver))
        stepper.advance = advance<kRule, kObserver, LUDYN_VECTORS>;
      if constexpr (has_single_vector_stepper(kRule, kObserver))
        stepper.advance_first_vector = advance<kRule, kObserver, 1>;
    });
  });
  return stepper;
}

}  // namespace ludyn::cpu::LUDYN_ISA
