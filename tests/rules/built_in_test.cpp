// The built-in rules, written in the rule language, must give the same results.

#include <fmt/format.h>

#include "rules/support.hpp"

namespace ludyn::test {
namespace {

constexpr int kComparedStepCount = 12;

std::string make_optimistic_text(const std::string& initial_prediction) {
  return fmt::format(R"(
parameter eta = 0.1
state y = scores(start)
state g = {}
strategy = choice(y)
step:
    g = payoffs(choice(y + eta * g))
    y = y + eta * g
)",
                     initial_prediction);
}

class RewrittenRule : public WrittenRuleTest {
 protected:
  /// `texts` has one rule for all players, or one for each. They take the settings of `built_in`.
  static void expect_same_results(const Game& game, const Learning& built_in,
                                  const std::vector<std::string>& texts) {
    Learning written = built_in;
    written.lambda.clear();
    for (const std::string& text : texts) written.rules.push_back(LearningRule::parse(text));
    const auto expected = simulate(game, {.learning = built_in, .batch = make_batch(3)});
    const auto actual = simulate(game, {.learning = written, .batch = make_batch(3)});
    const double tolerance = select_tolerance(built_in.time ? 1e-6 : 1e-10, 1e-4);
    std::map<std::string, double> scales{
        {"start", 0}, {"final", 1}, {"average", 1}, {"nash_gap", 10}, {"action_regret", 10}};
    if (built_in.draws_actions()) scales.insert({{"frequencies", 1}, {"realized_regret", 10}});
    for (const auto& [name, scale] : scales) {
      EXPECT_THAT(get_values(actual, name), is_near(get_values(expected, name), scale * tolerance))
          << name << " of" << texts[0];
    }
  }

  /// Compares the selected ones of mirror-prox, optimistic FTRL and the flow, which are the cases
  /// from `first_case` on.
  static void expect_same_rules(const Game& game, const std::vector<Regularizer>& regularizers,
                                int first_case, int stride) {
    std::array<std::pair<Learning, std::string>, 3> rules{
        {{make_ftrl_plus(kComparedStepCount, 0.1, 1), kMirrorProxText},
         {make_flow(1), kScoreFlowText},
         {make_ftrl_plus(kComparedStepCount, 0.1, 0), make_optimistic_text("payoffs(start)")}}};
    for (auto& [learning, text] : rules) {
      learning.regularizer = regularizers;
      if (is_case_selected(first_case++, stride)) expect_same_results(game, learning, {text});
    }
  }
};
INSTANTIATE_TEST_SUITE_P(On, RewrittenRule, list_targets(), testing::PrintToStringParamName());

TEST_P(RewrittenRule, MatchesWithEachRegularizer) {
  int first_case = 0;
  for (const double q : {0.7, 1.0, 2.0, 0.0, 0.5, 1.5}) {
    SCOPED_TRACE(q);
    expect_same_rules(make_offset_game("2x3"), {{q}}, std::exchange(first_case, first_case + 3),
                      18);
  }
}

TEST_P(RewrittenRule, MatchesWithThreePlayersAndMixedRegularizers) {
  expect_same_rules(make_offset_game("2x4x3"), {{1}, {2}, {0.5}}, 0, 3);
}

TEST_P(RewrittenRule, MatchesInLargeGames) {
  expect_same_rules(make_offset_game("24x24"), {{1}}, 0, 3);
  expect_same_rules(make_offset_game("8x8x8"), {{1}}, 1, 3);
}

TEST_P(RewrittenRule, ReplicatorEquationMatchesTheFlowOfScores) {
  int index = 0;
  for (const Game& game : {make_offset_game("2x3"), rescale_payoffs(load_game("siege"), 1, -1e6),
                           make_offset_game("2x4x3"), make_offset_game("24x24")}) {
    if (is_case_selected(index++, 4)) expect_same_results(game, make_flow(3), {kReplicatorText});
  }
}

TEST_P(RewrittenRule, MatchesWithRandomFeedback) {
  int index = 0;
  for (const Feedback feedback : {Feedback::bandit, Feedback::sampled, Feedback::full}) {
    SCOPED_TRACE(get_name(feedback));
    for (const double lambda : {1, 0}) {
      if (!is_case_selected(index++, 6)) continue;
      Learning learning = make_ftrl_plus(kComparedStepCount, 0.02, lambda);
      learning.feedback = feedback;
      learning.noise = {0.3, 0.5, 0.1};
      if (learning.draws_actions()) {
        learning.exploration = 0.4;
        learning.exploration_decay = 0.25;
      }
      const char* prediction = learning.draws_actions() ? "0" : "payoffs(start)";
      expect_same_results(make_offset_game("2x4x3"), learning,
                          {lambda == 1 ? kMirrorProxText : make_optimistic_text(prediction)});
    }
  }
}

TEST_P(RewrittenRule, MatchesWithAlternation) {
  Learning learning = make_ftrl(kComparedStepCount, 0.2);
  learning.alternating = true;
  if (is_case_selected(0, 2)) expect_same_results(make_offset_game("2x4x3"), learning, {kFtrlText});
  learning.noise = {0.3};
  if (is_case_selected(1, 2)) expect_same_results(make_offset_game("2x3"), learning, {kFtrlText});
}

// The optimistic player has one call, so it presents its strategy in the other's first call.
TEST_P(RewrittenRule, MatchesWithARuleAndAStepSizePerPlayer) {
  Learning learning = make_ftrl_plus(kComparedStepCount, 0, 0);
  learning.eta = {0.1, 0.25};
  learning.lambda = {1, 0};
  expect_same_results(make_offset_game("2x3"), learning,
                      {kMirrorProxText, make_optimistic_text("payoffs(start)")});
}

}  // namespace
}  // namespace ludyn::test
