// Sweeps over rules and over their parameters, through the command line.

#include "cli/support.hpp"

namespace ludyn::test {
namespace {

TEST(SweepCommand, GivesEachSettingToTheRulesThatHaveIt) {
  const auto json = run_for_json(
      "sweep siege -n 2 --steps 3 --time 1 --eta 0.3 --set mu=0.2 --regularizer euclidean "
      "--over dynamics=mwu,mirror-prox,regret-matching,mutant-mwu,smith");
  const auto& rules = json["comparison"]["rules"];
  EXPECT_EQ(rules[0]["eta"][0], 0.3);
  EXPECT_EQ(rules[0]["regularizer"][0], "entropy");
  EXPECT_EQ(rules[1]["regularizer"][0], "euclidean");
  EXPECT_FALSE(rules[2]["parameters"].contains("eta"));
  EXPECT_EQ(rules[3]["parameters"]["eta"][0], 0.3);
  EXPECT_EQ(rules[3]["parameters"]["mu"][0], 0.2);
  EXPECT_EQ(rules[4]["time"], 1);
  EXPECT_EQ(json["rows"][4]["dynamics"], "smith");
  EXPECT_EQ(json["rows"][4]["log10_nash_gap_verdict"], "undecided");
}

TEST(SweepCommand, TemperatureSeparatesQLearningFromTheReplicator) {
  const auto json = run_for_json(
      "sweep siege -n 20 --time 20 --temperature 0.4 --over dynamics=replicator,q-learning,logit "
      "--for converge --gap 0.01");
  const auto& rules = json["comparison"]["rules"];
  EXPECT_FALSE(rules[0].contains("discount"));
  EXPECT_EQ(rules[1]["discount"][0], 0.4);
  EXPECT_EQ(rules[2]["parameters"]["temperature"][0], 0.4);
  // The logit flow converges by its own criterion, which does not rank it against a Nash gap.
  EXPECT_GT(json["rows"][2]["converged_difference"]["low"], 0);
  EXPECT_EQ(json["rows"][2]["converged_verdict"], "undecided");
  EXPECT_THAT(json["notes"].dump(), testing::HasSubstr("The criteria differ"));
}

TEST(SweepCommand, PrintsAComparisonAsCsvAndText) {
  const CliResult result =
      run_ludyn("sweep siege -n 2 --steps 3 --over dynamics=mwu,mwu --for converge --gap 1e-9");
  EXPECT_THAT(result.out,
              testing::StartsWith("dynamics,criterion,converged_verdict,time_spent_verdict,"));
  EXPECT_THAT(result.out, testing::HasSubstr("\nmwu #2,nash_gap,undecided,undecided,0,0,"));
  EXPECT_THAT(result.err, testing::HasSubstr("Mean differences from mwu, paired by start"));
}

TEST(SweepCommand, RejectsInvalidAxesAndComparisons) {
  for (const auto& [options, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"--dynamics mwu --over steps=1,2", "the names are eta, q, noise, discount, mix"},
           {"--dynamics mutant-mwu --over nu=1,2", "the names are eta, mu, noise, mix"},
           {"--dynamics regret-matching --over eta=1,2", "the names are noise, mix"},
           {"--dynamics mutant-mwu --over mu=1,2 --set mu=3", "set the same parameter"},
           {"--dynamics mutant-mwu --over eta=1,2 --eta 3", "set the same parameter"},
           {"--over dynamics=mwu,omwu --dynamics flow", "set the same parameter"},
           {"--over dynamics=mwu,mvu", "unknown rule 'mvu'"},
           {"--over dynamics=mwu,smith", "give --time"},
           {"--over dynamics=mwu,omwu --time 1", "--time applies to none"},
           {"--over dynamics=mwu,omwu --set mu=1", "--set mu applies to none"},
           {"--over dynamics=mwu,omwu --over lambda=0,1", "--over lambda applies to none"},
           {"--over dynamics=mwu,omwu --eta theorem", "--eta theorem"},
           {"--over dynamics=mwu,omwu --for converge --gap 1e-20", "below the rounding error"},
           {"--over dynamics=mwu,omwu --for lyapunov", "give --for simulate"}})
    expect_input_error("sweep siege --steps 5 " + options, cause);
}

}  // namespace
}  // namespace ludyn::test
