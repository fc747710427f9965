// The payoff field. A player's table is [action][outer][inner], over the joint actions of two
// groups of opponents, and v_a = sum_o outer_o sum_b table[a][o][b] inner_b. The factorization
// needs only about sqrt(column count) joint probabilities.
#pragma once

#include "ludyn/math/core/dual.hpp"
#include "ludyn/math/core/storage.hpp"
#include "ludyn/math/game/shape.hpp"

namespace ludyn::math {

/// The joint distribution of player i's opponents in [from, to), with the first varying fastest. It
/// is built in `buffer`, except that a single opponent's strategy is returned directly.
template <class T, class Shape, class Player, class Size, class Strategies, class Buffer>
LUDYN_FN auto compute_joint_probabilities(const Shape& shape, Player i, int from, int to,
                                          const Strategies& x, Size size, Buffer& buffer) {
  decltype(x + 0) joint = buffer + 0;
  int filled_count = 1;
  for_each_between(from, to, minus_one(shape.player_count()), [&](auto k) {
    const auto j = skip_index(k, i);
    const auto strategy = x + shape.action_offset(j);
    if (to - from == 1) {
      joint = strategy;
      return;
    }
    for_each(shape.action_count(j), [&](int step) {
      const int a = reverse_index(step, int{shape.action_count(j)});
      for_each_between(a * filled_count, (a + 1) * filled_count, size, [&](int m) {
        buffer[m] = k == from ? strategy[a] : buffer[m - a * filled_count] * strategy[a];
      });
    });
    filled_count *= shape.action_count(j);
  });
  return joint;
}

/// A view of all players' payoff tables, or of their baselines, within `coefficients`.
template <class Primal, class Shape, class Coefficients, bool IsBaseline = false>
struct Tables {
  const Shape& layout;
  const Coefficients& coefficients;

  LUDYN_FN const Shape& shape() const { return layout; }

  template <class Player>
  LUDYN_FN auto row_count(Player i) const {
    if constexpr (IsBaseline) {
      return Fixed<1>{};
    } else {
      return minus_one(layout.action_count(i));
    }
  }

  /// `column` indexes the opponents' profiles.
  template <class Player>
  LUDYN_FN Primal payoff(Player i, int row, Index column) const {
    const Index first =
        IsBaseline ? Index{layout.baseline_offset(i)} : Index{layout.table_offset(i)};
    return Primal(
        coefficients[first + row * (Index{layout.inner_size(i)} * layout.outer_size(i)) + column]);
  }
};

/// A payoff consumer that stores. Unlike a lambda, it lets callers share one field instantiation.
template <class T, class Vector>
struct StorePayoff {
  Vector& payoffs;
  LUDYN_FN void operator()(int k, const T& payoff) const { payoffs[k] = payoff; }
};

/// Calls consume(row, payoff) for each of player i's actions except the pivot, whose payoff is 0.
/// Consuming each payoff as it is computed saves large games a pass through memory.
template <class T, class Table, class Player, class Strategies, class Consumer, class Scratch>
LUDYN_FN void compute_payoff_field(const Table& table, Player i, const Strategies& x,
                                   const Consumer& consume, Scratch scratch) {
  const auto& shape = table.shape();
  const int opponent_count = shape.player_count() - 1;
  const int split = count_inner_opponents(shape.player_count());
  const auto inner_size = shape.inner_size(i);
  const auto outer_size = shape.outer_size(i);
  auto inner_buffer = scratch.allocate(inner_size);
  auto outer_buffer = scratch.allocate(outer_size);
  const auto inner =
      compute_joint_probabilities<T>(shape, i, 0, split, x, inner_size, inner_buffer);
  const auto outer =
      compute_joint_probabilities<T>(shape, i, split, opponent_count, x, outer_size, outer_buffer);
  if (opponent_count == 0) inner_buffer[0] = T(1);

  const auto sum_rows = [&](int first_row, auto row_count, int o, const auto& get_weight,
                            auto& sums) {
    using Sum = decltype(pin_in_register(get_weight(0)));
    fill(row_count, sums, Sum(0));
    for_each(inner_size, [&](int b) {
      const Sum weight = pin_in_register(get_weight(b));
      for_each(row_count, [&](int r) {
        sums[r] = fma(table.payoff(i, first_row + r, Index{o} * inner_size + b), weight, sums[r]);
      });
    });
  };
  const auto contract = [&](int first_row, auto row_count, int o, auto& sums) {
    // A dual pack exceeds the registers. The sum is linear, so it is computed per component.
    if constexpr (kIsDual<T> && sizeof(PrimalOf<T>) > 2 * sizeof(double)) {
      for (int component = 0; component <= kDualDirections; ++component) {
        RegisterVector<PrimalOf<T>, decltype(row_count){}> component_sums;
        sum_rows(
            first_row, row_count, o, [&](int b) { return get_component(inner[b], component); },
            component_sums);
        for_each(row_count, [&](int r) { get_component(sums[r], component) = component_sums[r]; });
      }
    } else {
      sum_rows(first_row, row_count, o, [&](int b) { return inner[b]; }, sums);
    }
  };

  // With a pack of four vectors, the accumulators occupy 20 or 24 of the 32 registers.
  if (split >= opponent_count) {
    for_each_group<5>(table.row_count(i), [&](int first_row, auto row_count) {
      auto payoffs = scratch.allocate(row_count);
      contract(first_row, row_count, 0, payoffs);
      for_each(row_count, [&](int r) { consume(first_row + r, payoffs[r]); });
    });
    return;
  }
  for_each_group<3>(table.row_count(i), [&](int first_row, auto row_count) {
    auto payoffs = scratch.allocate(row_count);
    fill(row_count, payoffs, T(0));
    for_each(outer_size, [&](int o) {
      auto sums = scratch.allocate(row_count);
      contract(first_row, row_count, o, sums);
      const T weight = pin_in_register(outer[o]);
      for_each(row_count, [&](int r) { payoffs[r] = fma(weight, sums[r], payoffs[r]); });
    });
    for_each(row_count, [&](int r) { consume(first_row + r, payoffs[r]); });
  });
}

}  // namespace ludyn::math
