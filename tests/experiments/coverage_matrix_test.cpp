// The coverage and width of a population's intervals, as docs/statistics.md tabulates them.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "ludyn/converge.hpp"
#include "ludyn/lyapunov.hpp"
#include "ludyn/rates.hpp"
#include "ludyn/recurrence.hpp"
#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

struct Study {
  std::string name;
  std::string family;
  std::int64_t trajectory_count;
  std::vector<std::string> estimate_names;
  std::function<std::vector<Estimate>(const Games&, const Batch&)> run;
};

void PrintTo(const Study& study, std::ostream* out) { *out << study.name; }

std::vector<Study> list_studies() {
  return {{"converge",
           "potentialness:0.9:4x4",
           20,
           {"`converged`", "`converged_pure`", "`equilibria`", "mean `time_spent`"},
           [](const Games& games, const Batch& batch) {
             const auto result =
                 converge(games, {.learning = make_ftrl(1000, 1), .batch = batch, .gap = 1e-6});
             return std::vector{result.converged, result.converged_pure, result.equilibria,
                                result.time_spent.mean};
           }},
          {"simulate",
           "random:3x3",
           4,
           {"mean `nash_gap`", "median `nash_gap`", "95% quantile of `nash_gap`", "mean `regret`",
            "mean `final`"},
           [](const Games& games, const Batch& batch) {
             const auto result = simulate(games, {.learning = make_ftrl(300, 0.1), .batch = batch});
             return std::vector{result.nash_gap.mean, result.nash_gap.quantile_intervals[2],
                                result.nash_gap.quantile_intervals[4], result.regret[0].mean,
                                result.final[0].mean};
           }},
          {"recurrence",
           "random:2x2",
           4,
           {"`returned`", "mean `returns`"},
           [](const Games& games, const Batch& batch) {
             const auto result = recurrence(
                 games, {.learning = make_ftrl(400, 0.1), .batch = batch, .radii = {0.03}});
             return std::vector{result.by_radius[0].returned, result.by_radius[0].count.mean};
           }},
          {"lyapunov",
           "random:2x3",
           1,
           {"mean largest exponent"},
           [](const Games& games, const Batch& batch) {
             const auto result =
                 lyapunov(games, {.learning = make_ftrl(100, 0.5), .batch = batch, .exponents = 1});
             return std::vector{result.exponents[0].mean};
           }},
          {"rates",
           "harmonic:3x3",
           1,
           {"geometric rate of `last`", "polynomial rate of `average`"},
           [](const Games& games, const Batch& batch) {
             const auto result =
                 rates(games, {.learning = make_ftrl_plus(2000, 0.3, 1), .batch = batch});
             const auto get_rate = [](const RateFit& fit) {
               return Estimate{fit.rate, fit.low, fit.high};
             };
             return std::vector{get_rate(result.last.geometric.value()),
                                get_rate(result.average.polynomial.value())};
           }}};
}

class CoverageMatrix : public testing::TestWithParam<Study> {};

INSTANTIATE_TEST_SUITE_P(Population, CoverageMatrix, testing::ValuesIn(list_studies()),
                         testing::PrintToStringParamName());

// The reference value comes from a population at least 100 times the largest one tested. A NaN
// bound counts as unbounded.
TEST_P(CoverageMatrix, IsAtLeast93Percent) {
  if (is_small_run()) GTEST_SKIP() << "LUDYN_SMALL_RUNS excludes coverage studies";
  const Study& study = GetParam();
  const auto run_study = [&](std::uint64_t seed, std::int64_t game_count) {
    return study.run(Games::family(study.family, seed, game_count),
                     {.trajectories = study.trajectory_count,
                      .seed = seed,
                      .backend = BackendChoice::cpu,
                      .threads = 1});
  };
  const int seed_count = is_full_run() ? 1000 : 200;
  const std::vector<int> game_counts =
      is_full_run() ? std::vector{5, 10, 30, 100, 1000} : std::vector{5, 30};
  const std::vector<Estimate> references = run_study(seed_count, is_full_run() ? 100'000 : 10'000);

  std::vector<std::string> rows;
  for (const auto& [name, reference] : std::views::zip(study.estimate_names, references))
    rows.push_back(fmt::format("| `{} {}` | {} | {:.3g} |", study.name, study.family, name,
                               reference.estimate));
  for (const int game_count : game_counts) {
    std::vector<int> covered_counts(references.size());
    std::vector<std::vector<double>> widths(references.size());
    for (int seed = 0; seed < seed_count; ++seed) {
      for (const auto& [k, interval] : std::views::enumerate(run_study(seed, game_count))) {
        covered_counts[k] +=
            interval.low > references[k].estimate || interval.high < references[k].estimate ? 0 : 1;
        const double width = interval.high - interval.low;
        widths[k].push_back(std::isnan(width) ? INFINITY : width);
      }
    }
    for (std::size_t k = 0; k < references.size(); ++k) {
      const double coverage = 100.0 * covered_counts[k] / seed_count;
      EXPECT_GE(coverage, 93) << study.estimate_names[k] << ", " << game_count << " games";
      std::ranges::sort(widths[k]);
      const double width = widths[k][seed_count / 2];
      EXPECT_TRUE(std::isfinite(width) || game_count < 100) << study.estimate_names[k];
      rows[k] += fmt::format(" {:.1f}%, {} |", coverage,
                             std::isfinite(width) ? fmt::format("{:.2g}", width) : "null");
    }
  }
  fmt::print("{}\n", fmt::join(rows, "\n"));
}

}  // namespace
}  // namespace ludyn::test
