#pragma once

#include "execution/experiment.hpp"
#include "ludyn/volume.hpp"

namespace ludyn::experiment {

inline constexpr const char* kNotInjective =
    "for q > 1 the dynamics are not one-to-one on strategies, so they have no Jacobian";

/// Applies the volume estimators to the batch results, for each case and sample time.
class CaseEstimator {
 public:
  CaseEstimator(Experiment& experiment, std::vector<double> times);

  void apply_jacobian(const engine::KernelConfig& config, const engine::BatchResult& batch_result);
  void apply_membership(const engine::KernelConfig& config,
                        const engine::BatchResult& batch_result);
  void set_verdicts(const engine::KernelConfig& config);

  std::vector<VolumeFinding> shahshahani, score;  ///< one entry per case

 private:
  Experiment& experiment_;
  std::vector<double> times_;
  double trajectory_count_;
};

}  // namespace ludyn::experiment
