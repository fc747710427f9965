// A table with a row per profile: each player's action, then each player's payoff.
//
//   a1,a2,u1,u2
//   C,C,3,3
//   C,D,0,5
//   ...
//
// Two action columns with one payoff column list the entries of one matrix.
#pragma once

#include <optional>
#include <span>

#include "formats/csv_document.hpp"
#include "ludyn/games.hpp"

namespace ludyn::formats {

/// Returns nullopt if `csv` has another layout. Throws InputError if it has this layout with a
/// missing or repeated profile, or if it can also be a matrix and `matrix` is not set.
std::optional<Game> read_profile_table(const CsvDocument& csv, std::optional<MatrixKind> matrix);

/// Whether `name` is like u1, u_Ann, "Payoff 2", utility, reward or value.
bool is_payoff_column_name(std::string_view name);

/// Whether the column names a quantity that players minimize.
bool is_cost_column_name(std::string_view name);

/// The player's name in an action column's name: "Ann" for "Ann", and empty for a1 or action_1.
std::string get_player_name(std::string_view action_column_name);

/// Whether the payoff columns' names suggest one quantity for each player, as score_a,score_b does
/// and win_rate,games does not.
bool are_player_payoffs(std::span<const std::string_view> action_names,
                        std::span<const std::string_view> payoff_names);

/// Returns the indices of `names` by player number if all have one, as in u2,u1; else 0, 1, ...
std::vector<std::size_t> order_by_player_number(std::span<const std::string_view> names);

/// For each action column, the index of the same player's payoff column. Columns are matched by the
/// name or number that they share, and otherwise by position.
std::vector<std::size_t> match_payoff_columns(std::span<const std::string_view> action_names,
                                              std::span<const std::string_view> payoff_names);

}  // namespace ludyn::formats
