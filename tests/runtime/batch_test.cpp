// Properties of a batch under any rule: its starts, reproducibility and statistics.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "ludyn/recurrence.hpp"
#include "ludyn/simulate.hpp"
#include "ludyn/volume.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Batches);

/// Expects the rows of `subset` to be bit-identical to those of `full` from `first_row` on.
void expect_same_rows(const Arrays& full, const Arrays& subset, std::size_t first_row) {
  for (const auto& [name, array] : subset) {
    if (name == "times" || name == "radii" || name == "ratio_path" || name == "rerun_scores")
      continue;
    const double* expected = full.at(name).row(first_row).data();
    EXPECT_EQ(std::memcmp(array.values.data(), expected, array.values.size() * sizeof(double)), 0)
        << name;
  }
}

TEST_P(Batches, TrajectoryIsIndependentOfOtherRows) {
  const Game game = load_game("harmonic:2x3");
  Learning mixed_regularizers = make_flow(8, 2);
  mixed_regularizers.regularizer.push_back({0.5});
  const std::vector<std::function<Arrays(const Batch&)>> runs{
      [&](const Batch& batch) {
        return simulate(game, {.learning = make_ftrl_plus(70, 0.2, 0.5, 1.5), .batch = batch})
            .arrays;
      },
      [&](const Batch& batch) {
        return recurrence(game, {.learning = mixed_regularizers,
                                 .start = RandomStart::shahshahani,
                                 .batch = batch,
                                 .radii = {0.1, 0.2},
                                 .metric = Metric::shahshahani})
            .arrays;
      },
      [&](const Batch& batch) {
        return volume(game, {.learning = make_flow(1),
                             .batch = batch,
                             .center = Profile{{0.9, 0.1}, {0.02, 0.2, 0.78}},
                             .radius = 0.7})
            .arrays;
      }};
  for (const auto& run : runs) {
    const Arrays full = run(make_batch(70));
    for (const auto& [first, count] : {std::pair{69, 1}, {13, 37}}) {
      Batch subset = make_batch(count);
      subset.first = first;
      subset.threads = 1;
      expect_same_rows(full, run(subset), first);
    }
  }
}

TEST_P(Batches, ResultsAreIndependentOfChunkSizeAndThreadCount) {
  const auto run_batch = [](std::int64_t chunk_size, int thread_count) {
    Batch batch = make_batch(3000);
    batch.chunk = chunk_size;
    batch.threads = thread_count;
    return simulate(load_game("random:2x3"), {.learning = make_ftrl(3, 0.5), .batch = batch});
  };
  const auto full = run_batch(4096, 1);
  const auto chunked = run_batch(1024, 3);
  expect_same_rows(full.arrays, chunked.arrays, 0);
  EXPECT_EQ(full.nash_gap.mean.estimate, chunked.nash_gap.mean.estimate);
  EXPECT_EQ(full.regret[1].deviation, chunked.regret[1].deviation);
  EXPECT_EQ(full.final[4].quantiles, chunked.final[4].quantiles);
}

TEST_P(Batches, ExplicitStartsAreIndexedAcrossChunks) {
  Array starts{{2500, 2}, {}};
  for (int k = 0; k < 2500; ++k)
    starts.values.insert(starts.values.end(), {k / 4096.0, 1 - k / 4096.0});
  Batch batch = make_batch();
  batch.first = 100;
  batch.chunk = 1024;
  const auto result =
      simulate(Game({2}, {0, 0}), {.learning = make_ftrl(1, 1), .start = starts, .batch = batch});
  EXPECT_THAT(get_values(result, "final"),
              is_near({starts.values.begin() + 200, starts.values.end()}, 1e-14));
}

TEST_P(Batches, RecordingDoesNotChangeTrajectories) {
  for (const Learning& learning : {make_flow(30), make_flow(12, 2), make_ftrl_plus(300, 0.2, 0)}) {
    // The reference ends a step of the flow at each recorded time.
    if (learning.time && GetParam().backend == BackendChoice::reference) continue;
    const auto unrecorded =
        simulate(load_game("sato"), {.learning = learning, .batch = make_batch(3)});
    const auto recorded = simulate(
        load_game("sato"), {.learning = learning, .batch = make_batch(3), .record_every = 7});
    expect_same_rows(recorded.arrays, unrecorded.arrays, 0);
  }
}

TEST_P(Batches, SeedZeroIsDeterministic) {
  const auto draw_starts = [](std::uint64_t seed) {
    Batch batch = make_batch(4);
    batch.seed = seed;
    return get_values(simulate(load_game("siege"), {.learning = make_ftrl(1, 0.1), .batch = batch}),
                      "start");
  };
  EXPECT_EQ(draw_starts(0), draw_starts(0));
  EXPECT_NE(draw_starts(0), draw_starts(1));
}

TEST_P(Batches, StartsMatchTheReference) {
  for (const RandomStart start : {RandomStart::flat, RandomStart::shahshahani}) {
    Batch batch = make_batch(40);
    batch.first = (std::int64_t{1} << 32) - 20;
    SimulateOptions options{.learning = make_ftrl(1, 0.1), .start = start, .batch = batch};
    const auto actual = simulate(load_game("random:2x3"), options);
    options.batch.backend = BackendChoice::reference;
    options.batch.precision = Precision::f64;
    EXPECT_THAT(get_values(actual, "start"),
                is_near(get_values(simulate(load_game("random:2x3"), options), "start"), 1e-14));
  }
}

// A Dirichlet(a) coordinate has mean 1/A and variance (A - 1) / (A^2 (A a + 1)).
TEST_P(Batches, StartsAreDirichlet) {
  const std::int64_t row_count = select_batch_size(200'000, 3000);
  const double relative_tolerance = 4 / std::sqrt(row_count);
  for (const auto& [start, a] :
       {std::pair{RandomStart::flat, 1.0}, {RandomStart::shahshahani, 0.5}}) {
    const auto result =
        simulate(Game({2, 3}, std::vector<double>(12)),
                 {.learning = make_ftrl(1, 1), .start = start, .batch = make_batch(row_count)});
    for (int k = 0; k < 5; ++k) {
      const double action_count = k < 2 ? 2 : 3;
      const double deviation =
          std::sqrt((action_count - 1) / (action_count * a + 1)) / action_count;
      EXPECT_NEAR(result.final[k].mean.estimate, 1 / action_count, relative_tolerance * deviation);
      EXPECT_NEAR(result.final[k].deviation, deviation, relative_tolerance * deviation);
    }
  }
}

// Twenty histograms exceed one GPU pass. Regrets have both signs, and gaps span many magnitudes.
TEST_P(Batches, DistributionsMatchTheRows) {
  const auto result = simulate(load_game("random:4x4"),
                               {.learning = make_ftrl_plus(12, 1.5, 1), .batch = make_batch(1500)});
  const auto expect_statistics = [&](const Distribution& distribution, const std::string& name,
                                     std::size_t column, double absolute_tolerance) {
    std::vector<double> sorted(1500);
    for (std::size_t k = 0; k < 1500; ++k) sorted[k] = result.arrays.at(name).row(k)[column];
    std::ranges::sort(sorted);
    const double mean = std::accumulate(sorted.begin(), sorted.end(), 0.0) / 1500;
    double sum_of_squares = 0;
    for (const double x : sorted) sum_of_squares += (x - mean) * (x - mean);
    EXPECT_NEAR(distribution.mean.estimate, mean, 1e-12);
    EXPECT_NEAR(distribution.deviation, std::sqrt(sum_of_squares / 1499), 1e-12);
    EXPECT_EQ(distribution.min, sorted.front());
    EXPECT_EQ(distribution.max, sorted.back());
    for (std::size_t q = 0; q < kQuantileLevels.size(); ++q) {
      const double exact =
          sorted[static_cast<std::size_t>(std::ceil(kQuantileLevels[q] * 1500)) - 1];
      EXPECT_NEAR(distribution.quantiles[q], exact,
                  absolute_tolerance > 0 ? std::min(absolute_tolerance, exact / 16)
                                         : std::abs(exact) / 4096)
          << name;
    }
  };
  for (std::size_t k = 0; k < 8; ++k) {
    expect_statistics(result.final[k], "final", k, 0x1p-14);
    expect_statistics(result.average[k], "average", k, 0x1p-14);
  }
  for (std::size_t i = 0; i < 2; ++i) expect_statistics(result.regret[i], "regret", i, 0);
  expect_statistics(result.nash_gap, "nash_gap", 0, 0);
  EXPECT_LT(std::min(result.regret[0].min, result.regret[1].min), 0);
}

TEST_P(Batches, ContinuedRunMatchesTheUninterruptedRun) {
  const Game game = load_game("weighted-harmonic:2x3");
  Learning decaying = make_ftrl(50, 0.3, 0);
  decaying.decay = 0.5;
  for (Learning learning : {make_flow(5), decaying, make_ftrl_plus(50, 0.2, 0.3, 2)}) {
    const auto first = simulate(game, {.learning = learning, .batch = make_batch(5)});
    const Continuation continuation{first.arrays, 0, first.elapsed, first.run.learning,
                                    first.run.game_fingerprint};
    const auto second =
        simulate(game, {.learning = learning, .start = continuation, .batch = make_batch()});
    if (learning.time) learning.time = 10;
    if (learning.steps) learning.steps = 100;
    const auto uninterrupted = simulate(game, {.learning = learning, .batch = make_batch(5)});
    for (const std::string name : {"final", "average", "regret"}) {
      EXPECT_THAT(get_values(second, name),
                  is_near(get_values(uninterrupted, name),
                          select_tolerance(learning.time ? 1e-7 : 1e-12, 1e-4)))
          << name;
    }
  }
}

TEST_P(Batches, MonitorReceivesProgressAndStopsTheRun) {
  std::atomic<bool> stop = false;
  double last_progress = -1;
  Batch batch = make_batch(64);
  batch.monitor = {[&](double progress) {
                     last_progress = progress;
                     stop = true;
                   },
                   &stop};
  EXPECT_THROW(
      simulate(load_game("sato"), {.learning = make_ftrl(1'000'000'000'000, 0.1), .batch = batch}),
      Interrupted);
  EXPECT_GT(last_progress, 0);
  EXPECT_LT(last_progress, 1e-3);
}

}  // namespace
}  // namespace ludyn::test
