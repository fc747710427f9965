// The shapes and memory orders of payoff arrays. The last index varies fastest in C order, and the
// first in Fortran order.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "ludyn/games.hpp"

namespace ludyn::formats {

using Axes = std::vector<std::size_t>;

/// Returns the axis lengths of u[player, a_1, ..., a_N].
Axes get_payoff_axes(const Shape& shape);

/// The inverse of get_payoff_axes. Throws InputError if `axes` do not describe a valid game.
Shape get_game_shape(const Axes& axes);

/// Whether `axes` describe one matrix A[row, column]. If `matrix` is not set, (1, n) is a
/// one-player game instead.
bool is_matrix(const Axes& axes, std::optional<MatrixKind> matrix);

/// Like get_game_shape, but also accepts one matrix.
Shape get_game_or_matrix_shape(const Axes& axes, std::optional<MatrixKind> matrix);

/// Reorders `values` from Fortran order. With reversed `axes`, it converts in the other direction.
std::vector<double> to_c_order(std::span<const double> values, Axes axes);

/// Whether these could be the axes of payoffs[game, player, a_1, ...].
bool is_stack(const Axes& axes);

}  // namespace ludyn::formats
