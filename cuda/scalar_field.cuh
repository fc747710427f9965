// A thread group's payoff field by scalar multiply-adds. Each thread computes its own rows, and
// reads the other threads' probabilities from shared memory.
#pragma once

#include "ludyn/math/game/field.hpp"
#include "thread_group.cuh"

namespace ludyn::cuda {

/// A compile-time count that is too large to unroll fully.
template <int N>
struct PartiallyUnrolled {
  LUDYN_FN constexpr operator int() const { return N; }

  template <class Body>
  LUDYN_FN friend void for_each(PartiallyUnrolled, const Body& body) {
#pragma unroll 8
    for (int k = 0; k < N; ++k) body(k);
  }
};

template <int N>
LUDYN_FN constexpr auto make_count() {
  if constexpr (N <= 16) {
    return math::Fixed<N>{};
  } else {
    return PartiallyUnrolled<N>{};
  }
}

/// It is also the table and the shape of math::compute_payoff_field, for one thread's rows.
/// `action_offset` indexes the group's shared-memory vector.
template <class Real, int GroupSize, int... Actions>
class ScalarField {
  static constexpr int kPlayerCount = sizeof...(Actions);

  /// Evaluates a function of the layout at compile time.
  template <class Result, class... Arguments>
  LUDYN_FN static constexpr Result query_layout(Result (ScalarLayout::*function)(Arguments...)
                                                    const,
                                                Arguments... arguments) {
    const int actions[] = {Actions...};
    const ScalarLayout layout{actions, kPlayerCount, GroupSize, kWordBytes / sizeof(Real)};
    return (layout.*function)(arguments...);
  }
  LUDYN_FN static constexpr int count_joint_actions(int i, bool is_inner) {
    const int actions[] = {Actions...};
    return math::count_joint_actions(actions, kPlayerCount, i, is_inner);
  }

  // clang-format off
  template <int I> static constexpr int kRowCount = query_layout(&ScalarLayout::local_row_count, I);
  template <int I> static constexpr int kLoadWidth = query_layout(&ScalarLayout::load_width, I);
  template <int I> static constexpr int kColumnLength = query_layout(&ScalarLayout::column_length, I);
  template <int I> static constexpr int kSharedOffset = query_layout(&ScalarLayout::shared_offset, I);
  template <int I> static constexpr math::Index kTableOffset = query_layout(&ScalarLayout::table_offset, I);
  // clang-format on
  static constexpr int kSharedStride = query_layout(&ScalarLayout::shared_stride);

 public:
  /// Adjacent lanes have the same rank in different groups, so they load the same payoffs.
  using ThreadGroup = WarpGroup<GroupSize, kWarpLanes / GroupSize, 1>;
  using GameShape = math::FixedShape<Actions...>;
  using LocalShape = math::FixedShape<(Actions - 1 + GroupSize - 1) / GroupSize + 1 ...>;
  using Element = Real;
  static constexpr math::Index kElementCount = kTableOffset<kPlayerCount>;

  /// Returns element `index` of the arranged tables, given payoff(player, row, column).
  template <class Payoff>
  LUDYN_FN static Element arrange_element(math::Index index, const Payoff& payoff) {
    Real value = 0;
    math::for_each(math::Fixed<kPlayerCount>{}, [&]<int I>(math::Fixed<I>) {
      if constexpr (kRowCount<I> > 0) {
        if (index < kTableOffset<I> || index >= kTableOffset<I + 1>) return;
        const int position = (index - kTableOffset<I>) % kColumnLength<I>;
        const int load = position / kLoadWidth<I>;
        const int row = load / GroupSize * kLoadWidth<I> + position % kLoadWidth<I>;
        if (row < kRowCount<I>) {
          value = payoff(I, load % GroupSize * kRowCount<I> + row,
                         (index - kTableOffset<I>) / kColumnLength<I>);
        }
      }
    });
    return value;
  }

  /// `buffer` is the tile's shared memory.
  LUDYN_FN ScalarField(const Element* tables, void* buffer) : tables_(tables), buffer_(buffer) {}

  /// Calls consume(row, payoff) for this thread's rows of player I, at the strategies `x`.
  template <class T, class Model, int I, class Strategies, class Consumer>
  LUDYN_FN void multiply(const Model& model, math::Fixed<I> i, const Strategies& x,
                         const Consumer& consume) const {
    T* const strategies = static_cast<T*>(__builtin_assume_aligned(buffer_, kWordBytes)) +
                          ThreadGroup::row_index() * kSharedStride;
    __syncwarp();  // wait for the previous readers
    math::for_each(player_count(), [&](auto j) {
      if (j == I) return;
      model.for_each_action(j, [&](int k) {
        if (model.is_action(j, k)) strategies[action_offset(j) + model.get_action(j, k)] = x[k];
      });
    });
    __syncwarp();
    T factors[count_joint_actions(I, true) + count_joint_actions(I, false)];
    math::compute_payoff_field<T>(*this, i, strategies, consume, math::Arena<T, T*>(factors));
  }

  LUDYN_FN const ScalarField& shape() const { return *this; }
  LUDYN_FN math::Fixed<kPlayerCount> player_count() const { return {}; }
  // clang-format off
  template <int I> LUDYN_FN auto action_count(math::Fixed<I> i) const { return make_count<decltype(GameShape({}).action_count(i)){}>(); }
  template <int I> LUDYN_FN auto inner_size(math::Fixed<I>) const { return make_count<count_joint_actions(I, true)>(); }
  template <int I> LUDYN_FN int outer_size(math::Fixed<I>) const { return math::Fixed<count_joint_actions(I, false)>{}; }
  template <int I> LUDYN_FN int action_offset(math::Fixed<I>) const { return kSharedOffset<I>; }
  template <int I> LUDYN_FN auto row_count(math::Fixed<I>) const { return math::Fixed<kRowCount<I>>{}; }
  // clang-format on

  template <int I>
  LUDYN_FN Real payoff(math::Fixed<I>, int row, math::Index column) const {
    constexpr int kWidth = kLoadWidth<I>;
    struct alignas(kWidth * sizeof(Real)) Load {
      Real rows[kWidth];
    };
    const Load* local =
        reinterpret_cast<const Load*>(tables_ + kTableOffset<I>) + ThreadGroup::thread_rank();
    const Load load =
        local[static_cast<int>(column) * (kColumnLength<I> / kWidth) + row / kWidth * GroupSize];
    return load.rows[row % kWidth];
  }

 private:
  const Element* tables_;
  void* buffer_;
};

}  // namespace ludyn::cuda
