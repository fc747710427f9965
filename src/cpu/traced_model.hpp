// The model on which steps are traced, for one instruction set, LUDYN_ISA.
#pragma once

#include "ludyn/math/game/model.hpp"

namespace ludyn::cpu::LUDYN_ISA {

template <class T>
using DynamicModel = math::Model<T, math::DynamicShape, math::DynamicChoices, T*>;

/// A type-erased reference to consume(action_index, payoff). std::function would emit symbols that
/// are shared between instruction sets.
template <class U>
struct PayoffCallback {
  const void* consume;
  void (*call)(const void* consume, int action_index, const U& payoff);

  void operator()(int action_index, const U& payoff) const { call(consume, action_index, payoff); }
};

/// Tracing runs once per step type, so the payoff field calls `consume` indirectly, and is
/// instantiated once instead of at every call site.
template <class T>
class TracedModel : public DynamicModel<T> {
 public:
  using DynamicModel<T>::DynamicModel;

  template <class U, class Consumer>
  [[gnu::noinline]] void compute_payoffs(int i, U* const& x, const Consumer& consume,
                                         math::Arena<U, U*> scratch) const {
    const auto call = [](const void* erased, int action_index, const U& payoff) {
      (*static_cast<const Consumer*>(erased))(action_index, payoff);
    };
    DynamicModel<T>::compute_payoffs(i, x, PayoffCallback<U>{&consume, call}, scratch);
  }

  [[gnu::noinline]] void compute_strategies(int i, T* const& base, T* const& score_increment, T*& x,
                                            T& level, math::Arena<T, T*> scratch) const {
    DynamicModel<T>::compute_strategies(i, base, score_increment, x, level, scratch);
  }
};

}  // namespace ludyn::cpu::LUDYN_ISA
