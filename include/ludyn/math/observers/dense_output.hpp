// Dense output of the flow over one macro step, for s in [-1, 1]: quintic Hermite interpolation of
// the values and derivatives at s = -1, 0 and 1.
#pragma once

#include "ludyn/math/observers/distance.hpp"
#include "ludyn/math/rules/block_state.hpp"

namespace ludyn::math {

/// The interpolation error is at most this times h^6, for a step h in units of the game's time
/// scale: (4/27) / 6! times the maximum sixth derivative of the logistic function, 0.41.
inline constexpr double kDenseOutputError = 8.5e-5;

inline constexpr int kQuinticCoefficients = 6;

template <class T>
struct Quintic {
  T c0, c1, c2, c3, c4, c5;

  LUDYN_FN static Quintic interpolate(const ValueAndRate<T>& before, const ValueAndRate<T>& middle,
                                      const ValueAndRate<T>& after) {
    const T half(0.5);
    const T even =
        half * ((after.value - middle.value) + (before.value - middle.value));  // c2 + c4
    const T odd = fma(half, after.value - before.value, -middle.rate);          // c3 + c5
    const T even_rate = half * (after.rate - before.rate);                      // 2 c2 + 4 c4
    const T odd_rate = fma(half, after.rate + before.rate, -middle.rate);       // 3 c3 + 5 c5
    const T fourth = fma(half, even_rate, -even);
    const T fifth = half * fma(T(-3), odd, odd_rate);
    return {middle.value, middle.rate, even - fourth, odd - fifth, fourth, fifth};
  }

  LUDYN_FN ValueAndRate<T> evaluate(const T& s) const {
    ValueAndRate<T> x{fma(c5, s, c4), c5};
    const auto horner = [&](const T& c) { x = {fma(x.value, s, c), fma(x.rate, s, x.value)}; };
    horner(c3);
    horner(c2);
    horner(c1);
    horner(c0);
    return x;
  }

  /// A conservative error estimate, which assumes that the coefficients decay with degree.
  LUDYN_FN T estimate_error() const {
    const T rounding = T(64 * kEpsilon<T>) * (abs(c0) + abs(c1));
    return fma(T(0.25), abs(c4) + abs(c5), fma(T(1e-3), abs(c2), rounding));
  }
};

/// x_a' = g_a (y'_a - <g, y'> / sum g), with mobilities g, per nominal step.
struct Velocity {
  template <class BlockState, class Vector>
  LUDYN_FN void operator()(const BlockState& current, const Vector& x, Vector& velocity) const {
    using T = typename BlockState::Number;
    using ThreadGroup = typename BlockState::Model::ThreadGroup;
    const auto& model = current.model;
    const ArenaScope scope(current.scratch);
    auto v = current.scratch.allocate(model.total_action_count());
    auto g = current.scratch.allocate(model.total_action_count());
    for_each(model.player_count(), [&](auto i) {
      const bool entropic = model.choice(i) == kEntropy;
      current.compute_payoffs(i, x, StorePayoff<T, Vector>{v});
      v[model.pivot_index(i)] = T(0);
      T speed = model.get_parameter(i, kRate) * T(entropic ? 1 / kLog2E : 1);
      if (model.has_flag(kDiscounted)) {
        model.for_each_action(i, [&](int k) {
          const T score = compute_support_score(entropic, model.get_parameter(i, kQMinusOne), x[k]);
          v[k] = speed * v[k] - model.get_parameter(i, kDiscountPerStep) * score;
        });
        speed = T(1);
      }
      T mean(0);
      T sum(0);
      model.for_each_action(i, [&](int k) {
        g[k] = compute_mobility(model.choice(i), model.get_parameter(i, kQMinusOne), x[k]);
        mean = fma(g[k], v[k], mean);
        sum = sum + g[k];
      });
      mean = entropic ? ThreadGroup::sum(mean)
                      : ThreadGroup::sum(mean) * reciprocal(ThreadGroup::sum(sum));
      model.for_each_action(i, [&](int k) { velocity[k] = speed * g[k] * (v[k] - mean); });
    });
  }
};

/// A written rule's velocity for action k at a node, which it computes from its own state.
template <class Model>
LUDYN_FN auto get_written_velocity(const BlockState<Model>& current, int node, int k) {
  return node == kStepEnd ? current.memory[k]
                          : current.node_velocities[node * current.model.total_action_count() + k];
}

/// Computes the velocity at a StepNode, whose strategies are x.
template <class Model, class Vector>
LUDYN_FN void compute_velocity(BlockState<Model>& current, int node, const Vector& x,
                               Vector& velocity) {
  if (!current.model.has_flag(kWrittenRule)) return current.run_step(Velocity{}, x, velocity);
  for_each(current.model.total_action_count(),
           [&](int k) { velocity[k] = get_written_velocity(current, node, k); });
}

/// One Hermite quintic per probability.
template <class Model>
class DenseOutput {
  using T = typename Model::Number;
  using GlobalVector = typename Model::GlobalVector;

 public:
  /// Interpolates the macro step that ended at `current`.
  LUDYN_OUT_OF_LINE DenseOutput(BlockState<Model>& current, const GlobalVector& before,
                                const GlobalVector& middle, const T& step_size)
      : scope_(current.scratch),
        coefficients_(current.scratch.allocate_global(kQuinticCoefficients *
                                                      current.model.total_action_count())) {
    const auto action_count = current.model.total_action_count();
    const ArenaScope scope(current.scratch);
    auto x = current.scratch.allocate(action_count);
    auto velocity = current.scratch.allocate(action_count);
    // The coefficients initially hold the values and derivatives at the three nodes.
    for_each(action_count, [&](int k) {
      coefficient(k, 0) = before[k];
      coefficient(k, 2) = middle[k];
      coefficient(k, 4) = current.x[k];
    });
    LUDYN_NO_UNROLL
    for (int index = 0; index < kQuinticCoefficients; index += 2) {
      for_each(action_count, [&](int k) { x[k] = coefficient(k, index); });
      compute_velocity(current, index / 2, x, velocity);
      for_each(action_count, [&](int k) { coefficient(k, index + 1) = step_size * velocity[k]; });
    }
    for_each(action_count, [&](int k) {
      const auto fit = Quintic<T>::interpolate({coefficient(k, 0), coefficient(k, 1)},
                                               {coefficient(k, 2), coefficient(k, 3)},
                                               {coefficient(k, 4), coefficient(k, 5)});
      coefficient(k, 0) = fit.c0;
      coefficient(k, 1) = fit.c1;
      coefficient(k, 2) = fit.c2;
      coefficient(k, 3) = fit.c3;
      coefficient(k, 4) = fit.c4;
      coefficient(k, 5) = fit.c5;
    });
  }

  LUDYN_FN ValueAndRate<T> evaluate(int k, const T& s) const {
    return Quintic<T>{coefficient(k, 0), coefficient(k, 1), coefficient(k, 2),
                      coefficient(k, 3), coefficient(k, 4), coefficient(k, 5)}
        .evaluate(s);
  }

 private:
  LUDYN_FN T& coefficient(int k, int index) const {
    return coefficients_[kQuinticCoefficients * k + index];
  }

  ArenaScope<typename Model::Scratch> scope_;
  GlobalVector coefficients_;
};

}  // namespace ludyn::math
