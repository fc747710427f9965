#include "cli/support.hpp"
#include "language/support.hpp"
#include "ludyn/formats.hpp"
#include "support/files.hpp"

namespace ludyn::test {
namespace {

TEST(RulesCommand, ListsTheLibraryAndPrintsTemplates) {
  EXPECT_THAT(run_ludyn("rules").out, testing::ContainsRegex("  smith +flow  The Smith dynamics"));
  const nlohmann::json listing = run_for_json("rules");
  ASSERT_EQ(listing.at("rules").size(), 22);
  for (const nlohmann::json& entry : listing.at("rules")) {
    const std::string name = entry.at("name");
    EXPECT_EQ(run_ludyn("rules " + name).out, LearningRule::load(name).text());
    EXPECT_EQ(entry.at("text"), LearningRule::load(name).text());
  }
  EXPECT_EQ(run_for_json("rules logit").at("parameters").dump(), R"({"temperature":0.1})");
  expect_input_error("rules logti", "did you mean 'logit'?");
}

TEST(RuleObservations, CannotHaveTheNameOfAResult) {
  const TempDirectory directory;
  const std::string path = directory / "result.npz";
  for (const char* options :
       {"simulate siege --time 1 --energy --record 1",
        "simulate siege --dynamics omwu --steps 1 --eta theorem",
        "simulate siege --dynamics logit --time 1",
        "sweep siege --over dynamics=mwu,omwu --steps 1",
        ("simulate random:2x2 --games 2 --dynamics omwu --steps 1 --feedback bandit --noise 1 "
         "--adaptive --record 1")}) {
    const nlohmann::json json = run_for_json(fmt::format("{} -n 2 --out {}", options, path));
    for (const auto& [key, value] : json.items()) EXPECT_TRUE(language::is_result_name(key)) << key;
    for (const auto& [name, array] : read_npz(path).arrays)
      EXPECT_TRUE(language::is_result_name(name)) << name;
  }
}

TEST(RuleCheckpoints, MatchTheDefinitionAndTheParametersButNotTheText) {
  const TempDirectory directory;
  const std::string path = directory.write("my.rule", make_step_text("x = softmax(a * x)"));
  const std::string command =
      fmt::format("simulate siege --dynamics {} --steps 3 -n 2 --checkpoint {}", path,
                  directory / "checkpoint");
  const nlohmann::json expected = run_for_json(command).at("final");
  directory.write("my.rule", make_step_text("  u = a * x  # a comment\n  x = softmax(u)"));
  EXPECT_EQ(run_for_json(command).at("final"), expected);
  expect_input_error(command + " --set a=1,2", "the parameter a was 1,1 there and is 1,2 here");
  directory.write("my.rule", make_step_text("x = softmax(x / a)"));
  expect_input_error(command, "the checksum of each player's rule was");
}

TEST(RuleReports, NameTheRulesAndTheirParameters) {
  EXPECT_THAT(
      run_ludyn("simulate siege --dynamics mutant-mwu,ftrl --steps 2 -n 1 --set mu=0.5").out,
      testing::StartsWith("siege (2x2): mutant-mwu,ftrl for 2 steps, entropy, eta 0.1, "
                          "mu 0.5,-\n"));
}

TEST(RuleOptions, AreRejectedWithTheReason) {
  const TempDirectory directory;
  const std::pair<std::string, std::string> cases[] = {
      {directory.write("bad.rule", make_step_text("x = y")), "bad.rule:5:5: unknown name 'y'"},
      {"smith,mwu --time 1", "the flow smith and the discrete rule mwu"},
      {"smith,bnn,logit --time 1", "--dynamics has 3 values but the game has 2 players"},
      {"smith", "--dynamics smith requires a duration; give --time"},
      {"smith --time 1 --eta 1", "smith has no parameter 'eta'; it declares none"},
      {"smith --time 1 --temperature 1", "no parameter 'temperature'"},
      {"smith --steps 1", "--steps does not apply to --dynamics smith"},
      {"smith --time 1 --noise 1", "--noise does not apply to the written flow smith"},
      {"smith --time 1 --feedback bandit", "--feedback does not apply to --dynamics smith"},
      {"smith --time 1 --alternating", "--alternating does not apply to --dynamics smith"},
      {"logit --time 1 --discount 1", "it requires a built-in rule"},
      {"logit --time 1 --temperature 1 --set temperature=2", "is set twice"},
      {"mutant-mwu --time 1", "a discrete rule takes --steps"},
      {"mutant-mwu --steps 1 --set nu=1", "no parameter 'nu'; it declares eta, mu"},
      {"mutant-mwu --steps 1 --set mu", "is not NAME=LIST"},
      {"mutant-mwu --steps 1 --set mu=1,2,3", "the parameter mu has 3 values"},
      {"mutant-mwu --steps 1 --set eta=1 --eta 1", "set the same parameter"},
      {"mutant-mwu --steps 1 --eta theorem", "--eta theorem does not apply"},
      {"mutant-mwu --steps 1 --decay 0.5", "it requires a built-in rule"},
      {"mutant-mwu --steps 1 --lambda 1", "it requires a built-in rule"},
      {"mutant-mwu --steps 1 --lead-eta 1", "it requires a built-in rule"},
      {"mutant-mwu --steps 1 --adaptive", "it requires a built-in rule"},
      {"mutant-mwu --steps 1 --exploration 0.1", "--feedback sampled or bandit"},
      {"mwu --steps 1 --set eta=1", "--set does not apply to the built-in"}};
  for (const auto& [options, cause] : cases)
    expect_input_error("simulate matching-pennies --dynamics " + options, cause);
}

}  // namespace
}  // namespace ludyn::test
