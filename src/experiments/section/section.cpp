#include <algorithm>
#include <ranges>

#include "analysis/option_checks.hpp"
#include "experiments/registry.hpp"
#include "experiments/section/crossings.hpp"
#include "support/checksum.hpp"

namespace ludyn {
namespace experiment {
namespace {

void check_section_options(const SectionOptions& options, const Learning& learning,
                           const Shape* shape) {
  constexpr std::int64_t kMaxCrossingCount = 1'000'000;
  require(!is_noisy_flow(learning),
          "section does not apply to the flow with --noise, whose paths cross a plane infinitely "
          "often; omit --noise, or use a discrete rule");
  require(!options.plane.empty(),
          "section requires --plane, a normal vector with one coefficient per action");
  require(options.crossings >= 1 && options.crossings <= kMaxCrossingCount,
          "--crossings is {}, but must be from 1 to {}", options.crossings, kMaxCrossingCount);
  check_profile(options.plane, detail::get_expected_shape(options.plane, shape), "--plane");
  double min_level = 0;
  double max_level = 0;
  for (const auto& coefficients : options.plane) {
    min_level += std::ranges::min(coefficients);
    max_level += std::ranges::max(coefficients);
  }
  require(min_level < max_level,
          "--plane has equal coefficients for each player's actions, so <normal, x> is constant");
  require(
      min_level < options.level && options.level < max_level,
      "--level is {}, but must be strictly between {} and {}, the range of <normal, x> for --plane",
      options.level, min_level, max_level);
}

SettingList<SectionOptions> list_section_settings() {
  return {{&SectionOptions::plane, "--plane", "PROFILE",
           "The plane's normal vector, with a coefficient per action"},
          {&SectionOptions::level, "--level", "C",
           "The plane is <normal, x> = C; upward crossings are kept [0]"},
          {&SectionOptions::crossings, "--crossings", "K",
           "Crossing count at which a trajectory stops [1000]"}};
}

/// The plane on which one player's first two actions are equally likely.
SectionOptions make_section_example(const Shape& shape) {
  SectionOptions options{.crossings = 8};
  for (const int action_count : shape) options.plane.emplace_back(action_count);
  std::vector<double>& normal = options.plane[std::ranges::max_element(shape) - shape.begin()];
  std::ranges::copy(std::array{1, -1} | std::views::take(normal.size()), normal.begin());
  return options;
}

engine::OutputLayout make_section_outputs(const SectionOptions& options,
                                          const OutputRequest& request) {
  const std::size_t action_count = request.config.params().total_action_count;
  const std::size_t crossings = options.crossings;
  engine::OutputLayout output_layout =
      request.make_layout("section", {request.config.spec().learning.horizon()});
  output_layout.add_signature_entry("--plane", summarize_values(flatten(options.plane)));
  output_layout.add_signature_entry("--level", fmt::to_string(options.level));
  output_layout.add_signature_entry("--crossings", std::to_string(crossings));
  output_layout.add(&math::OutputColumns::crossings, "crossings", {},
                    math::ReductionKind::magnitudes);
  request.mark_case_fields(output_layout);
  output_layout.add(&math::OutputColumns::crossing_times, "times", {crossings}).discard_rows();
  output_layout.add(&math::OutputColumns::crossing_points, "points", {crossings, action_count})
      .discard_rows();
  output_layout.add(&math::InitialColumns::start, "start", {action_count});
  return output_layout;
}

SectionResult run_section(Experiment& experiment, const SectionOptions& options) {
  const engine::KernelConfig config(experiment.spec());
  engine::OutputLayout output_layout =
      make_section_outputs(options, make_output_request(experiment, config));
  CrossingStore store(experiment.rows().count, options.crossings,
                      config.params().total_action_count, options.batch.storage);
  output_layout.set_consumer({"crossings", "times", "points"}, store);

  engine::BatchResult batch_result = experiment.run_and_estimate_error(config, output_layout);

  SectionResult result;
  result.plane = options.plane;
  result.level = options.level;
  result.most_crossings = options.crossings;
  result.crossings = experiment.estimates().estimate_distributions(
      "crossings", batch_result.columns.at("crossings"), {},
      {0, static_cast<double>(options.crossings), true, true})[0];
  result.arrays = std::move(batch_result.arrays);
  store.add_arrays(result.arrays);
  result.run = experiment.finish(result.arrays, {"crossings"});
  return result;
}

}  // namespace

constexpr Descriptor<SectionOptions, SectionResult> kSection{
    .name = "section",
    .help = "A Poincare section: the points at which trajectories cross a plane",
    .default_counts = {.single_game = 100, .per_game = 1},
    .always_keeps_arrays = true,
    .list_settings = list_section_settings,
    .make_example = make_section_example,
    .check = check_section_options,
    .make_observer = [](const SectionOptions& options) -> engine::ObserverSpec {
      return engine::SectionSpec{options.plane, options.level, static_cast<int>(options.crossings)};
    },
    .make_outputs = make_section_outputs,
    .run = run_section};

}  // namespace experiment

SectionResult section(const Games& games, const SectionOptions& options) {
  return experiment::kSection(games, options);
}

}  // namespace ludyn
