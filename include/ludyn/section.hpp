#pragma once

#include "ludyn/result.hpp"

namespace ludyn {

/// A Poincare section: the upward crossings of <plane, x> = `level`.
struct SectionOptions {
  Learning learning{};
  Start start = RandomStart::flat;
  Batch batch{};
  Profile plane{};
  double level = 0;
  std::int64_t crossings = 1000;  ///< a trajectory stops after this many
};

struct SectionResult {
  Run run;
  Profile plane;
  double level = 0;
  std::int64_t most_crossings = 0;
  Distribution crossings;
  /// Always has `points` and `times`, which are NaN beyond each trajectory's last crossing.
  Arrays arrays;
};

SectionResult section(const Games& games, const SectionOptions& options);

}  // namespace ludyn
