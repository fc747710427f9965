#include <numbers>

#include "analysis/test_games.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

using std::numbers::ln2;
using testing::HasSubstr;
using Doubles = std::vector<double>;

Guarantee compute_guarantee(const Game& game, const Doubles& q) {
  return std::get<Guarantee>(compute_ftrl_plus_guarantee(game, q));
}

std::string get_reason(const auto& result) { return std::get<NotApplicable>(result).reason; }

TEST(Guarantee, MatchesKnownConstantsForMatchingPennies) {
  const Guarantee pennies = compute_guarantee(make_named("matching-pennies"), {1, 1});
  EXPECT_EQ(pennies.lipschitz, (Doubles{1, 1}));
  EXPECT_EQ(pennies.convexity, (Doubles{1, 1}));
  EXPECT_EQ(pennies.eta, (Doubles{0.125, 0.125}));
  const auto compute_bound = [&](const Doubles& x) {
    return std::get<Doubles>(compute_regret_bound(pennies, pennies.eta, {x, x}));
  };
  EXPECT_THAT(compute_bound({0.5, 0.5}), is_near({16 * ln2, 16 * ln2}, 1e-13));
  EXPECT_THAT(compute_bound({0.001, 0.999}), is_near({110.5, 110.5}, 0.05));
}

TEST(Guarantee, DependsOnMeasureAndRegularizers) {
  // The masses are in the ratio 6:5. The centered payoffs change by at most 2.5 and 3.
  const Guarantee siege = compute_guarantee(offset_payoffs(make_named("siege"), 1e9), {0.5, 2});
  EXPECT_THAT(siege.lipschitz, is_near({1.25, 1.5}, 1e-15));
  EXPECT_THAT(siege.convexity, is_near({1, 0.5}, 1e-15));
  EXPECT_THAT(siege.eta, is_near({6.0 / 60, 2.5 / 60}, 1e-14));
  const RegretForm form = std::get<RegretForm>(make_regret_form(siege, {0.1, 0.025}));
  EXPECT_THAT(flatten(form.coefficients), is_near({10 + 5, 50.0 / 3, 6, 40 + 20}, 1e-12));
  EXPECT_THAT(form(Doubles{2, 3}), is_near({80, 192}, 1e-12));
}

TEST(Guarantee, StepSizesAreInverseToPayoffScale) {
  const Doubles eta =
      compute_guarantee(scale_payoffs(make_named("matching-pennies"), {1e-200, 1e200}), {1, 1}).eta;
  EXPECT_NEAR(eta[0] * 1e-200, 0.125, 1e-14);
  EXPECT_NEAR(eta[1] * 1e200, 0.125, 1e-14);
}

TEST(Guarantee, OmitsPlayerWithZeroLipschitzModulus) {
  const Guarantee guarantee =
      compute_guarantee(Game({2, 2, 1}, {1, -1, -1, 1, -1, 1, 1, -1, 1, 2, 3, 4}), {1, 1, 0});
  EXPECT_THAT(guarantee.eta, is_near({0.1, 0.1, 0.05}, 1e-16));
  EXPECT_THAT(
      std::get<Doubles>(compute_regret_bound(guarantee, guarantee.eta, barycenter({2, 2, 1}))),
      is_near({18 * ln2, 18 * ln2, 0}, 1e-13));
}

TEST(Guarantee, ReportsReasonWhenNotApplicable) {
  EXPECT_THAT(get_reason(compute_ftrl_plus_guarantee(make_named("shapley"), {1, 1})),
              HasSubstr("not harmonic"));
  const Game nearly =
      map_payoffs(make_named("sato"), [](int i, double u) { return u + 1e-5 * i * u * u; });
  EXPECT_THAT(get_reason(compute_ftrl_plus_guarantee(nearly, {1, 1})),
              HasSubstr("nearly harmonic"));
  EXPECT_THAT(get_reason(compute_ftrl_plus_guarantee(Game({2}, {1, 1}), {1})),
              HasSubstr("stationary"));

  const Game game = make_named("matching-pennies");
  const Profile center = barycenter(game.shape());
  const auto get_bound_reason = [&](const Doubles& q, const Doubles& eta, const Profile& start) {
    return get_reason(compute_regret_bound(compute_guarantee(game, q), eta, start));
  };
  EXPECT_THAT(get_bound_reason({1, 1}, {0.125, 0.126}, center), HasSubstr("player 2's step"));
  EXPECT_THAT(get_bound_reason({1, 0}, {0.1, 0.1}, center), HasSubstr("log-barrier"));
  EXPECT_THAT(get_bound_reason({1, 1}, {0.1, 0.1}, {{1, 0}, {0.5, 0.5}}), HasSubstr("face"));
  EXPECT_THAT([&] { compute_ftrl_plus_guarantee(game, {1}); }, throws_input_error("2 players"));
  EXPECT_THAT([&] { compute_ftrl_plus_guarantee(game, {1, 3}); }, throws_input_error("0 to 2"));
}

TEST(CouplingRange, EqualsMaxBregmanDivergenceOfVertex) {
  const Doubles x = {0.64, 0.32, 0.04};
  EXPECT_NEAR(compute_coupling_range(1, x), std::log(25), 1e-15);
  EXPECT_NEAR(compute_coupling_range(1 + 1e-12, x), std::log(25), 1e-10);
  EXPECT_NEAR(compute_coupling_range(2, x), (0.64 * 0.64 + 0.32 * 0.32 + 0.96 * 0.96) / 2, 1e-15);
  EXPECT_NEAR(compute_coupling_range(2, Doubles{1, 0}), 1, 1e-15);
  // For q = 1/2 it is 2 / sqrt(x_a) + 2 sum sqrt(x) - 4.
  EXPECT_NEAR(compute_coupling_range(0.5, x), 10 + 2 * (1 + std::sqrt(0.32)) - 4, 1e-14);
  EXPECT_EQ(compute_coupling_range(0, x), HUGE_VAL);
}

}  // namespace
}  // namespace ludyn::test
