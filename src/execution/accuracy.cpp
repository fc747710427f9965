#include "execution/accuracy.hpp"

#include <ranges>

#include "cpu/backend.hpp"
#include "execution/backends.hpp"
#include "ludyn/math/rules/registry.hpp"
#include "plan/embedded_method.hpp"
#include "statistics/intervals.hpp"
#include "support/parallel.hpp"

namespace ludyn::experiment {
namespace {

constexpr std::int64_t kMinSampleSize = 32;
constexpr std::int64_t kMaxSampleSize = 4096;
// Step size ratio of the refined run. At order 6, its error is 0.6^6 = 1/20 of the batch's.
constexpr double kRefinement = 0.6;

/// Per row, the max-norm error in strategies: at the horizon, and the maximum over time.
struct PathErrors {
  std::vector<double> final, worst;
  std::optional<double> accurate_until;
};

PathErrors compare_paths(const Array& paths, const Array& refined,
                         const std::vector<double>& times) {
  const std::size_t action_count = paths.shape.back();
  const std::size_t row_count = paths.shape.front();
  PathErrors errors{std::vector<double>(row_count), std::vector<double>(row_count), {}};
  for (std::size_t t = 0; t < times.size(); ++t) {
    for (std::size_t k = 0; k < row_count; ++k) {
      errors.final[k] = 0;
      for (std::size_t a = t * action_count; a < (t + 1) * action_count; ++a)
        errors.final[k] = std::max(errors.final[k], std::abs(paths.row(k)[a] - refined.row(k)[a]));
      errors.worst[k] = std::max(errors.worst[k], errors.final[k]);
    }
    if (std::ranges::max(errors.final) > Accuracy::kMaxPathError && !errors.accurate_until)
      errors.accurate_until = t == 0 ? 0 : times[t - 1];
  }
  return errors;
}

/// `is_exhaustive` means that every row of the batch is in the sample, or equal to a sampled row.
Accuracy summarize_errors(PathErrors errors, bool is_exhaustive) {
  // Diverged paths can meet again, as at a vertex, so their final error would be too low.
  std::vector<double>& reported = errors.accurate_until ? errors.worst : errors.final;
  const auto count = static_cast<double>(reported.size());
  const auto inaccurate_count = static_cast<double>(std::ranges::count_if(
      errors.worst, [](double error) { return error > Accuracy::kMaxPathError; }));
  std::ranges::sort(reported);
  return {std::ssize(reported),
          reported.back(),
          reported[reported.size() / 2],
          errors.accurate_until,
          is_exhaustive ? make_exact_estimate(inaccurate_count / count)
                        : estimate_proportion(inaccurate_count, count),
          is_exhaustive};
}

bool has_distinct_starts(const engine::RunSpec& spec) {
  return spec.given.points != nullptr && spec.given.points->shape.front() > 1;
}

/// The first rows, or rows strided across the cases. A continuation extends their refined run.
engine::Range choose_base_sample(const engine::RunSpec& spec, engine::Range batch) {
  const std::int64_t count = std::min(batch.count, kMinSampleSize);
  return {batch.first, count, spec.cases ? batch.count / count : 1};
}

/// A sample across the whole batch, if the base sample is too small or not representative. A
/// sampled row costs about five batch rows, and its refined run always uses the CPU.
std::optional<engine::Range> choose_wide_sample(const engine::RunSpec& spec, engine::Range batch,
                                                BackendChoice backend) {
  const std::int64_t rows_per_sample = backend == BackendChoice::cuda ? 50'000 : 500;
  const std::int64_t count =
      std::clamp(batch.count / rows_per_sample, kMinSampleSize, kMaxSampleSize);
  if (batch.count <= kMinSampleSize || (count < 2 * kMinSampleSize && !has_distinct_starts(spec)))
    return {};
  // A prime stride avoids aliasing with a grid of starts.
  const auto is_prime = [](std::int64_t number) {
    return std::ranges::none_of(std::views::iota(2, static_cast<int>(std::sqrt(number)) + 1),
                                [&](int divisor) { return number % divisor == 0; });
  };
  std::int64_t stride = (batch.count + count - 1) / count;
  while (!is_prime(stride)) ++stride;
  return engine::Range{batch.first, (batch.count + stride - 1) / stride, stride};
}

engine::RunSpec make_refined_spec(engine::RunSpec spec, const engine::Backend& backend,
                                  engine::Range sample) {
  spec.precision = Precision::f64;
  spec.refinement = kRefinement;
  spec.start_perturbation = math::kEpsilon<double>;
  // The reference is far more accurate than its tolerance, so the refined run needs a tighter one.
  if (spec.is_flow() && backend.kind() == BackendChoice::reference) spec.learning.tolerance = 1e-14;
  const Array* prior_scores = spec.given.rerun_scores;
  if (prior_scores != nullptr && !spec.cases && sample.stride == 1 &&
      sample.first + sample.count <=
          spec.given.first + static_cast<std::int64_t>(prior_scores->shape.front())) {
    (spec.is_written() ? spec.given.state : spec.given.points) = prior_scores;
  }
  return spec;
}

/// Per sample time, sum |w - w'| / sum w', where log w is the time's first column. Weights of
/// different cases are not comparable, so with `has_cases` it is max |w / w' - 1|.
std::vector<double> compute_weight_errors(const Array& logs, const Array& refined, bool has_cases) {
  const std::size_t row_count = logs.shape[0];
  const std::size_t width = logs.row(0).size();
  std::vector<double> errors;
  for (std::size_t t = 0; t < width; t += width / logs.shape[1]) {
    double max_log = -math::infinity();
    for (std::size_t k = 0; k < row_count; ++k) max_log = std::max(max_log, refined.row(k)[t]);
    double difference = 0;
    double sum = 0;
    double worst = 0;
    for (std::size_t k = 0; k < row_count; ++k) {
      difference +=
          std::abs(std::exp(logs.row(k)[t] - max_log) - std::exp(refined.row(k)[t] - max_log));
      sum += std::exp(refined.row(k)[t] - max_log);
      worst = std::max(worst, std::abs(std::expm1(logs.row(k)[t] - refined.row(k)[t])));
    }
    errors.push_back(has_cases ? worst : difference / sum);
  }
  return errors;
}

/// Runs the sample with the batch's settings (index 0) and with the refined ones (index 1).
std::array<Arrays, 2> run_sample_pair(engine::Backend& backend, const engine::KernelConfig& config,
                                      engine::Range sample, const std::vector<double>& times,
                                      int threads, engine::Progress& progress,
                                      const engine::ExecutionOptions& options) {
  const bool has_weights = config.spec().source == math::Source::region;
  const auto run_sample = [&](engine::Backend& device, const engine::KernelConfig& sample_config,
                              const char* name) {
    const std::size_t action_count = sample_config.params().total_action_count;
    engine::OutputLayout output_layout(sample_config, times, true);
    if (const std::size_t state_count = sample_config.params().written.state_count;
        config.written()) {
      output_layout.add(&math::OutputColumns::rule_state, "scores", {state_count, action_count});
    } else {
      output_layout.add(&math::OutputColumns::scores, "scores", {action_count});
    }
    // A converged trajectory stops at a block boundary, and the two runs' boundaries differ.
    output_layout.add_series(sample_config.spec().observes(math::kConvergence)
                                 ? &math::OutputColumns::limit
                                 : &math::OutputColumns::strategies,
                             "path", times.size(), {action_count});
    if (has_weights)
      output_layout.add_series(&math::OutputColumns::log_weight, "log_weight", times.size(), {});
    if (has_weights && sample_config.spec().observes(math::kTangents))
      output_layout.add_series(&math::OutputColumns::score_weights, "score_weights", times.size(),
                               {3});
    engine::ExecutionOptions sample_options = options;
    sample_options.name += name;
    return engine::run_batch(device, make_batch_spec(sample_config, output_layout, sample),
                             progress, sample_options)
        .arrays;
  };
  std::array<Arrays, 2> runs;
  parallel_for(2, threads, [&](std::int64_t k, int) {
    runs[k] =
        k == 0 ? run_sample(backend, config, "")
               : run_sample(*cpu::open_backend_for_batch(config, sample.count, 1),
                            engine::KernelConfig(make_refined_spec(config.spec(), backend, sample)),
                            ", finer");
  });
  return runs;
}

}  // namespace

bool needs_rerun(const engine::RunSpec& spec) {
  // A smaller step would draw other noise, so the difference would not be an integration error.
  if (spec.has_noisy_flow()) return false;
  return !spec.is_stochastic() || spec.given.points != nullptr;
}

Rerun run_refined_sample(engine::Backend& backend, const engine::KernelConfig& config,
                         engine::Range batch, const std::vector<double>& times, int threads,
                         engine::Progress& progress, engine::ExecutionOptions options) {
  const engine::RunSpec& spec = config.spec();
  std::array<Arrays, 2> runs = run_sample_pair(backend, config, choose_base_sample(spec, batch),
                                               times, threads, progress, options);
  PathErrors errors = compare_paths(runs[0].at("path"), runs[1].at("path"), times);
  if (const auto wide = choose_wide_sample(spec, batch, backend.kind())) {
    options.name += ", wide";
    const auto [original, refined] =
        run_sample_pair(backend, config, *wide, times, threads, progress, options);
    const auto base_until =
        std::exchange(errors, compare_paths(original.at("path"), refined.at("path"), times))
            .accurate_until;
    if (base_until)
      errors.accurate_until = std::min(*base_until, errors.accurate_until.value_or(INFINITY));
  }
  const bool has_one_path = spec.given.points != nullptr && !has_distinct_starts(spec) &&
                            !spec.cases &&
                            !config.params().has_flag(math::kRandomFeedback | math::kRuleNoise);
  Rerun rerun{summarize_errors(std::move(errors), batch.count <= kMinSampleSize || has_one_path),
              {},
              std::move(runs[1].at("scores"))};
  for (const char* name : {"log_weight", "score_weights"}) {
    if (!runs[0].contains(name)) continue;
    const auto weight_errors =
        compute_weight_errors(runs[0].at(name), runs[1].at(name), config.spec().cases.has_value());
    rerun.weight_errors.resize(times.size());
    // For q > 1, `log_weight` is NaN, which fmax ignores.
    std::ranges::transform(rerun.weight_errors, weight_errors, rerun.weight_errors.begin(),
                           [](double a, double b) { return std::fmax(a, b); });
  }
  return rerun;
}

std::vector<double> make_error_sample_times(const engine::KernelConfig& config) {
  constexpr double kRatio = 1.2;
  constexpr double kMinTime = 20;  // in time scales or steps
  const bool is_flow = config.spec().is_flow();
  std::vector<double> times{config.spec().learning.horizon()};
  while (times.back() * (is_flow ? config.gains().undominated_rate : 1) > kMinTime) {
    times.push_back(is_flow ? times.back() / kRatio : std::floor(times.back() / kRatio));
  }
  std::ranges::reverse(times);
  if (config.rule() == math::kEmbeddedFlow) align_sample_times(config, times);
  return times;
}

double estimate_rerun_work(const engine::KernelConfig& config, engine::Range batch) {
  if (!needs_rerun(config.spec())) return 0;
  const auto wide = choose_wide_sample(config.spec(), batch, BackendChoice::cpu);
  return static_cast<double>(std::min(batch.count, kMinSampleSize) + (wide ? wide->count : 0)) *
         (1 + (config.spec().is_flow() ? 1 / kRefinement : 1)) *
         config.count_macro_steps(config.spec().learning.horizon());
}

}  // namespace ludyn::experiment
