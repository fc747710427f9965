#include <algorithm>
#include <cmath>
#include <ranges>

#include "experiments/rates/gap_curve.hpp"
#include "experiments/registry.hpp"
#include "settings/written_rules.hpp"

namespace ludyn {
namespace experiment {
namespace {

/// Log-spaced times from one step, or from the flow's time scale, to the horizon.
std::vector<double> choose_rate_times(const engine::KernelConfig& config, int per_decade) {
  const bool is_flow = config.spec().is_flow();
  const double end = config.spec().learning.horizon();
  const double first = is_flow ? std::min(1 / config.gains().undominated_rate, end / 10) : 1;
  std::vector<double> times;
  for (int k = 0;; ++k) {
    const double time = end / std::pow(10.0, 1.0 * k / per_decade);
    if (time < first * (1 - 1e-9)) break;
    times.push_back(is_flow ? time : std::round(time));
  }
  std::ranges::reverse(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

/// `index` is the curve's index in `consumer`; `prefix` starts the names of its per-game columns.
GapCurve describe_curve(const std::vector<ColumnStatistics>& columns, const RateFitter& fitter,
                        const GapConsumer& consumer, int index, const std::string& prefix,
                        EstimateBuilder& estimates) {
  const auto add_column = [&](const std::string& name, const auto& projection) {
    estimates.add_by_game(prefix + name, consumer.game_fits[index] |
                                             std::views::transform(projection) |
                                             std::ranges::to<std::vector>());
  };
  add_column("geometric_rate", &GapConsumer::GameFit::geometric_rate);
  add_column("polynomial_rate", &GapConsumer::GameFit::polynomial_rate);
  add_column("plateau", &GapConsumer::GameFit::plateau);
  for (const RateLaw law : {RateLaw::geometric, RateLaw::polynomial, RateLaw::plateau}) {
    add_column(fmt::format("is_{}", get_name(law)), [&](const GapConsumer::GameFit& fit) {
      return make_exact_estimate(fit.law == static_cast<int>(law) ? 1 : 0);
    });
  }
  return estimate_gap_curve(columns, estimates.get_pooled_statistics(), fitter, consumer, index);
}

bool has_offset(const engine::KernelConfig& config) {
  const Learning& learning = config.spec().learning;
  // Nothing is known about the limit of a written rule with noise, or that rests elsewhere.
  return config.params().has_flag(math::kDiscounted | math::kRuleNoise) ||
         has_fixed_point_criterion(learning) ||
         (config.params().has_flag(math::kRandomFeedback) && !learning.adaptive &&
          learning.decay.value_or(0) == 0);
}

Array make_quantile_array(const GapCurve& curve) {
  Array array{{curve.quantiles.size(), kQuantileLevels.size()}, {}};
  for (const Quantiles& quantiles : curve.quantiles) array.values.append_range(quantiles);
  return array;
}

void check_rates_options(const RatesOptions& options, const Learning& /*learning*/,
                         const Shape* /*shape*/) {
  constexpr int kMinPerDecade = 4;
  constexpr int kMaxPerDecade = 100;
  require(options.per_decade >= kMinPerDecade && options.per_decade <= kMaxPerDecade,
          "--per-decade is {}, but must be from {} to {}", options.per_decade, kMinPerDecade,
          kMaxPerDecade);
}

SettingList<RatesOptions> list_rates_settings() {
  return {{&RatesOptions::per_decade, "--per-decade", "N", "Sample times per decade [10]"}};
}

engine::OutputLayout make_rates_outputs(const RatesOptions& options, const OutputRequest& request) {
  const std::vector<double> times = choose_rate_times(request.config, options.per_decade);
  engine::OutputLayout output_layout = request.make_layout("rates", times);
  output_layout.add_series(&math::OutputColumns::nash_gap, "last_gap", times.size(), {},
                           math::ReductionKind::magnitudes);
  output_layout.add_series(&math::OutputColumns::average_gap, "average_gap", times.size(), {},
                           math::ReductionKind::magnitudes);
  const std::size_t action_count = request.config.params().total_action_count;
  if (request.keeps_rows) output_layout.add(&math::InitialColumns::start, "start", {action_count});
  return output_layout;
}

RatesResult run_rates(Experiment& experiment, const RatesOptions& options) {
  const engine::KernelConfig config(experiment.spec());
  const bool keeps_rows = options.batch.keep_arrays;

  RatesResult result;
  result.times = choose_rate_times(config, options.per_decade);
  const std::size_t count = result.times.size();
  engine::OutputLayout output_layout =
      make_rates_outputs(options, make_output_request(experiment, config));
  for (double& time : result.times) time += config.spec().prior_elapsed_time;
  EstimateBuilder& estimates = experiment.estimates();
  const RateFitter fitter = make_rate_fitter(config, 0, result.times);
  GapConsumer consumer(fitter, {count, experiment.games().size(), *experiment.batch().trajectories,
                                estimates.statistics().is_sampled, estimates.is_by_game()});
  output_layout.set_consumer({"last_gap", "average_gap"}, consumer);
  output_layout.set_keeps_case_results(estimates.is_by_game());

  engine::BatchResult batch_result = experiment.run_and_estimate_error(config, output_layout);

  result.last =
      describe_curve(batch_result.columns.at("last_gap"), fitter, consumer, 0, "last_", estimates);
  result.average = describe_curve(batch_result.columns.at("average_gap"), fitter, consumer, 1,
                                  "average_", estimates);
  result.arrays = std::move(batch_result.arrays);
  if (keeps_rows) {
    result.arrays["times"] = {{count}, result.times};
    result.arrays["last_quantiles"] = make_quantile_array(result.last);
    result.arrays["average_quantiles"] = make_quantile_array(result.average);
  }
  result.run = experiment.finish(result.arrays);
  return result;
}

}  // namespace

double get_rounding_floor(const engine::KernelConfig& config) {
  return (config.params().is_f32 ? 1e-5 : 1e-12) * config.gains().max_payoff_gain;
}

RateFitter make_rate_fitter(const engine::KernelConfig& config, std::int64_t point,
                            std::vector<double> times) {
  // A batch's flags cover all its points, but a swept discount or noise may be 0 at this one.
  const Learning& learning = config.spec().get_learning(point);
  const bool is_unperturbed = config.spec().is_sweep() && learning.rules.empty() &&
                              !has_discount(learning) && !has_random_feedback(learning);
  return {std::move(times), get_rounding_floor(config), has_offset(config) && !is_unperturbed};
}

GapCurve estimate_gap_curve(std::span<const ColumnStatistics> columns, const Statistics& pooled,
                            const RateFitter& fitter, const GapConsumer& consumer, int index) {
  GapCurve curve;
  std::vector<double> medians;
  for (const ColumnStatistics& column : columns) {
    curve.quantile_intervals.push_back(pooled.estimate_quantiles(column, column.summary.count));
    curve.quantiles.push_back(get_values(curve.quantile_intervals.back()));
    medians.push_back(curve.quantiles.back()[kQuantileLevels.size() / 2]);
  }
  fitter.fit(medians, curve);
  consumer.set_intervals(index, medians, curve);

  const auto& law_counts = consumer.law_counts[index];
  if (const double game_count = std::ranges::fold_left(law_counts, 0.0, std::plus{});
      game_count > 1) {
    for (const double count : law_counts)
      curve.laws.push_back(estimate_proportion(count, game_count));
  }
  return curve;
}

constexpr Descriptor<RatesOptions, RatesResult> kRates{
    .name = "rates",
    .help = "The convergence rate of the Nash gap, for the last iterate and the time average",
    .list_settings = list_rates_settings,
    .check = check_rates_options,
    .make_outputs = make_rates_outputs,
    .run = run_rates};

}  // namespace experiment

RatesResult rates(const Games& games, const RatesOptions& options) {
  return experiment::kRates(games, options);
}

}  // namespace ludyn
