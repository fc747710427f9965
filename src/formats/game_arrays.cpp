// Conversions between games and in-memory arrays.
#include <fmt/ranges.h>

#include "formats/axes.hpp"
#include "formats/matrix.hpp"
#include "game/source.hpp"
#include "ludyn/games.hpp"
#include "support/require.hpp"

namespace ludyn {

Array make_payoff_array(const Game& game) {
  return {formats::get_payoff_axes(game.shape()), game.payoffs()};
}

Game make_game_from_array(Array payoffs, Names names, std::optional<MatrixKind> matrix) {
  const Shape shape = formats::get_game_or_matrix_shape(payoffs.shape, matrix);
  if (formats::is_matrix(payoffs.shape, matrix)) {
    return formats::make_matrix_game(shape, std::move(payoffs.values), std::move(names), matrix);
  }
  formats::reject_matrix_kind(matrix);
  return {shape, std::move(payoffs.values), std::move(names)};
}

Games select_game(Array payoffs, std::int64_t index, std::optional<MatrixKind> matrix) {
  if (!formats::is_stack(payoffs.shape))
    return {make_game_from_array(std::move(payoffs), {}, matrix), index};
  formats::reject_matrix_kind(matrix);
  // An index on a single game replays a population member, so a larger array must be a stack.
  require(payoffs.shape[0] != payoffs.shape.size() - 1 || payoffs.size() > kMaxPopulationPayoffs,
          "shape ({}) could be one game or a stack of {}; for a stack add --games 1, and "
          "save one game as .npz or .json",
          fmt::join(payoffs.shape, ", "), payoffs.shape[0]);
  return {extract_stacked_game(std::move(payoffs), index), index};
}

}  // namespace ludyn
