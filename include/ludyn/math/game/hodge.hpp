// The Hodge decomposition of a game for a measure mu, in O(players x profiles).
//
// P_i subtracts the mu_i-weighted mean along axis i, and m_i is the mass of mu_i. With phi solving
// (sum_i m_i P_i) phi = sum_i m_i P_i u_i, the potential part is P_i phi and the harmonic part is
// P_i (u_i - phi). The P_i are commuting projections, so one change of basis per axis makes the
// equation diagonal.
#pragma once

#include "ludyn/math/core/number.hpp"

namespace ludyn::math {

/// One player's axis in a C-order tensor with one value per profile.
struct Axis {
  int action_count;
  Index stride;
  Index profile_count;
};

/// The shape of such a tensor. `actions` points to the caller's array of action counts.
struct Grid {
  int player_count;
  const int* actions;

  LUDYN_FN Index profile_count() const { return count_profiles_from(0); }
  LUDYN_FN Axis axis(int player) const {
    return {actions[player], count_profiles_from(player + 1), profile_count()};
  }
  /// The index of the player's first action in a vector over all players' actions.
  LUDYN_FN int offset(int player) const {
    int sum = 0;
    for (int i = 0; i < player; ++i) sum += actions[i];
    return sum;
  }
  LUDYN_FN Index count_profiles_from(int player) const {
    Index product = 1;
    for (int i = player; i < player_count; ++i) product *= actions[i];
    return product;
  }
};

/// Calls visit(first) for each line first, first + stride, ... of profiles along `axis`.
template <class Visit>
LUDYN_FN void for_each_line(Axis axis, Visit visit) {
  for (Index block = 0; block < axis.profile_count; block += axis.action_count * axis.stride) {
    for (Index first = block; first < block + axis.stride; ++first) visit(first);
  }
}

/// An axis with its player's weights. `measure` is the concatenation of all players' weights.
template <class T, class Weights = const T*>
struct WeightedAxis : Axis {
  Weights weights;
  T mass{0};

  LUDYN_FN WeightedAxis(Grid grid, Weights measure, int player)
      : Axis(grid.axis(player)), weights(measure + grid.offset(player)) {
    for (int a = 0; a < action_count; ++a) mass = mass + weights[a];
  }

  /// sum_{a > 0} mu_a (line[a] - base) / m. With base = line[0], a large offset cancels exactly.
  template <class Vector>
  LUDYN_FN T compute_mean_offset(Vector line, const T& base) const {
    T sum(0);
    for (int a = 1; a < action_count; ++a) sum = sum + weights[a] * (line[a * stride] - base);
    return sum / mass;
  }

  /// Calls visit(profile, (P_i table)[profile]), which may overwrite that entry.
  template <class Vector, class Visit>
  LUDYN_FN void for_each_centered(Vector table, const Visit& visit) const {
    for_each_line(*this, [&](Index first) {
      const T base = table[first];
      const T mean = compute_mean_offset(table + first, base);
      for (int a = 0; a < action_count; ++a) {
        visit(first + a * stride, (table[first + a * stride] - base) - mean);
      }
    });
  }
};

/// Applies P_i in place.
template <class T, class Weights, class Vector>
LUDYN_OUT_OF_LINE void subtract_mean(const WeightedAxis<T, Weights>& axis, Vector table) {
  axis.for_each_centered(table, [&](Index k, const T& centered) { table[k] = centered; });
}

/// Replaces each line f by (mean, f_1 - f_0, f_2 - f_0, ...). In this basis P_i zeroes the first
/// entry, and the inverse transform divides by no individual weight, however small.
template <class T, class Weights, class Vector>
LUDYN_FN void transform_to_eigenbasis(const WeightedAxis<T, Weights>& axis, Vector table) {
  for_each_line(axis, [&](Index first) {
    const Vector line = table + first;
    const T base = line[0];
    line[0] = base + axis.compute_mean_offset(line, base);
    for (int a = 1; a < axis.action_count; ++a)
      line[a * axis.stride] = line[a * axis.stride] - base;
  });
}

template <class T, class Weights, class Vector>
LUDYN_FN void transform_from_eigenbasis(const WeightedAxis<T, Weights>& axis, Vector table) {
  for_each_line(axis, [&](Index first) {
    const Vector line = table + first;
    line[0] = line[0] - axis.compute_mean_offset(line, T(0));
    for (int a = 1; a < axis.action_count; ++a)
      line[a * axis.stride] = line[a * axis.stride] + line[0];
  });
}

/// The eigenvalues of sum_i m_i P_i: for each coefficient, the mass of its non-mean axes.
template <class T, class Weights, class Vector>
LUDYN_FN void fill_eigenvalues(Grid grid, Weights measure, Vector eigenvalues) {
  eigenvalues[0] = T(0);
  for (int i = grid.player_count - 1; i >= 0; --i) {
    const WeightedAxis<T, Weights> axis(grid, measure, i);
    for (int a = 1; a < axis.action_count; ++a) {
      for (Index k = 0; k < axis.stride; ++k) {
        eigenvalues[a * axis.stride + k] = eigenvalues[k] + axis.mass;
      }
    }
  }
}

/// Solves (sum_i m_i P_i) phi = f in place, for the phi of mean zero.
template <class T, class Weights, class Vector>
LUDYN_FN void solve_poisson(Grid grid, Weights measure, Vector table, Vector scratch) {
  using Weighted = WeightedAxis<T, Weights>;
  const Index profile_count = grid.profile_count();
  for (int i = 0; i < grid.player_count; ++i)
    transform_to_eigenbasis(Weighted(grid, measure, i), table);
  fill_eigenvalues<T>(grid, measure, scratch);
  table[0] = T(0);
  for (Index k = 1; k < profile_count; ++k) table[k] = table[k] / scratch[k];
  for (int i = 0; i < grid.player_count; ++i)
    transform_from_eigenbasis(Weighted(grid, measure, i), table);
}

/// Replaces `payoffs` by their harmonic part, and writes the potential part's potential function to
/// `phi`. `phi` and `scratch` each hold one value per profile.
template <class T, class Weights, class Vector>
LUDYN_FN void split_harmonic(Grid grid, Weights measure, Vector payoffs, Vector phi,
                             Vector scratch) {
  const Index profile_count = grid.profile_count();
  for (Index k = 0; k < profile_count; ++k) phi[k] = T(0);
  for (int i = 0; i < grid.player_count; ++i) {
    const WeightedAxis<T, Weights> axis(grid, measure, i);
    const Vector player_payoffs = payoffs + i * profile_count;
    subtract_mean(axis, player_payoffs);
    for (Index k = 0; k < profile_count; ++k) phi[k] = phi[k] + axis.mass * player_payoffs[k];
  }
  solve_poisson<T>(grid, measure, phi, scratch);
  for (int i = 0; i < grid.player_count; ++i) {
    const Vector player_payoffs = payoffs + i * profile_count;
    for (Index k = 0; k < profile_count; ++k) player_payoffs[k] = player_payoffs[k] - phi[k];
    subtract_mean(WeightedAxis<T, Weights>(grid, measure, i), player_payoffs);
  }
}

/// One value for each part of the decomposition.
template <class T>
struct PerPart {
  T potential, harmonic;
};

/// The norms of the outputs of `split_harmonic`, up to a common factor. It requires the uniform
/// measure, which `ones` holds.
template <class T, class Vector>
LUDYN_FN PerPart<T> compute_uniform_norms(Grid grid, Vector ones, Vector harmonic, Vector phi) {
  PerPart<T> squares{T(0), T(0)};
  for (int i = 0; i < grid.player_count; ++i) {
    const WeightedAxis<T, Vector> axis(grid, ones, i);
    const auto sum_weighted_squares = [&](Vector table) {
      T sum(0);
      axis.for_each_centered(table,
                             [&](Index, const T& centered) { sum = sum + square(centered); });
      return axis.mass * sum;
    };
    squares.potential = squares.potential + sum_weighted_squares(phi);
    squares.harmonic = squares.harmonic + sum_weighted_squares(harmonic + i * axis.profile_count);
  }
  return {sqrt(squares.potential), sqrt(squares.harmonic)};
}

}  // namespace ludyn::math
