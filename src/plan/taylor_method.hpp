#pragma once

#include <optional>

#include "plan/kernel_config.hpp"

namespace ludyn::engine {

struct TaylorMethod {
  math::TaylorParams params;
  double min_macro_step;  ///< the distance by which a step passes a support change
  int macro_steps_per_block;
};

/// Returns the settings of TaylorFlow, if it supports the run and is faster than the other
/// integrators. `params` must hold the players and the nominal step.
std::optional<TaylorMethod> choose_taylor_method(const RunSpec& spec,
                                                 const math::KernelParams& params,
                                                 const Gains& gains);

/// The typical cost of its macro step, in evaluations of the payoff field and the choice maps.
double estimate_taylor_evaluations(const math::KernelParams& params, double sustained_rate);

}  // namespace ludyn::engine
