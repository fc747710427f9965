// A game is harmonic with measure mu > 0 when, at every profile a,
// sum_i sum_b mu_ib (u_i(a) - u_i(b; a_-i)) = 0.
#pragma once

#include <optional>

#include "ludyn/game.hpp"

namespace ludyn {

/// A measure for which the game is harmonic, if one exists: the uniform measure if it is valid, and
/// otherwise the valid measure of total mass 1 that maximizes sum log mu.
std::optional<Profile> find_harmonic_measure(const Game& game);

/// Divides each player's weights by their sum. A harmonic measure gives a fully mixed equilibrium.
Profile normalize_measure(Profile measure);

/// Bounds on the minimum, over mu >= 0 with sum_i m_i s_i = 1, of the condition's maximum absolute
/// residual. m_i is player i's mass, and s_i is their maximum gain from a deviation.
struct HarmonicResidual {
  double low = 0;
  double high = 0;

  /// Whether the bounds coincide, which may be false only for a large game.
  bool is_exact() const { return high - low <= 1e-10; }
};

/// The maximum residual of a nearly harmonic game. It admits payoffs near 1 with three decimals.
inline constexpr double kNearHarmonicTolerance = 1e-3;

enum class HarmonicVerdict {
  uniform,      ///< Harmonic for the uniform measure.
  weighted,     ///< Harmonic, but only for other measures.
  nearly,       ///< Not harmonic, but the residual is at most kNearHarmonicTolerance.
  zero_weight,  ///< Not harmonic: the condition holds only if some weight is zero.
  no,
};

struct Harmonicity {
  HarmonicVerdict verdict = HarmonicVerdict::no;
  HarmonicResidual miss;
  /// The result of `find_harmonic_measure`.
  std::optional<Profile> measure;
  /// For a nearly harmonic game, weights whose residual is at most twice `miss.high`.
  std::optional<Profile> near_measure;
};

Harmonicity classify_harmonicity(const Game& game);

}  // namespace ludyn
