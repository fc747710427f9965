#include <algorithm>
#include <cmath>
#include <numeric>

#include "experiments/registry.hpp"
#include "language/properties.hpp"
#include "ludyn/math/game/snapshot.hpp"
#include "ludyn/math/observers/tangents.hpp"
#include "support/spill.hpp"

namespace ludyn {
namespace experiment {
namespace {

using math::OutputColumns;
using enum math::ReductionKind;

// Exponents are also sampled at 1/16, 1/8, 1/4 and 1/2 of the window after the transient.
constexpr int kHalvings = 4;

double compute_default_threshold(const engine::KernelConfig& config, double window) {
  constexpr double kMinTimeScales = 10;
  return 4 * std::log(std::max(config.estimate_motion_rate() * window, kMinTimeScales)) / window;
}

math::ChaosCriteria make_chaos_criteria(const engine::KernelConfig& config,
                                        const LyapunovResult& settings) {
  // Typically, an orbit's slowest rate is a tenth of the largest gain or more.
  constexpr double kRateAllowance = 30;
  const engine::RunSpec& spec = config.spec();
  const double window = spec.learning.horizon() - settings.transient;
  const double time_scales = config.estimate_motion_rate() * window;
  const engine::Gains& gains = config.gains();
  const auto depends_on_time = [](const LearningRule& rule) {
    return contains_op(rule.definition(), language::Op::time);
  };
  return {
      .early_window = settings.path[kHalvings - 1].time - settings.transient,
      .min_contraction = compute_default_threshold(config, window) * window,
      .time_scales = time_scales,
      .time_scales_per_rate = kRateAllowance * time_scales /
                              (spec.is_written() ? gains.max_payoff_gain : gains.undominated_rate),
      .is_planar = spec.is_flow() && math::count_state_dimensions(config.params()) <= 2 &&
                   std::ranges::none_of(spec.learning.rules, depends_on_time)};
}

/// The minimum and maximum, over the starts, of the directions within the symmetric subspace.
std::pair<std::size_t, std::size_t> count_diagonal_range(const engine::KernelConfig& config,
                                                         std::size_t exponent_count) {
  if (!config.ties()) return {exponent_count, exponent_count};
  std::pair<std::size_t, std::size_t> range{exponent_count, 0};
  const engine::RunSpec& spec = config.spec();
  const Array& starts = *spec.given.points;
  for (std::size_t row = 0; row < config.ties()->shape.front(); ++row) {
    const auto start = starts.row(row % starts.shape.front());
    bool is_on_face = false;
    math::for_each_action_index(
        config.params(), [&](const math::PlayerParams& player, int index, int) {
          const double q = spec.learning.regularizer[&player - config.params().player].q;
          is_on_face |= spec.source == math::Source::scores ? std::isinf(start[index])
                                                            : start[index] == 0 && q <= 1;
        });
    const auto count = static_cast<std::size_t>(
        math::count_diagonal_dimensions<double>(config.params(), config.ties()->row(row)));
    const std::size_t symmetric_count = count == 0 || (is_on_face && !spec.is_written())
                                            ? exponent_count
                                            : std::min(count, exponent_count);
    range = {std::min(range.first, symmetric_count), std::max(range.second, symmetric_count)};
  }
  return range;
}

/// Columns [from, to) of a matrix.
Array slice_columns(const Array& array, std::size_t from, std::size_t to) {
  RowReader rows(array);
  return make_rows(array, {array.shape.front(), to - from}, [&](std::span<double> row) {
    std::ranges::copy(rows.read_row().subspan(from, row.size()), row.begin());
  });
}

/// A result with only the transient, the threshold and the sample times set.
LyapunovResult make_lyapunov_schedule(const LyapunovOptions& options,
                                      const engine::KernelConfig& config) {
  const double horizon = config.spec().learning.horizon();
  const double window = horizon - options.transient;
  LyapunovResult result;
  result.transient = options.transient;
  result.threshold = options.threshold.value_or(compute_default_threshold(config, window));
  for (int k = kHalvings; k > 0; --k) {
    const double duration = std::ldexp(window, -k);
    result.path.push_back(
        {options.transient + (config.spec().is_flow() ? duration : std::ceil(duration)), {}});
  }
  result.path.push_back({horizon, {}});
  return result;
}

engine::OutputLayout make_lyapunov_outputs(const LyapunovOptions& options,
                                           const OutputRequest& request) {
  const engine::KernelConfig& config = request.config;
  const LyapunovResult settings = make_lyapunov_schedule(options, config);
  const std::size_t direction_count = config.params().tangents.direction_count;
  std::vector<double> times{settings.transient};
  for (const FiniteTimeExponents& point : settings.path) times.push_back(point.time);
  engine::OutputLayout output_layout = request.make_layout("lyapunov", times);
  if (options.exponents)
    output_layout.add_signature_entry("--exponents", std::to_string(*options.exponents));
  output_layout.add_signature_entry("--threshold, or its default,",
                                    fmt::format("{:.12g}", settings.threshold));

  output_layout.add(&OutputColumns::exponents, "exponents", {direction_count}, magnitudes);
  output_layout.add(&OutputColumns::exponent_sum, "sum", {}, magnitudes);
  output_layout.add(&OutputColumns::exponent_change, "change", {}, magnitudes);
  output_layout.add(&OutputColumns::chaotic, "chaotic", {}, moments);
  output_layout.add(&OutputColumns::undecided, "undecided", {}, moments);
  output_layout.add(&OutputColumns::regular, "regular", {}, moments).discard_rows();
  if (config.ties()) {
    const std::size_t exponent_count =
        std::min<std::size_t>(direction_count, math::count_state_dimensions(config.params()));
    output_layout.add(&OutputColumns::transverse_exponents, "transverse_exponents",
                      {exponent_count}, magnitudes);
  }
  output_layout.get_sample_columns(kHalvings + 1).chaos = make_chaos_criteria(config, settings);
  request.mark_case_fields(output_layout);
  output_layout.add(&OutputColumns::rest_residual, "rest residual", {}).discard_rows();
  output_layout.get_sample_columns(kHalvings + 1).rest_residual_before =
      output_layout.add_at(kHalvings, &OutputColumns::rest_residual, "rest residual before", {})
          .discard_rows();
  const int transient_offset =
      output_layout.add_at(0, &OutputColumns::stretch, "stretch", {direction_count}).discard_rows();
  for (int k = 1; k <= kHalvings + 1; ++k) {
    OutputColumns& columns = output_layout.get_sample_columns(k);
    columns.stretch_before = transient_offset;
    columns.window = times[k] - settings.transient;
    columns.threshold = settings.threshold;
    if (k > kHalvings) break;
    output_layout.get_sample_columns(k + 1).exponents_before =
        output_layout
            .add_at(k, &OutputColumns::exponents, fmt::format("partial exponents {}", k),
                    {direction_count}, moments)
            .discard_rows();
  }
  request.add_endpoints(output_layout);
  return output_layout;
}

void check_lyapunov_options(const LyapunovOptions& options, const Learning& learning,
                            const Shape* shape) {
  require_differentiable(learning, "Lyapunov exponents");
  const std::int64_t exponent_count = options.exponents.value_or(1);
  if (shape != nullptr) {
    auto dimension = std::reduce(shape->begin(), shape->end()) - std::ssize(*shape);
    require(dimension > 0,
            "Lyapunov exponents require a player with at least 2 actions, but every player has 1");
    if (!learning.rules.empty()) dimension = engine::count_written_dimensions(learning, *shape);
    require(dimension > 0, "Lyapunov exponents require a rule that assigns a state");
    require(exponent_count >= 1 && exponent_count <= dimension,
            "--exponents is {}, but must be from 1 to {}", exponent_count, dimension);
  }
  require(exponent_count >= 1, "--exponents is {}, but must be at least 1", exponent_count);
  const bool is_flow = learning.dynamics == Dynamics::flow;
  const double horizon = learning.horizon();
  const double transient = options.transient;
  require(is_flow || horizon >= 2, "--steps is {}, but Lyapunov exponents require at least 2",
          horizon);
  require(
      transient >= 0 && (is_flow ? transient < horizon * (1 - 1e-9)
                                 : transient <= horizon - 2 && transient == std::floor(transient)),
      "--transient is {}, but must be {}", transient,
      is_flow ? "at least 0, and less than --time" : "an integer from 0 to --steps minus 2");
  if (options.threshold) require_positive(*options.threshold, "--threshold");
}

SettingList<LyapunovOptions> list_lyapunov_settings() {
  return {{&LyapunovOptions::exponents, "--exponents", "K",
           "Compute only the K largest exponents [all]"},
          {&LyapunovOptions::transient, "--transient", "T", "Initial time or steps to discard [0]"},
          {&LyapunovOptions::threshold, "--threshold", "L",
           "Minimum exponent of a chaotic trajectory [depends on the horizon]"}};
}

LyapunovResult run_lyapunov(Experiment& experiment, const LyapunovOptions& options) {
  engine::RunSpec spec = experiment.spec();
  const engine::KernelConfig config(spec);
  const std::size_t direction_count = config.params().tangents.direction_count;
  const std::size_t exponent_count =
      std::min<std::size_t>(direction_count, math::count_state_dimensions(config.params()));

  LyapunovResult result = make_lyapunov_schedule(options, config);
  EstimateBuilder& estimates = experiment.estimates();
  experiment.add_expected_work(config);
  engine::BatchResult batch_result = experiment.run(
      config, make_lyapunov_outputs(options, make_output_request(experiment, config)));
  spec.observer = engine::TangentsSpec{1};  // the paths do not depend on the direction count
  experiment.estimate_error(engine::KernelConfig(spec));

  const auto& columns = batch_result.columns;
  const std::span<const ColumnStatistics> exponents = columns.at("exponents");
  const auto [min_symmetric, max_symmetric] = count_diagonal_range(config, exponent_count);
  result.exponents = estimates.estimate_distributions("exponents", exponents.first(max_symmetric),
                                                      make_index_labels(max_symmetric));
  result.memory_exponents =
      estimates.estimate_distributions("memory_exponents", exponents.subspan(exponent_count),
                                       make_index_labels(direction_count - exponent_count));
  result.sum = estimates.estimate_distributions("sum", columns.at("sum"))[0];
  result.change =
      estimates.estimate_distributions("change", columns.at("change"), {}, kNonNegative)[0];
  result.chaotic = estimates.estimate_proportion_bounds("chaotic", columns.at("chaotic")[0],
                                                        columns.at("regular")[0]);
  result.undecided = estimates.estimate_columns("undecided", columns.at("undecided"))[0];
  result.regular = estimates.estimate_proportion_bounds("regular", columns.at("regular")[0],
                                                        columns.at("chaotic")[0]);
  if (min_symmetric < exponent_count) {
    result.transverse_exponents = estimates.estimate_distributions(
        "transverse_exponents",
        std::span(columns.at("transverse_exponents")).subspan(min_symmetric),
        make_index_labels(exponent_count - min_symmetric));
  }
  for (int k = 0; k <= kHalvings; ++k) {
    const auto& partial =
        columns.at(k < kHalvings ? fmt::format("partial exponents {}", k + 1) : "exponents");
    result.path[k].exponents = compute_means(std::span(partial).first(max_symmetric));
  }

  result.arrays = std::move(batch_result.arrays);
  if (options.batch.keep_arrays) {
    Array& spectrum = result.arrays.at("exponents");
    if (direction_count > exponent_count)
      result.arrays["memory_exponents"] = slice_columns(spectrum, exponent_count, direction_count);
    spectrum = slice_columns(spectrum, 0, max_symmetric);
    if (auto transverse = result.arrays.extract("transverse_exponents");
        min_symmetric < exponent_count)
      result.arrays["transverse_exponents"] =
          slice_columns(transverse.mapped(), min_symmetric, exponent_count);
  }
  result.run = experiment.finish(result.arrays, {"chaotic", "undecided"});
  return result;
}

}  // namespace

constexpr Descriptor<LyapunovOptions, LyapunovResult> kLyapunov{
    .name = "lyapunov",
    .help = "The Lyapunov spectrum, and the fraction of chaotic trajectories",
    .default_counts = {.single_game = 1000, .per_point = 100, .per_game = 1},
    .requires_tangent_map = true,
    .list_settings = list_lyapunov_settings,
    .check = check_lyapunov_options,
    .make_observer = [](const LyapunovOptions& options) -> engine::ObserverSpec {
      return engine::TangentsSpec{options.exponents};
    },
    .make_outputs = make_lyapunov_outputs,
    .run = run_lyapunov};

}  // namespace experiment

LyapunovResult lyapunov(const Games& games, const LyapunovOptions& options) {
  return experiment::kLyapunov(games, options);
}

}  // namespace ludyn
