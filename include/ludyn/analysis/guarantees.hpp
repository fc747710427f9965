// The guarantees of FTRL+ in a harmonic game (Legacci, Mertikopoulos, Papadimitriou, Piliouras and
// Pradelski, 2024). If eta_i <= m_i K_i / (2 (N + 2) max_j m_j L_j), play converges to an
// equilibrium and Reg_i <= H_i / eta_i + (2 L_i / (N + 2)) sum_j H_j / (eta_j L_j).
//
// A regularizer is given by its Tsallis index q: 0 for log-barrier, 1 for entropy, 2 for Euclidean.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ludyn/analysis/harmonic.hpp"
#include "ludyn/game.hpp"

namespace ludyn {

/// `reason` is a clause that can follow "the theorem does not apply: ".
struct NotApplicable {
  std::string reason;
};

/// The theorem's constants for a game and its players' regularizers, in l1 norms.
struct Guarantee {
  Profile measure;
  std::vector<double> q;
  /// L_i, the Lipschitz modulus of the player's centered payoff vector.
  std::vector<double> lipschitz;
  /// K_i, the strong convexity of the player's regularizer.
  std::vector<double> convexity;
  /// Each player's maximum step size under the theorem.
  std::vector<double> eta;
};

/// Throws InputError unless `q` has one value in [0, 2] per player. `classification` must be
/// `classify_harmonicity(game)`.
std::variant<Guarantee, NotApplicable> compute_ftrl_plus_guarantee(const Game& game,
                                                                   const std::vector<double>& q);
std::variant<Guarantee, NotApplicable> compute_ftrl_plus_guarantee(
    const Game& game, const std::vector<double>& q, const Harmonicity& classification);

/// The regret bound for constant step sizes: Reg_i <= sum_j coefficients[i][j] H_j.
struct RegretForm {
  std::vector<std::vector<double>> coefficients;

  /// Each player's bound for H = `ranges`. It is infinite if an infinite H_j has a nonzero factor.
  std::vector<double> operator()(std::span<const double> ranges) const;
};

/// Returns NotApplicable for a step size above `guarantee.eta`, or for the log-barrier.
std::variant<RegretForm, NotApplicable> make_regret_form(const Guarantee& guarantee,
                                                         const std::vector<double>& eta);

/// H = max_p F(p, y), where F is the Fenchel coupling and the scores y map to `strategy`.
double compute_coupling_range(double q, std::span<const double> strategy);

/// Each player's regret bound from `start`. Also returns NotApplicable if some H_i is infinite.
std::variant<std::vector<double>, NotApplicable> compute_regret_bound(
    const Guarantee& guarantee, const std::vector<double>& eta, const Profile& start);

}  // namespace ludyn
