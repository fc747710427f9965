#include "ludyn/section.hpp"

#include <algorithm>

#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Section);

const Profile kFirstAction{{1, 0}, {0, 0}};

// In matching pennies 2 x - 1 = k cd(t), with k = 0.6 from this start, so the period is 4 K(k).
TEST_P(Section, ClosedOrbitCrossesAtOnePointPerPeriod) {
  const auto result = section(load_game("matching-pennies"), {.learning = make_flow(1e12),
                                                              .start = kOffCenter,
                                                              .batch = make_batch(),
                                                              .plane = kFirstAction,
                                                              .level = 0.5,
                                                              .crossings = 3});
  const double quarter_period = std::comp_ellint_1(0.6);
  EXPECT_THAT(get_values(result, "times"),
              is_near({3 * quarter_period, 7 * quarter_period, 11 * quarter_period}, 2e-5));
  EXPECT_THAT(get_values(result, "points"),
              is_near({0.5, 0.5, 0.8, 0.2, 0.5, 0.5, 0.8, 0.2, 0.5, 0.5, 0.8, 0.2}, 1e-5));
}

TEST_P(Section, DetectsAGrazingCrossingWithinOneStep) {
  const auto count_crossings = [&](double level) {
    return section(load_game("matching-pennies"), {.learning = make_flow(30),
                                                   .start = kOffCenter,
                                                   .batch = make_batch(),
                                                   .plane = kFirstAction,
                                                   .level = level})
        .crossings.max;
  };
  EXPECT_EQ(count_crossings(0.7999), std::floor(30 / (4 * std::comp_ellint_1(0.6))));
  EXPECT_EQ(count_crossings(0.8001), 0);
}

TEST_P(Section, StartInThePlaneIsNotACrossing) {
  const auto result =
      section(load_game("matching-pennies"), {.learning = make_flow(8),
                                              .start = Profile{{0.5, 0.5}, {0.8, 0.2}},
                                              .batch = make_batch(),
                                              .plane = kFirstAction,
                                              .level = 0.5});
  EXPECT_THAT(get_values(result, "times"), is_near({4 * std::comp_ellint_1(0.6)}, 2e-5));
}

TEST_P(Section, DiscreteCrossingsAreLinearlyInterpolated) {
  const Game game = load_game("harmonic:3x2");
  const auto result = section(
      game,
      {.learning = make_ftrl(400, 0.1), .batch = make_batch(3), .plane = {{0, 0, 0}, {-2, 2}}});
  const Array path =
      simulate(game, {.learning = make_ftrl(400, 0.1), .batch = make_batch(3), .record_every = 1})
          .arrays.at("path");
  for (std::size_t row = 0; row < 3; ++row) {
    std::vector<double> expected;
    for (std::size_t t = 0; t < 400; ++t) {
      const double from = path.row(row)[5 * t + 4] - 0.5;
      const double to = path.row(row)[5 * t + 9] - 0.5;
      if (from < 0 && to >= 0) expected.push_back(static_cast<double>(t) + from / (from - to));
    }
    ASSERT_GE(expected.size(), 1U);
    std::vector<double> actual = get_row(result.arrays.at("times"), row);
    std::erase_if(actual, [](double time) { return std::isnan(time); });
    EXPECT_THAT(actual, is_near(expected, select_tolerance(1e-9, 1e-2)));
  }
}

}  // namespace
}  // namespace ludyn::test
