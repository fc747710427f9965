#pragma once

#include "ludyn/result.hpp"

namespace ludyn {

struct LyapunovOptions {
  Learning learning{};
  Start start = RandomStart::flat;
  Batch batch{};
  std::optional<std::int64_t> exponents{};  ///< how many of the largest; default: all
  double transient = 0;                     ///< initial time or steps to discard
  /// A trajectory is chaotic if its largest exponent exceeds this. The default corresponds to
  /// growth by S^4 over a run of S time scales; a regular orbit's tangents grow by S.
  std::optional<double> threshold{};
};

/// The batch's mean finite-time exponents at `time`.
struct FiniteTimeExponents {
  double time = 0;
  std::vector<double> exponents;
};

/// The exponents are those of score differences, per unit of time or per step, in descending order.
struct LyapunovResult {
  Run run;
  double transient = 0;
  std::vector<Distribution> exponents;
  /// The additional exponents of FTRL+ with lambda < 1; minus infinity if too negative to resolve.
  std::vector<Distribution> memory_exponents;
  Distribution sum;
  Distribution change;  ///< the maximum change of an exponent over the second half of the run
  double threshold = 0;
  Estimate chaotic;  ///< its interval includes the undecided trajectories
  std::vector<FiniteTimeExponents> path;
  Arrays arrays;

  Estimate undecided, regular;
  /// In symmetric play, `exponents` are those within the diagonal, and these are the rest.
  std::vector<Distribution> transverse_exponents;
};

LyapunovResult lyapunov(const Games& games, const LyapunovOptions& options);

}  // namespace ludyn
