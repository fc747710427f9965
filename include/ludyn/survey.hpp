// Statistics of a population of games, as `analyze --games` reports them.
#pragma once

#include "ludyn/result.hpp"

namespace ludyn {

struct SurveyResult {
  Run run;
  Estimate has_pure_equilibrium;  ///< a fraction of the games
  Distribution pure_equilibria;   ///< the number per game
  Distribution potentialness;     ///< over the games in which some deviation is profitable
  Arrays arrays;                  ///< a row per game
};

/// Of the batch's settings, only the back end, the threads, the chunk and `keep_arrays` apply.
SurveyResult survey(const Games& games, const Batch& batch = {});

}  // namespace ludyn
