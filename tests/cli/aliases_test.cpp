// The aliases that docs/manual.md lists for rules, options and swept parameters.
#include <fmt/format.h>

#include "cli/support.hpp"
#include "support/files.hpp"

namespace ludyn::test {
namespace {

/// Expects `command` to give the same report with the `alias` options as with the `canonical` ones.
void expect_equivalent(const std::string& command, const std::string& alias,
                       const std::string& canonical) {
  const auto get_report = [&](const std::string& options) {
    nlohmann::json json = run_for_json(fmt::format("{} {} -n 4 --backend cpu", command, options));
    json.erase("seconds");
    return json;
  };
  EXPECT_EQ(get_report(alias), get_report(canonical)) << alias;
}

TEST(Aliases, RulesMatchTheirCanonicalSettings) {
  const std::string continuous = "simulate siege --time 3 --dynamics";
  expect_equivalent(continuous, "replicator", "flow --regularizer entropy");
  expect_equivalent(continuous, "replicator --regularizer entropy", "flow");
  expect_equivalent(continuous, "q-learning --temperature 0.1,0.3", "flow --discount 0.1,0.3");
  expect_equivalent(continuous, "q-learning --discount 0.2", "flow --discount 0.2");

  const std::string discrete = "simulate siege --steps 20 --dynamics";
  expect_equivalent(discrete, "mwu", "ftrl --regularizer entropy");
  expect_equivalent(discrete, "mwu --temperature 0.2", "ftrl --discount 0.2");
  expect_equivalent(discrete, "omwu", "ftrl+ --lambda 0 --regularizer entropy");
  expect_equivalent(discrete, "omwu --lambda 0", "omwu");
  expect_equivalent(discrete, "mirror-prox", "ftrl+ --lambda 1");
  expect_equivalent(discrete, "mirror-prox --regularizer euclidean",
                    "ftrl+ --lambda 1 --regularizer euclidean");
}

TEST(Aliases, SweptParametersMatchTheirCanonicalNames) {
  const std::string command = "sweep siege --time 3";
  expect_equivalent(command, "--dynamics q-learning --over temperature=0.1,0.4",
                    "--over discount=0.1,0.4");
  expect_equivalent(command, "--over potentialness=0.2,0.7", "--over mix=0.2,0.7");
}

TEST(Aliases, ContinuationInheritsTheTemperature) {
  const TempDirectory directory;
  const std::string path = directory / "first.npz";
  const std::string command = "simulate siege --time 1";
  run_for_json(command + " --dynamics q-learning --temperature 0.1 -n 4 --backend cpu --out " +
               path);
  expect_equivalent(command + " --start " + path, "--dynamics q-learning", "--discount 0.1");
  expect_input_error("sweep siege --time 1 --over temperature=1,2 --start " + path,
                     "a sweep cannot continue a run");
}

TEST(Aliases, ConflictingSettingsAreRejected) {
  for (const std::string rule : {"replicator --time 1", "q-learning --temperature 1 --time 1",
                                 "mwu --steps 1", "omwu --steps 1"}) {
    for (const char* command :
         {"simulate siege --regularizer entropy,euclidean", "sweep siege --over q=1,2"})
      expect_input_error(fmt::format("{} --dynamics {}", command, rule), "requires the entropy");
  }
  const std::string discrete = "simulate siege --steps 1 --dynamics ";
  expect_input_error(discrete + "omwu --lambda 0.5", "sets --lambda to 0");
  expect_input_error(discrete + "mirror-prox --lambda 0.5", "sets --lambda to 1");
  expect_input_error(discrete + "replicator", "--steps does not apply");
  const std::string continuous = "simulate siege --time 1 ";
  expect_input_error(continuous + "--dynamics q-learning", "requires --temperature");
  expect_input_error(continuous + "--temperature 1 --discount 1", "an alias of --discount");

  expect_input_error(continuous + "--temperature -1", "(--temperature sets --discount)");
  expect_input_error(continuous + "--dynamics mwu", "(--dynamics mwu sets --dynamics ftrl)");
  const std::string swept = "sweep siege --steps 1 --dynamics omwu --over ";
  expect_input_error(swept + "lambda=0,1", "sets --lambda to 0");
  expect_input_error(swept + "temperature=0,1 --discount 1", "--discount");
  expect_input_error(swept + "temperature=0,1 --over discount=0,1", "twice");
}

// At temperature T, a symmetric logit equilibrium has m = 2 x - 1 with m = tanh(m / (2 T)). For
// T = 0.4 the root m = 0 is unstable, and the stable roots are +-0.7104.
TEST(Aliases, QLearningConvergesToTheLogitEquilibria) {
  double m = 1;
  for (int k = 0; k < 200; ++k) m = std::tanh(m / 0.8);
  const nlohmann::json json = run_for_json(
      "converge coordination --dynamics q-learning --temperature 0.4 --time 300 --gap 1e-8 -n 32");
  EXPECT_EQ(json["converged"]["estimate"], 1);
  std::vector<double> roots;
  for (const nlohmann::json& basin : json["basins"]) {
    for (const nlohmann::json& strategy : basin["equilibrium"])
      roots.push_back(2 * strategy[0].get<double>() - 1);
    EXPECT_NEAR(basin["equilibrium"][0][0], basin["equilibrium"][1][0], 1e-6);
  }
  std::ranges::sort(roots);
  EXPECT_THAT(roots, is_near({-m, -m, m, m}, 1e-6));
}

}  // namespace
}  // namespace ludyn::test
