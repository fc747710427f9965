#pragma once

#include "ludyn/math/game/cases.hpp"
#include "ludyn/math/game/snapshot.hpp"
#include "reference/backend.hpp"
#include "reference/built_in_trajectory.hpp"
#include "reference/written_trajectory.hpp"

namespace ludyn::reference {

/// One trajectory's entries in the result table.
struct TableRow {
  const engine::Table& table;
  std::int64_t index;

  /// Reads `width` consecutive columns. An absent column reads as zeros.
  Vector read(int column, int width) const {
    Vector values(width);
    for (int k = 0; column != math::kAbsent && k < width; ++k)
      values[k] = table.column(column + k)[index];
    return values;
  }

  /// Writes the scalar or vector `compute()`, which is not evaluated if the column is absent.
  void write(int column, const auto& compute) const {
    if (column == math::kAbsent) return;
    for (const double value : Vector{compute()}) table.column(column++)[index] = value;
  }
};

/// One trajectory's rows of Variation::actions and Variation::branches.
struct Recording {
  std::span<const double> actions, branches;
};

/// The game, settings and state of one row of a batch. Its members refer to each other.
class Simulation {
 public:
  /// Reads the initial state from the columns `at`, or samples it if they are absent.
  Simulation(const engine::KernelConfig& config, const math::InitialColumns& at,
             const Variation& variation, const Recording& recording, const math::TrajectoryId& id,
             const TableRow& row);
  Simulation(const Simulation&) = delete;

  /// Advances through the sample points, and writes every column that `output_layout` has.
  void run(const engine::OutputLayout& output_layout, const std::function<void(double)>& on_step);

 private:
  static double to_indicator(bool is_true) { return is_true ? 1 : 0; }

  Vector sample_start() const;
  Vector compute_start_strategies() const;
  Vector compute_initial_scores(double perturbation) const;
  /// Reads a prior run's time averages, and converts them to sums.
  Vector read_prior_sums(int column, std::size_t width) const;
  Trajectory& start_built_in_rule(const math::InitialColumns& at, State start);
  Trajectory& start_written_rules(const math::InitialColumns& at, State start,
                                  const RuleVariation& variation);
  std::vector<Vector> make_initial_tangents() const;
  Ties read_ties(int tie_column) const;
  /// The current strategies, or those at the final crossing if it ended the trajectory.
  Vector compute_final_strategies() const;

  // state_outputs.cpp: strategies, scores, energy, regret, returns and section crossings.
  void write_initial(const math::InitialColumns& at) const;
  void write_state(const math::OutputColumns& at) const;
  void write_rule_outputs(const math::OutputColumns& at) const;
  void write_regret(const math::OutputColumns& at) const;
  void write_returns(const math::OutputColumns& at) const;
  void write_crossings(const math::OutputColumns& at, const Vector& x) const;
  double compute_energy(const Vector& y) const;
  Vector compute_regret_bounds(const Vector& y) const;
  bool is_in_region(const Vector& y) const;

  // convergence_outputs.cpp: the verdict, the hitting time and the limit.
  void write_convergence(const math::OutputColumns& at) const;
  std::optional<Vector> find_pure_limit(const Vector& x) const;
  bool is_stochastic() const;
  bool is_trapped(const Vector& x) const;

  // tangent_outputs.cpp: volume weights, Lyapunov exponents and the chaos verdict.
  void write_tangents(const math::OutputColumns& at) const;
  double compute_rest_residual() const;
  double estimate_slowest_rate() const;
  void classify_orbit(const math::OutputColumns& at, double exponent) const;

  const math::KernelParams& params_;
  const engine::RunSpec& spec_;
  double boundary_shift_;
  TableRow row_;
  RandomInputs inputs_;
  Game game_;
  Learning learning_;
  Formulas formulas_;
  Vector start_;  // strategies or scores, as given or sampled
  Vector initial_scores_;
  FeedbackSampler feedback_;
  EventDetector events_;
  std::optional<BuiltInTrajectory> built_in_;
  std::optional<WrittenTrajectory> written_;
  Trajectory* trajectory_ = nullptr;  // the one of those two that is set
  double initial_log_density_ = 0;
};

}  // namespace ludyn::reference
