#include "language/support.hpp"
#include "report/json_parts.hpp"
#include "settings/learning_table.hpp"
#include "settings/resolve.hpp"
#include "settings/written_rules.hpp"
#include "support/files.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;

/// Reads, inherits and resolves the options for two players.
Learning resolve_options(const OptionValues::Texts& texts, const Start& start = {}) {
  return resolve(inherit_settings(read_learning(OptionValues(texts), start), start), 2,
                 Precision::f64);
}

/// The settings pass through JSON, as those of a saved result do.
Start make_continuation(const OptionValues::Texts& texts) {
  Continuation continuation;
  continuation.learning = report::decode_learning(report::encode_learning(resolve_options(texts)));
  return continuation;
}

const OptionValues::Texts kMixedRuleOptions{{"--dynamics", {"mutant-mwu, omwu"}},
                                            {"--steps", {"5"}},
                                            {"--eta", {"0.2,0.3"}},
                                            {"--set", {"mu=0.5"}},
                                            {"--noise", {"0.25"}}};

TEST(RuleSettings, GiveEachPlayerItsRuleAndParameters) {
  const Learning learning = resolve_options(kMixedRuleOptions);
  EXPECT_EQ(learning.dynamics, Dynamics::ftrl);
  EXPECT_THAT(get_rule_parameters(learning, 0), ElementsAre(0.2, 0.5));
  EXPECT_THAT(get_rule_parameters(learning, 1), ElementsAre(0.3));
  EXPECT_TRUE(has_fixed_point_criterion(learning));
  const report::Json json = report::encode_learning(learning);
  EXPECT_EQ(json["dynamics"], "mutant-mwu,omwu");
  EXPECT_EQ(json["parameters"].dump(), R"({"eta":[0.2,0.3],"mu":[0.5,null]})");
  EXPECT_EQ(report::encode_learning(resolve(learning, 2, Precision::f64)), json);
}

TEST(RuleSettings, AcceptTextsWithTheirOwnDefaultsAndObservations) {
  const Learning learning =
      resolve_options({{"--dynamics",
                        {make_step_text("observe u = max(a, 0); observe w = 1"),
                         "parameter a = 7\nstrategy = start\nstep: observe w = a; observe z = 1"}},
                       {"--steps", {"1"}}});
  EXPECT_THAT(learning.parameters.at("a"), ElementsAre(1, 7));
  EXPECT_THAT(list_observation_names(learning), ElementsAre("u", "w", "z"));
  EXPECT_FALSE(has_fixed_point_criterion(learning));
}

TEST(RuleSettings, AcceptAPathWithAComma) {
  const TempDirectory directory;
  const std::string path = directory.write("a,b.rule", make_step_text(""));
  EXPECT_EQ(get_dynamics_name(resolve_options({{"--dynamics", {path}}, {"--steps", {"1"}}})), path);
}

TEST(RuleSettings, UseTheBuiltInRuleForItsNameAlone) {
  EXPECT_TRUE(resolve_options({{"--dynamics", {"mwu"}}, {"--steps", {"1"}}}).rules.empty());
  const Learning learning = resolve_options(
      {{"--dynamics", {"logit,q-learning"}}, {"--time", {"1"}}, {"--temperature", {"2,3"}}});
  EXPECT_EQ(learning.dynamics, Dynamics::flow);
  EXPECT_THAT(get_rule_parameters(learning, 1), ElementsAre(1, 3));
  EXPECT_FALSE(has_discount(learning));
}

TEST(RuleSettings, RejectNonFiniteParameters) {
  Learning learning{.time = 1, .rules = {LearningRule::load("logit")}};
  for (const double value : {double{NAN}, double{INFINITY}, 1e39}) {
    learning.parameters["temperature"] = {value};
    EXPECT_THAT([&] { resolve(learning, 2, Precision::f32); }, throws_input_error("finite in f32"));
  }
}

TEST(RuleSettings, AreInheritedByAContinuationOfTheSameRule) {
  const Start start = make_continuation(kMixedRuleOptions);
  const Learning kept = resolve_options({{"--steps", {"1"}}}, start);
  EXPECT_THAT(get_rule_parameters(kept, 0), ElementsAre(0.2, 0.5));
  EXPECT_THAT(kept.noise, ElementsAre(0.25, 0.25));
  const Learning changed = resolve_options({{"--dynamics", {"mutant-mwu,omwu"}},
                                            {"--steps", {"1"}},
                                            {"--eta", {"1"}},
                                            {"--noise", {"0.5"}}},
                                           start);
  EXPECT_THAT(get_rule_parameters(changed, 0), ElementsAre(1, 0.5));
  const Learning from_cpp = resolve(inherit_settings({.steps = 1}, start), 2, Precision::f64);
  EXPECT_TRUE(from_cpp.rules == kept.rules);
  EXPECT_THAT(get_rule_parameters(from_cpp, 1), ElementsAre(0.3));
}

TEST(RuleSettings, AreNotInheritedByAnotherRule) {
  const Start start = make_continuation(kMixedRuleOptions);
  const Learning written =
      resolve_options({{"--dynamics", {"mutant-mwu"}}, {"--steps", {"1"}}}, start);
  EXPECT_THAT(get_rule_parameters(written, 0), ElementsAre(0.1, 0.1));
  EXPECT_TRUE(written.noise.empty());
  const Learning built_in = resolve_options({{"--dynamics", {"ftrl"}}, {"--steps", {"1"}}}, start);
  EXPECT_TRUE(built_in.rules.empty() && built_in.noise.empty());
  const Learning after_built_in = resolve_options(
      {{"--dynamics", {"extragradient"}}, {"--steps", {"1"}}},
      make_continuation({{"--dynamics", {"ftrl"}}, {"--steps", {"1"}}, {"--eta", {"2"}}}));
  EXPECT_THAT(get_rule_parameters(after_built_in, 0), ElementsAre(0.1));
}

// A stream has 2^48 observations of 2^18 words each.
TEST(RuleSettings, StayWithinTheRandomStreams) {
  const auto check = [](const std::string& statements, std::int64_t steps, int action_count) {
    const Learning learning{
        .steps = steps, .noise = {1}, .rules = {LearningRule::parse(make_step_text(statements))}};
    check_random_feedback(resolve(learning, 1, Precision::f64), {action_count}, 0);
  };
  const std::string four_calls = "x = payoffs(payoffs(payoffs(payoffs(x))))";
  check(four_calls, 1LL << 46, 1 << 17);
  EXPECT_THAT([&] { check(four_calls, (1LL << 46) + 1, 2); },
              throws_input_error("random feedback"));
  check("x = normal()", (1LL << 44) - 1, (1 << 17) - 1);
  EXPECT_THAT([&] { check("x = normal()", 1LL << 44, 2); }, throws_input_error("normal() allows"));
  EXPECT_THAT([&] { check("x = normal()", 1, 1 << 17); }, throws_input_error("normal() requires"));
}

}  // namespace
}  // namespace ludyn::test
