#include "formats/axes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "ludyn/error.hpp"
#include "support/require.hpp"

namespace ludyn::formats {

Axes get_payoff_axes(const Shape& shape) {
  Axes axes = {shape.size()};
  axes.append_range(shape);
  return axes;
}

bool is_stack(const Axes& axes) { return axes.size() > 2 && axes[1] == axes.size() - 2; }

Shape get_game_shape(const Axes& axes) {
  require(axes.size() <= kMaxPlayers + 2,
          "the payoffs have {} axes, but the limit is {} players with one axis each; use "
          "fewer players",
          axes.size(), kMaxPlayers);
  if (axes.size() < 2 || axes.front() != axes.size() - 1) {
    const bool is_player_axis_last = axes.size() > 2 && axes.back() == axes.size() - 1;
    throw InputError(fmt::format(
        "the payoffs have shape ({}), but N players require (N, actions of 1, ..., actions of N); "
        "{}",
        fmt::join(axes, ", "),
        is_player_axis_last && is_stack(axes)
            ? "for a stack of games give --games all, or if the last axis is the player, use "
              "numpy.moveaxis(u, -1, 0)"
        : is_stack(axes)      ? "for a stack of games, give --games all"
        : is_player_axis_last ? "if the last axis is the player, use numpy.moveaxis(u, -1, 0)"
                              : "give two players' matrices as [A, B], or [A, -A] if zero-sum"));
  }
  Shape shape;
  for (const std::size_t action_count : std::span(axes).subspan(1)) {
    shape.push_back(std::min<std::size_t>(action_count, std::numeric_limits<int>::max()));
  }
  count_profiles(shape);
  return shape;
}

bool is_matrix(const Axes& axes, std::optional<MatrixKind> matrix) {
  return axes.size() == 2 && (matrix || axes[0] != 1);
}

Shape get_game_or_matrix_shape(const Axes& axes, std::optional<MatrixKind> matrix) {
  if (!is_matrix(axes, matrix)) return get_game_shape(axes);
  // A non-square array could also be one flattened payoff vector per player.
  require(matrix || axes[0] == axes[1],
          "the payoffs have shape ({}), which is one matrix A; give --matrix zero-sum for the game "
          "[A, -A] (in Python, matrix=\"zero-sum\"), or give both players' matrices as [A, B]",
          fmt::join(axes, ", "));
  return get_game_shape({2, axes[0], axes[1]});
}

std::vector<double> to_c_order(std::span<const double> values, Axes axes) {
  // Axes of length 1 do not affect the order, and each would add an iteration per element.
  std::erase(axes, 1);
  Axes strides(axes.size(), 1);
  for (std::size_t k = 1; k < axes.size(); ++k) strides[k] = strides[k - 1] * axes[k - 1];

  std::vector<double> reordered;
  reordered.reserve(values.size());
  Axes index(axes.size());
  std::size_t source_offset = 0;
  while (reordered.size() < values.size()) {
    reordered.push_back(values[source_offset]);
    for (std::size_t k = axes.size(); k-- > 0;) {
      source_offset += strides[k];
      if (++index[k] < axes[k]) break;
      source_offset -= strides[k] * axes[k];
      index[k] = 0;
    }
  }
  return reordered;
}

}  // namespace ludyn::formats
