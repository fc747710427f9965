#include "experiments/volume/case_estimator.hpp"

#include <ranges>

#include "experiments/volume/estimates.hpp"

namespace ludyn::experiment {
namespace {

/// The score error that the integration tolerance allows up to `time`.
double compute_allowed_error(const engine::KernelConfig& config, double time) {
  return config.spec().learning.tolerance.value_or(0) * time * config.gains().undominated_rate;
}

/// Whether the step size is too large to guarantee that the update of scores is injective.
bool may_be_noninjective(const engine::KernelConfig& config, const Learning& learning) {
  // A written step has no bound, so it must be smooth, and far below the limit at the probes.
  if (config.written() && learning.dynamics != Dynamics::flow)
    return !config.written()->is_smooth() || 4 * config.written_motion().lipschitz >= 1;
  if (learning.dynamics == Dynamics::flow || learning.alternating) return false;
  double retention = 1;
  for (std::size_t i = 0; i < learning.discount.size(); ++i)
    retention = std::min(retention, 1 - learning.discount[i] * learning.eta[i]);
  const double lipschitz = config.estimate_motion_rate(learning) / 2;
  if (learning.dynamics == Dynamics::ftrl) return lipschitz >= retention;
  return std::ranges::min(learning.lambda) < 1 ? lipschitz > retention * retention / 4
                                               : lipschitz * (1 + lipschitz) >= retention;
}

/// Whether the region reaches a face at which scores are infinite.
bool is_unbounded_in_scores(const engine::Region& region, const Learning& learning) {
  for (std::size_t i = 0; i < region.center.size(); ++i) {
    const double nearest_face = std::sqrt(std::ranges::min(region.center[i]));
    if (region.center[i].size() > 1 && learning.regularizer[i].q <= 1 &&
        nearest_face <= engine::make_region_params(region.radius).sine) {
      return true;
    }
  }
  return false;
}

/// The distance from a player's center to its farthest vertex.
double compute_covering_radius(const std::vector<double>& center) {
  return center.size() == 1 ? 0 : 2 * std::acos(std::sqrt(std::ranges::min(center)));
}

bool is_whole_space(const engine::Region& region) {
  return std::ranges::all_of(region.center, [&](const auto& center) {
    return compute_covering_radius(center) <= region.radius;
  });
}

const math::Summary& get_case_summary(const ColumnStatistics& column, std::size_t k) {
  return column.by_case.empty() ? column.summary : column.by_case[k];
}

const Learning& get_case_learning(const engine::KernelConfig& config, std::size_t k) {
  return config.spec().get_learning(static_cast<std::int64_t>(k) / config.params().cases.games);
}

/// The pairs (case index, time index), with time varying fastest.
auto enumerate_points(std::size_t case_count, std::size_t time_count) {
  return std::views::cartesian_product(std::views::iota(0UZ, case_count),
                                       std::views::iota(0UZ, time_count));
}

}  // namespace

CaseEstimator::CaseEstimator(Experiment& experiment, std::vector<double> times)
    : experiment_(experiment),
      times_(std::move(times)),
      trajectory_count_(static_cast<double>(*experiment.batch().trajectories)) {
  const engine::RunSpec& spec = experiment.spec();
  VolumeFinding initial;
  for (const double time : times_) initial.series.push_back({time, {}, {}, {}});
  shahshahani.assign(spec.cases ? spec.cases->count() : 1, initial);
  if (spec.observes(math::kTangents)) score = shahshahani;
}

void CaseEstimator::apply_jacobian(const engine::KernelConfig& config,
                                   const engine::BatchResult& batch_result) {
  const std::vector<double> errors = experiment_.estimate_error(config, times_).weight_errors;

  for (const auto [k, t] : enumerate_points(shahshahani.size(), times_.size())) {
    const Learning& learning = get_case_learning(config, k);
    const auto get_summary = [&](const char* name, std::size_t index) {
      return get_case_summary(batch_result.columns.at(name)[index], k);
    };
    // Within the first macro step, the rerun may take the same two steps and measure no error.
    const double error =
        errors[t] +
        (config.count_macro_steps(times_[t]) <= 1 ? compute_allowed_error(config, times_[t]) : 0);
    shahshahani[k].series[t].jacobian =
        has_q_above_one(learning)
            ? VolumeEstimate{{}, kNotInjective}
            : estimate_by_jacobian(get_summary("log_weight", t), trajectory_count_, error);
    reject_after_failure(shahshahani[k].series, t);
    if (score.empty()) continue;
    score[k].series[t].jacobian =
        is_unbounded_in_scores(*config.spec().region, learning)
            ? VolumeEstimate{{},
                             "the region reaches the boundary, so its score volume is infinite; "
                             "use a smaller --radius"}
            : estimate_weighted_ratio(
                  get_summary("score_weights", 3 * t), get_summary("score_weights", 3 * t + 1),
                  get_summary("score_weights", 3 * t + 2), trajectory_count_, error);
    reject_after_failure(score[k].series, t);
  }
}

void CaseEstimator::apply_membership(const engine::KernelConfig& config,
                                     const engine::BatchResult& batch_result) {
  experiment_.estimate_error(config);

  const std::vector<ColumnStatistics>& hits = batch_result.columns.at("hit");
  const auto attempts =
      static_cast<std::int64_t>(std::clamp(4 * hits.back().summary.sum, 5e4, 2e8));
  const engine::RegionFraction region_fraction = estimate_region_fraction(
      config, attempts, *experiment_.batch().threads, experiment_.progress());
  for (const auto [k, t] : enumerate_points(shahshahani.size(), times_.size())) {
    // Integration error matters only for points that it moves across the region's boundary.
    const double drift = compute_allowed_error(config, times_[t]);
    VolumePoint& point = shahshahani[k].series[t];
    point.membership = estimate_by_membership(
        get_case_summary(hits[t], k).sum, trajectory_count_, region_fraction,
        drift * config.params().total_action_count,
        point.jacobian && point.jacobian->ratio ? point.jacobian->ratio->estimate : 1);
  }
}

void CaseEstimator::set_verdicts(const engine::KernelConfig& config) {
  constexpr std::int64_t kAttempts = 1 << 14;
  const engine::Region& region = *config.spec().region;
  const bool is_whole = is_whole_space(region);
  // A proper region of radius at most 0.5 covers at most half of the space.
  const double outside_fraction =
      region.radius <= 0.5 && !is_whole
          ? 0.5
          : -std::expm1(estimate_region_fraction(config, kAttempts, 1, experiment_.progress())
                            .log_fraction);
  bool may_overlap = false;
  for (auto* cases : {&shahshahani, &score}) {
    for (std::size_t k = 0; k < cases->size(); ++k) {
      VolumeFinding& finding = (*cases)[k];
      set_verdict(finding, outside_fraction);
      const auto set_undecided = [&](const char* reason) {
        finding = {std::move(finding.series), Verdict::undecided, {}, reason};
      };
      if (is_whole) {
        set_undecided(
            "the region is the whole strategy space, which every game maps to itself; use a "
            "smaller --radius");
      } else if (may_be_noninjective(config, get_case_learning(config, k))) {
        may_overlap = true;
        if (finding.verdict == Verdict::preserved || finding.verdict == Verdict::growing)
          set_undecided("the ratio may count overlaps");
      }
    }
  }
  if (may_overlap) {
    experiment_.add_note(
        "At this step size the update may not be injective. Overlaps are counted with "
        "multiplicity, so the ratios are upper bounds.");
  }
}

}  // namespace ludyn::experiment
