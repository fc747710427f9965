// A thread group's payoff field on tensor cores, for two players. A tile of 8 trajectories in one
// game makes it a matrix product. Within a warp, probabilities go from registers to the tensor
// cores; between warps, they pass through shared memory. The payoffs are read through the L1 cache.
#pragma once

#include "tensor_tile.cuh"
#include "thread_group.cuh"

namespace ludyn::cuda {

/// A player's table is [warp][source warp][row tile][column tile].
template <class Real, int WarpCount, int FirstActions, int SecondActions>
class TensorField {
  using Tile = TensorTile<Real>;

  // clang-format off
  template <int I> static constexpr int kActionCount = I == 0 ? FirstActions : SecondActions;
  template <int I> static constexpr int kRowCount = count_tensor_rows(kActionCount<I>, WarpCount);
  template <int I> static constexpr int kTileCount = kRowCount<I> / 4;  // per warp
  // clang-format on
  static constexpr int kTileLength = Tile::kWordCount * kWarpLanes;
  static constexpr int kSegmentLength = kTileCount<0> * kTileCount<1> * kTileLength;
  static constexpr int kTableLength = WarpCount * WarpCount * kSegmentLength;

 public:
  using ThreadGroup = WarpGroup<kQuadLanes, 1, WarpCount>;
  using GameShape = math::FixedShape<FirstActions, SecondActions>;
  using LocalShape = math::FixedShape<kRowCount<0> + 1, kRowCount<1> + 1>;
  using Element = typename Tile::Word;
  static constexpr math::Index kElementCount = 2 * kTableLength;

  /// Returns element `index` of the arranged tables, given payoff(player, row, column).
  template <class Payoff>
  LUDYN_FN static Element arrange_element(int index, const Payoff& payoff) {
    const int i = index / kTableLength;
    const int row_count = i == 0 ? kRowCount<0> : kRowCount<1>;
    const int column_count = i == 0 ? kRowCount<1> : kRowCount<0>;
    const int pivot = (i == 0 ? SecondActions : FirstActions) - 1;
    const int segment = index % kTableLength / kSegmentLength;
    const int tile = index % kSegmentLength / kTileLength;
    const auto get_action = [](int warp, int local_count, int local_tile, int k) {
      return (warp * kQuadLanes + k / 4) * local_count + 4 * local_tile + k % 4;
    };
    return Tile::arrange_word(
        index % kTileLength / kWarpLanes, index % kWarpLanes, [&](int row, int column) -> Real {
          row = get_action(segment / WarpCount, row_count, tile / (column_count / 4), row);
          column = get_action(segment % WarpCount, column_count, tile % (column_count / 4), column);
          if (column == ThreadGroup::kSize * column_count - 1) return payoff(i, row, pivot);
          return column < pivot ? payoff(i, row, column) : 0;
        });
  }

  /// `buffer` is the tile's shared memory.
  LUDYN_FN TensorField(const Element* tables, void* buffer)
      : tables_(tables + ThreadGroup::warp_rank() * WarpCount * kSegmentLength +
                ThreadGroup::lane()),
        buffer_(static_cast<Element*>(buffer) + ThreadGroup::lane()) {}

  /// Calls consume(row, payoff) for this thread's rows of player I, at the strategies `x`.
  template <class T, class Model, int I, class Strategies, class Consumer>
  LUDYN_FN void multiply(const Model& model, math::Fixed<I>, const Strategies& x,
                         const Consumer& consume) const {
    const int first = model.shape().action_offset(math::Fixed<1 - I>{});
    T payoffs[kRowCount<I>];
    if constexpr (math::kIsDual<T>) {
      math::for_each(math::Fixed<1 + math::kDualDirections>{}, [&](int c) {
        multiply_vector<I>(
            c > 0, [&](int k) { return math::get_component(x[first + k], c); },
            [&](int row) -> Real& { return math::get_component(payoffs[row], c); });
      });
    } else {
      multiply_vector<I>(
          false, [&](int k) { return x[first + k]; }, [&](int row) -> T& { return payoffs[row]; });
    }
    math::for_each(math::Fixed<kRowCount<I>>{}, [&](int row) { consume(row, payoffs[row]); });
  }

 private:
  /// Sets output(row) from the opponent's input(k), which are probabilities unless `is_tangent`.
  template <int I, class Input, class Output>
  LUDYN_FN void multiply_vector(bool is_tangent, const Input& input, const Output& output) const {
    constexpr int kColumnCount = kRowCount<1 - I>;
    constexpr int kOperandLength = kTileCount<1 - I> * Tile::kOperandWordCount;
    Real values[kColumnCount];
    math::for_each(math::Fixed<kColumnCount>{}, [&](int k) { values[k] = input(k); });
    // In the last thread the last row is padding, and in the others the pivot is.
    values[kColumnCount - 1] += input(kColumnCount);

    Real unit = 1;
    if constexpr (sizeof(Real) == sizeof(float)) {
      Real magnitude = 0;
      for (const Real value : values) magnitude = math::max(magnitude, math::abs(value));
      if (is_tangent) unit = Tile::select_unit(ThreadGroup::max(magnitude));
    }
    Element operands[kOperandLength];
    math::for_each(math::Fixed<kTileCount<1 - I>>{}, [&](int tile) {
      Tile::make_operand(values + 4 * tile, unit, operands + tile * Tile::kOperandWordCount);
    });
    const auto get_shared = [&](int warp, int k) -> Element& {
      return buffer_[(warp * kOperandLength + k) * kWarpLanes];
    };
    if constexpr (WarpCount > 1) {
      __syncthreads();  // wait for the previous readers
      for (int k = 0; k < kOperandLength; ++k)
        get_shared(ThreadGroup::warp_rank(), k) = operands[k];
      __syncthreads();
    }

    Real sums[kRowCount<I>] = {};
    LUDYN_NO_UNROLL
    for (int source = 0; source < WarpCount; ++source) {
      for (int k = 0; WarpCount > 1 && k < kOperandLength; ++k) operands[k] = get_shared(source, k);
      const Element* segment = tables_ + I * kTableLength + source * kSegmentLength;
      math::for_each(math::Fixed<kTileCount<I>>{}, [&](int tile) {
        Tile::template accumulate<kTileCount<1 - I>>(
            segment + tile * kTileCount<1 - I> * kTileLength, operands, unit, sums + 4 * tile);
      });
    }
    math::for_each(math::Fixed<kTileCount<I>>{},
                   [&](int tile) { Tile::convert_sums(sums + 4 * tile); });
    math::for_each(math::Fixed<kRowCount<I>>{}, [&](int row) { output(row) = sums[row]; });
  }

  const Element* tables_;
  Element* buffer_;
};

}  // namespace ludyn::cuda
