// The column indices of a trajectory's state and of its row in the result table. Each observer's
// columns are declared beside it, and are inherited here.
#pragma once

#include "ludyn/math/observers/convergence_fields.hpp"
#include "ludyn/math/observers/regret_fields.hpp"
#include "ludyn/math/observers/returns_fields.hpp"
#include "ludyn/math/observers/section_fields.hpp"
#include "ludyn/math/observers/tangents_fields.hpp"
#include "ludyn/math/observers/volume_fields.hpp"

namespace ludyn::math {

/// The state is f64 in every precision. Every member is an int: see `make_thread_layout` in cuda/.
struct StateLayout : RegretStateLayout,
                     ReturnStateLayout,
                     ConvergenceStateLayout,
                     SectionStateLayout,
                     TangentStateLayout,
                     VolumeStateLayout {
  // One column per action. Such columns precede all others, including inherited ones.
  int scores = kAbsent;            ///< relative to the player's maximum
  int memory = kAbsent;            ///< v(x_{t-1/2}), as observed
  int final_strategies = kAbsent;  ///< valid once `finished`
  int tie_root = kAbsent;          ///< the first action whose score must equal this one's
  int written = kAbsent;           ///< see WrittenParams; it may contain `scores`

  int excluded_action_count = kAbsent;          ///< the number of initial scores of -infinity
  int finished = kAbsent;                       ///< 1 once the trajectory need not advance further
  int parameters = kAbsent, payoffs = kAbsent;  ///< the per-lane coefficients
  int trajectory_id = kAbsent;                  ///< the game index and the trajectory index
  int last_actions = kAbsent;  ///< per player, sampled for the update; then for the extrapolation
  int signal_squares =
      kAbsent;           ///< per player, the adaptive step's squared divisor; then its floor
  int energy = kAbsent;  ///< at the start

  int action_vector_count = 0;  ///< the number of fields with one column per action
  int width = 0;
};

/// The result columns that `initialize_state` reads (`given...`) and writes.
struct InitialColumns : RegretInitialColumns {
  int given = kAbsent;  ///< strategies or scores, depending on KernelParams::source
  int given_memory = kAbsent, given_signal = kAbsent, given_tie = kAbsent;
  int given_state = kAbsent, given_observed = kAbsent;  ///< see OutputColumns
  int start = kAbsent;
  // These require kPerLanePayoffs.
  int potentialness = kAbsent, pure_equilibria = kAbsent, has_pure_equilibrium = kAbsent;
};

/// The result columns that one call of `measure_state` writes.
struct OutputColumns : RegretOutputColumns,
                       ReturnOutputColumns,
                       ConvergenceOutputColumns,
                       SectionOutputColumns,
                       TangentOutputColumns,
                       VolumeOutputColumns {
  double elapsed = 0;  ///< steps or time, including prior runs
  int strategies = kAbsent, scores = kAbsent, memory = kAbsent;
  int nash_gap = kAbsent, energy = kAbsent, energy_drift = kAbsent;
  int finite = kAbsent;   ///< 0 if the state has overflowed
  int actions = kAbsent;  ///< see StateLayout::last_actions
  int signal = kAbsent;   ///< per player: the adaptive step's divisor
  int step_size = kAbsent;
  int undecided = kAbsent;  ///< 1 if the run supports no verdict on convergence or on chaos

  // The outputs of written rules. Scalars fill all of a player's entries, and absent values are 0.
  int rule_state = kAbsent;  ///< [state][action]; a shift-free state has a maximum of 0
  int branches = kAbsent;    ///< [branch][action], from the last step; see language::find_branches
  int observed = kAbsent;    ///< [name][player]: time averages, or NaN if the player has none
  int failed_at = kAbsent;   ///< the step or time at which the strategy became invalid, or NaN
};

/// Returns a measurement after `elapsed` steps or time, with every column absent.
LUDYN_FN OutputColumns make_output_columns(double elapsed) {
  OutputColumns columns;
  columns.elapsed = elapsed;
  return columns;
}

}  // namespace ludyn::math
