#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "analysis/minimax.hpp"
#include "analysis/payoff_tables.hpp"
#include "ludyn/analysis/responses.hpp"

namespace ludyn {
namespace {

using namespace detail;

// Limits on the search, per player.
constexpr Index kMaxComparisonCount = 300'000'000;
constexpr std::size_t kMaxMixtureSize = 64;
constexpr std::size_t kMaxMixtureOperations = std::size_t{1} << 27;

/// One player's payoff matrix: a row per own action, and a column per opponent profile.
struct PayoffRows {
  std::size_t column_count;
  std::vector<double> payoffs;
  /// An action that is a best response to some opponent profile cannot be strictly dominated.
  std::vector<bool> is_best_response;

  PayoffRows(const Game& game, int player)
      : column_count(game.profiles() / game.actions(player)),
        payoffs(game.profiles()),
        is_best_response(game.actions(player)) {
    const math::Axis axis = make_axis(game, player);
    const std::span<const double> table = game.payoffs(player);
    std::size_t column = 0;
    for_each_line(axis, [&](Index first) {
      const double best = LineRange(table, axis, first).max;
      for (int a = 0; a < axis.action_count; ++a) {
        payoffs[a * column_count + column] = table[first + a * axis.stride];
        if (table[first + a * axis.stride] == best) is_best_response[a] = true;
      }
      ++column;
    });
  }

  double operator()(int action, std::size_t column) const {
    return payoffs[action * column_count + column];
  }
};

/// The first of `candidates` whose payoff exceeds that of `action` in every column.
std::optional<int> find_dominator(const PayoffRows& rows, int action,
                                  const std::vector<int>& candidates, Index& comparison_count) {
  for (const int candidate : candidates) {
    std::size_t column = 0;
    while (column < rows.column_count && rows(candidate, column) > rows(action, column)) ++column;
    if (column == rows.column_count) return candidate;
    comparison_count += column + 1;
  }
  return std::nullopt;
}

/// Records the actions that a pure action dominates, and returns the others. Dominance is
/// transitive, so in decreasing order of column 0 only earlier undominated actions need testing.
std::vector<int> test_pure_dominance(const PayoffRows& rows, int player, Dominance& dominance) {
  std::vector<int> order(rows.is_best_response.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int action) { return rows(action, 0); });
  std::vector<int> undominated;
  Index comparison_count = 0;
  for (const int action : order) {
    std::optional<int> dominator;
    if (!rows.is_best_response[action]) {
      if (comparison_count > kMaxComparisonCount) {
        dominance.tested_pure = false;
      } else {
        dominator = find_dominator(rows, action, undominated, comparison_count);
      }
    }
    if (dominator) {
      dominance.actions.push_back({player, action, dominator});
    } else {
      undominated.push_back(action);
    }
  }
  return undominated;
}

/// Whether min over mixtures w of max over columns of u(action) - u(w) is negative.
bool is_dominated_by_mixture(const PayoffRows& rows, int action, std::vector<int> candidates,
                             GainScale scale) {
  std::erase(candidates, action);
  const auto compute_margin = [&](std::size_t column, int candidate) {
    return (rows(action, column) - rows(candidate, column)) / scale.max_gain;
  };
  const auto compute_row = [&](std::size_t column) {
    return std::vector(std::from_range,
                       candidates | std::views::transform(std::bind_front(compute_margin, column)));
  };
  const auto multiply = [&](std::span<const double> mixture) {
    std::vector<double> margins(rows.column_count);
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      for (std::size_t column = 0; column < margins.size(); ++column)
        margins[column] += mixture[k] * compute_margin(column, candidates[k]);
    }
    return margins;
  };
  // Only the sign of the value matters, so a relative gap of 0.1 suffices.
  return solve_minimax({candidates.size(), compute_row, multiply}, 0.1).high <
         -std::max(kGainTolerance, scale.relative_error);
}

void test_mixed_dominance(const Game& game, const PayoffRows& rows, int player,
                          const std::vector<int>& undominated, Dominance& dominance) {
  std::vector<int> undecided = undominated;
  std::erase_if(undecided, [&](int action) { return rows.is_best_response[action]; });
  if (undecided.empty()) return;
  if (undominated.size() > kMaxMixtureSize ||
      undecided.size() * undominated.size() * rows.column_count > kMaxMixtureOperations) {
    dominance.tested_mixed = false;
    return;
  }
  const GainScale scale = compute_gain_scale(game, player);
  for (const int action : undecided) {
    if (is_dominated_by_mixture(rows, action, undominated, scale))
      dominance.actions.push_back({player, action, std::nullopt});
  }
}

}  // namespace

Dominance find_dominated_actions(const Game& game) {
  check_payoff_range(game);
  Dominance dominance;
  for (int i = 0; i < game.players(); ++i) {
    const PayoffRows rows(game, i);
    test_mixed_dominance(game, rows, i, test_pure_dominance(rows, i, dominance), dominance);
  }
  std::ranges::sort(dominance.actions, {}, [](const DominatedAction& dominated) {
    return std::pair(dominated.player, dominated.action);
  });
  return dominance;
}

}  // namespace ludyn
