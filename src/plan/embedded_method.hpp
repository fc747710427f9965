#pragma once

#include <optional>
#include <vector>

#include "plan/kernel_config.hpp"

namespace ludyn::engine {

struct EmbeddedMethod {
  math::TaylorParams limits;
  double tolerance;  ///< of the scores, per nominal step
  double macro_step_duration;
  double min_macro_step;
  int macro_steps_per_block;
};

/// What the choice of EmbeddedFlow depends on, besides the settings and the players.
struct EmbeddedContext {
  double rate;              ///< the reciprocal of the nominal time scale
  double max_rate;          ///< see Gains
  double alternative_cost;  ///< see FlowMethod::cost
  bool has_ties;
};

/// Returns the settings of EmbeddedFlow, if it supports the run and is expected to be faster than
/// the alternative. The choice does not depend on `spec.refinement`.
std::optional<EmbeddedMethod> choose_embedded_method(const RunSpec& spec,
                                                     const math::KernelParams& params,
                                                     const EmbeddedContext& context);

/// The typical cost of its macro step, in evaluations of the payoff field and the choice maps.
inline constexpr double kEmbeddedEvaluationsPerMacroStep = 8;

/// A sample time inside a block repeats a part of that block. This moves each of the ascending
/// `times`, except the last, to the start of its block if that is near. It removes duplicates and
/// 0.
void align_sample_times(const KernelConfig& config, std::vector<double>& times);

}  // namespace ludyn::engine
