#pragma once

#include <memory>

#include "plan/backend.hpp"

namespace ludyn::reference {

/// Perturbations with which the audit distinguishes a wrong result from an ill-conditioned one.
struct Variation {
  double boundary_shift = 0;  ///< see EventDetector; also added to the radius of a volume's region
  /// Of the initial scores. A written rule's start, payoffs and states are instead multiplied by
  /// 1 plus a multiple of it, which models rounding.
  double start_perturbation = 0;
  const Array* actions = nullptr;  ///< a row per trajectory; see RandomInputs::actions
  double margin = 0;               ///< see RandomInputs::actions and GraphInputs::margin
  /// A row per trajectory, by [time from 0][branch][action]; see OutputColumns::branches.
  const Array* branches = nullptr;
};

std::unique_ptr<engine::Backend> open_backend(int thread_count, engine::Summarizer summarize,
                                              const Variation& variation = {});

}  // namespace ludyn::reference
