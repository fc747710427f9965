// Experiments from the literature. The expected values were computed by two separate programs.

#include "rules/support.hpp"

namespace ludyn::test {
namespace {

class PublishedRule : public ExtendedRuleTest {
 protected:
  void SetUp() override {
    if (is_small_run()) GTEST_SKIP() << "these experiments have fixed, long horizons";
    ExtendedRuleTest::SetUp();
  }

  /// Records `interval_count` + 1 equally spaced points in the second half of the run.
  static std::vector<PathPoint> record_late_path(const Game& game, const Learning& learning,
                                                 const Profile& start, int interval_count) {
    SimulateOptions options{.learning = learning, .start = start, .batch = make_batch()};
    for (int k = 0; k <= interval_count; ++k)
      options.record.push_back(learning.horizon() * (interval_count + k) / (2 * interval_count));
    return simulate(game, options).path;
  }
};
INSTANTIATE_TEST_SUITE_P(On, PublishedRule, list_targets(), testing::PrintToStringParamName());

// arXiv 2311.00676.
TEST_P(PublishedRule, PredictiveRegretMatchingPlusCycles) {
  const Game game = make_matrix_game(3, {-3, 0, 3, 0, -3, 4, 0, 0, -1}, MatrixKind::zero_sum);
  const auto result = simulate(game, {.learning = make_shipped("predictive-regret-matching+", 1000),
                                      .start = barycenter(game.shape()),
                                      .batch = make_batch()});
  std::vector<double> row_strategy = get_values(result, "final");
  row_strategy.resize(3);
  EXPECT_THAT(row_strategy,
              is_near({0.0958476791, 0.0919924558, 0.8121598652}, select_tolerance(1e-9, 1e-3)));
}

// arXiv 2406.10631.
TEST_P(PublishedRule, OptimisticGradientConvergesWhereOptimisticWeightsDoNot) {
  const Game game = make_matrix_game(2, {-0.51, -0.5, 0, -1}, MatrixKind::zero_sum);
  const auto find_max_gap = [&](const Learning& learning) {
    const auto path = record_late_path(game, learning, barycenter(game.shape()), 2000);
    return std::ranges::max(path, {}, &PathPoint::nash_gap).nash_gap;
  };
  EXPECT_LT(find_max_gap(make_shipped("optimistic-gradient", 20'000)),
            select_tolerance(1e-6, 1e-4));
  EXPECT_NEAR(find_max_gap(make_ftrl_plus(20'000, 0.1, 0)), 0.47, 0.01);
}

// arXiv 2208.09855.
TEST_P(PublishedRule, MutantWeightsReachTheEquilibriumOnlyWithResets) {
  const Game game = make_matrix_game(3, {0, -1, 3, 1, 0, -1, -3, 1, 0}, MatrixKind::zero_sum);
  SimulateOptions options{.learning = make_shipped("mutant-mwu", 20'000),
                          .start = Profile{{0.6, 0.3, 0.1}, {0.2, 0.2, 0.6}},
                          .batch = make_batch()};
  EXPECT_NEAR(get_values(simulate(game, options), "nash_gap")[0], 0.08755,
              select_tolerance(5e-6, 1e-4));
  options.learning = make_shipped("mutant-mwu-reset", 20'000);
  EXPECT_THAT(get_values(simulate(game, options), "final"),
              is_near({0.2, 0.6, 0.2, 0.2, 0.6, 0.2}, select_tolerance(1e-12, 1e-4)));
}

// Hofbauer and Sandholm (2011). Symmetric play of a symmetric game is one population.
TEST_P(PublishedRule, DominatedActionSurvivesUnderSmithDynamics) {
  const Game game = make_matrix_game(
      4, {0, -2, 1, 1, 1, 0, -2, -2, -2, 1, 0, 0, -2.1, 0.9, -0.1, -0.1}, MatrixKind::symmetric);
  const auto path =
      record_late_path(game, make_shipped("smith", 40), Profile(2, {0.3, 0.3, 0.2, 0.2}), 1000);
  const auto get_dominated = [](const PathPoint& point) { return point.strategies[0][3]; };
  const auto [min, max] = std::ranges::minmax(path, {}, get_dominated);
  EXPECT_NEAR(get_dominated(min), 0.048, 1e-3);
  EXPECT_NEAR(get_dominated(max), 0.194, 1e-3);
}

// arXiv 1906.02486.
TEST_P(PublishedRule, MultiplicativeWeightsDoubleTheirPeriod) {
  const Game game = make_matrix_game(2, {-0.5, 0.5, 0, 0}, MatrixKind::symmetric);
  const auto compute_cycle = [&](double eta) {
    SimulateOptions options{.learning = make_written(kFtrlText, 1000),
                            .start = Profile(2, {0.3, 0.7}),
                            .batch = make_batch(),
                            .record = {999, 1000}};
    options.learning.eta = {eta};
    const auto path = simulate(game, options).path;
    const auto [min, max] = std::minmax(path[0].strategies[0][0], path[1].strategies[0][0]);
    return std::vector{min, max};
  };
  EXPECT_THAT(compute_cycle(7.9), is_near({0.5, 0.5}, select_tolerance(1e-9, 1e-4)));
  EXPECT_THAT(compute_cycle(10), is_near({0.144794, 0.855206}, select_tolerance(1e-6, 1e-5)));
}

}  // namespace
}  // namespace ludyn::test
