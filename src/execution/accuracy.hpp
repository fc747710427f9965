#pragma once

#include <vector>

#include "ludyn/result.hpp"
#include "runtime/driver.hpp"

namespace ludyn::experiment {

/// The saved array from which a continuation's refined run starts, so that errors accumulate.
inline constexpr const char* kRerunScores = "rerun_scores";
/// The arrays of a written rule's states, in the batch and in the refined run.
inline constexpr const char* kState = "state";
inline constexpr const char* kRerunState = "rerun_state";

struct Rerun {
  Accuracy accuracy;
  /// For starts in a region: at each time, the relative error of the mean Jacobian weight.
  std::vector<double> weight_errors;
  std::optional<Array> scores;  ///< final scores of the refined run
};

/// Whether a run estimates its error: every deterministic one, and any from given starts.
bool needs_rerun(const engine::RunSpec& spec);

/// Estimates the error at `times` by running a sample of the batch twice: unchanged, and refined
/// (on the CPU in f64, with shorter steps and starts perturbed by one rounding error).
Rerun run_refined_sample(engine::Backend& backend, const engine::KernelConfig& config,
                         engine::Range batch, const std::vector<double>& times, int threads,
                         engine::Progress& progress, engine::ExecutionOptions options);

/// Geometrically spaced times up to the horizon, dense enough to locate a loss of accuracy.
std::vector<double> make_error_sample_times(const engine::KernelConfig& config);

/// The work that `run_refined_sample` reports to a Progress.
double estimate_rerun_work(const engine::KernelConfig& config, engine::Range batch);

}  // namespace ludyn::experiment
