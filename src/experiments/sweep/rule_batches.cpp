#include "experiments/sweep/rule_batches.hpp"

#include "experiments/converge/basin_consumer.hpp"
#include "experiments/rates/gap_curve.hpp"
#include "statistics/paired_difference.hpp"
#include "support/memory_limit.hpp"

namespace ludyn::experiment {
namespace {

std::string classify_difference(const Estimate& difference) {
  return difference.high < 0 ? "lower" : difference.low > 0 ? "higher" : "undecided";
}

}  // namespace

RuleBatches::RuleBatches(std::span<const RuleSweep> rules, double tolerance, SweepResult& result)
    : rules_(rules), tolerance_(tolerance), result_(result) {
  constexpr double kMaxBytesPerPoint = 2e4;
  require_memory(kMaxBytesPerPoint * static_cast<double>(result.points.shape[0]),
                 "the sweep's curves", "use fewer points");
  if (const SweepAxis* axis = find_rule_axis(result.axes)) rule_axis_ = axis - result.axes.data();
}

// Two batches' values are stored at once, so the limit on them bounds the memory at 128 MiB.
std::int64_t RuleBatches::count_pairs(const Experiment& experiment,
                                      const Measurements& measurements) {
  constexpr std::int64_t kMaxStoredValueCount = 1 << 23;
  constexpr std::int64_t kMinPairCount = 1000;
  if (rules_.size() == 1) return 0;
  std::int64_t values_per_unit = 0;
  for (const MeanQuantity& mean : measurements.means) {
    if (mean.pairing != Pairing::none)
      values_per_unit += mean.count_columns() * (result_.points.shape[0] / rules_.size());
  }
  const std::int64_t game_count = experiment.games().size();
  unit_count_ = game_count > 1 ? game_count : *experiment.batch().trajectories;
  const std::int64_t pair_count =
      std::min(unit_count_, std::max(kMaxStoredValueCount / values_per_unit, kMinPairCount));
  require_memory(2.0 * sizeof(double) * static_cast<double>(pair_count * values_per_unit),
                 "the paired values", "use fewer points");
  return pair_count;
}

std::size_t RuleBatches::find_axis_position(std::size_t axis, std::size_t point) const {
  for (std::size_t later = axis + 1; later < result_.axes.size(); ++later)
    point /= result_.axes[later].values.size();
  return point % result_.axes[axis].values.size();
}

std::size_t RuleBatches::find_batch_point(std::size_t rule, std::size_t point) const {
  std::size_t index = 0;
  for (const std::size_t axis : rules_[rule].axis_indices)
    index = index * result_.axes[axis].values.size() + find_axis_position(axis, point);
  return index;
}

void RuleBatches::run_next(Experiment& experiment, const MakeOutputs& make_outputs, bool is_root) {
  const engine::KernelConfig config(experiment.spec());
  engine::OutputLayout output_layout = make_outputs({config, false});
  if (!gap_floor_) {
    gap_floor_ = std::max({get_rounding_floor(config), tolerance_ * config.gains().max_payoff_gain,
                           std::numeric_limits<double>::min()});
  }
  Measurements measurements =
      make_measurements(result_.experiment, experiment, config, output_layout, *gap_floor_);
  if (measurements.uses_gap_floor) result_.gap_floor = gap_floor_;
  pair_count_ = count_pairs(experiment, measurements);
  PointConsumer consumer(experiment, measurements, pair_count_, output_layout);
  if (rule_axis_) {
    output_layout.add_signature_entry(
        "--over dynamics",
        fmt::format("{} (with {} pairs and gap floor {:.6g})",
                    fmt::join(rules_ | std::views::transform(&RuleSweep::name), ","), pair_count_,
                    *gap_floor_));
  }

  experiment.add_expected_work(config);
  experiment.run(config, output_layout);
  if (!is_root) return;
  experiment.estimate_error(config);
  Arrays no_arrays;
  runs_.push_back(experiment.finish(no_arrays));

  PairedValues paired{std::move(consumer.unit_values), config.spec().is_flow(),
                      experiment.estimates().get_pooled_statistics().is_sampled};
  is_sampled_ |= paired.is_sampled;
  if (result_.experiment == "converge") {
    for (std::int64_t point = 0; point < config.spec().point_count(); ++point)
      paired.criteria.push_back(get_criterion(config.spec().get_learning(point)));
  }
  for (std::size_t point = 0; point < result_.points.shape[0]; ++point) {
    if (rule_axis_ && find_axis_position(*rule_axis_, point) != rule_index_) continue;
    const std::size_t batch_point = find_batch_point(rule_index_, point);
    PointResult point_result = consumer.results.at(batch_point);
    if (!paired.criteria.empty())
      point_result.categories.push_back(
          {"criterion", std::string(get_name(paired.criteria[batch_point]))});
    if (rule_index_ > 0) add_differences(measurements.means, paired, point, point_result);
    store_point(point_result, point, result_);
  }
  if (rule_index_++ == 0) baseline_ = std::move(paired);
}

void RuleBatches::add_differences(std::span<const MeanQuantity> means, const PairedValues& paired,
                                  std::size_t point, PointResult& point_result) {
  const auto get_values = [&](const PairedValues& batch, std::size_t rule, std::size_t column) {
    const std::span values(batch.unit_values[column]);
    const std::size_t first = find_batch_point(rule, point) * pair_count_;
    BinarySerializer::require(first + pair_count_ <= values.size());
    return values.subspan(first, pair_count_);
  };
  const bool has_other_criterion =
      !paired.criteria.empty() && paired.criteria[find_batch_point(rule_index_, point)] !=
                                      baseline_.criteria[find_batch_point(0, point)];
  has_mixed_criteria_ |= has_other_criterion;
  std::size_t next_column = 0;
  for (const MeanQuantity& mean : means) {
    const std::size_t first_column = std::exchange(next_column, next_column + mean.count_columns());
    if (mean.pairing == Pairing::none ||
        (mean.pairing == Pairing::same_time_unit && paired.is_flow != baseline_.is_flow))
      continue;
    std::vector<Estimate> differences;
    for (std::size_t column = first_column; column < next_column; ++column) {
      Estimate& difference = differences.emplace_back(estimate_paired_difference(
          get_values(paired, rule_index_, column), get_values(baseline_, 0, column),
          mean.range.high - mean.range.low));
      if (!paired.is_sampled && !baseline_.is_sampled) difference.low = difference.high = NAN;
      const std::string label = mean.labels.empty() ? "" : '_' + mean.labels[column - first_column];
      point_result.categories.push_back(
          {mean.name + "_verdict" + label,
           has_other_criterion ? "undecided" : classify_difference(difference)});
    }
    point_result.quantities.push_back(
        {mean.name + "_difference", std::move(differences), mean.labels});
  }
}

void RuleBatches::add_comparison_notes(std::vector<std::string>& notes) const {
  for (const RuleSweep& rule : rules_) {
    if (!rule.ignored_options.empty()) {
      notes.push_back(
          fmt::format("{} runs without {}.", rule.name, fmt::join(rule.ignored_options, ", ")));
    }
  }
  const auto is_flow = [](const Run& run) { return run.learning.dynamics == Dynamics::flow; };
  if (std::ranges::any_of(runs_, is_flow) && !std::ranges::all_of(runs_, is_flow)) {
    notes.emplace_back(
        "Flows end at --time and discrete rules at --steps. Their differences depend on that "
        "choice, and their times are not compared.");
  }
  if (has_mixed_criteria_) {
    notes.emplace_back(
        "The criteria differ: with a discount or `criterion = fixed_point`, a rule converges to "
        "its "
        "own fixed point, which need not be a Nash equilibrium. Such a pair is undecided; compare "
        "nash_gap, or sweep for rates.");
  }
  if (!is_sampled_) {
    notes.emplace_back(
        "Each rule has one deterministic trajectory, which cannot support a ranking; use random "
        "starts or --games.");
  }
  if (pair_count_ < unit_count_) {
    notes.push_back(fmt::format("To bound memory, the differences use the first {} of {} pairs.",
                                pair_count_, unit_count_));
  }
}

void RuleBatches::finish() {
  Run run = runs_.front();
  run.breakdown = std::move(result_.run.breakdown);
  run.notes.clear();
  run.seconds = 0;
  for (const auto& [rule, rule_run] : std::views::zip(rules_, runs_)) {
    run.seconds += rule_run.seconds;
    if (rule_run.audit && (!run.audit || rule_run.audit->error > run.audit->error))
      run.audit = rule_run.audit;
    for (const std::string& note : rule_run.notes) {
      const bool is_shared = std::ranges::all_of(
          runs_, [&](const Run& other) { return std::ranges::contains(other.notes, note); });
      if (!std::ranges::contains(run.notes, note))
        run.notes.push_back(is_shared ? note : rule.name + ": " + note);
    }
  }
  if (rule_axis_) {
    run.accuracy.reset();  // each rule has its own
    if (rules_.size() > 1) add_comparison_notes(run.notes);
    result_.comparison = {std::move(runs_), pair_count_};
  }
  result_.run = std::move(run);
}

}  // namespace ludyn::experiment
