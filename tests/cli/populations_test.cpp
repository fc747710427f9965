// Populations, sweeps and rule variants through the command line and its output files.

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "cli/support.hpp"

namespace ludyn::test {
namespace {

using Json = nlohmann::json;
using Table = std::vector<std::vector<std::string>>;

Table parse_csv(const std::string& csv) {
  Table table;
  std::istringstream lines(csv);
  for (std::string line; std::getline(lines, line);)
    boost::split(table.emplace_back(), line, boost::is_any_of(","));
  return table;
}

TEST(GamesOption, OneGameCanBeSavedAndReplayed) {
  const TempDirectory directory;
  const std::string command = " --dynamics ftrl --steps 50 --feedback sampled -n 2 --seed 4 --out ";
  const auto simulate_final = [&](const std::string& games) {
    run_for_json("simulate " + games + command + directory / "run.npz");
    return read_npz(directory / "run.npz").arrays.at("final");
  };
  const std::vector<double> population_row =
      get_row(simulate_final("random:3x4 --games 9"), 2 * 7 + 1);
  run_for_json("analyze random:3x4 --seed 4 --game-index 7 --save-game " + directory / "one.nfg");
  run_for_json("analyze random:3x4 --seed 4 --games 9 --save-games " + directory / "all.npy");

  EXPECT_THAT(run_for_json("simulate random:3x4 --games 1 --time 1")["notes"].dump(),
              testing::HasSubstr("do not generalize to other games"));
  EXPECT_EQ(get_row(simulate_final("random:3x4 --games 1 --game-index 7"), 1), population_row);
  for (const std::string& game :
       {std::string("random:3x4"), directory / "one.nfg", directory / "all.npy"})
    EXPECT_THAT(get_row(simulate_final(game + " --game-index 7"), 1),
                is_near(population_row, 1e-13))
        << game;
  EXPECT_THAT(get_row(simulate_final(directory / "all.npy --games all"), 2 * 7 + 1),
              is_near(population_row, 1e-13));
}

TEST(GamesOption, ReportsPerGameAndPooledResults) {
  const TempDirectory directory;
  const Json json =
      run_for_json("lyapunov random:2x3 --games 4 --game-index 10 -n 3 --time 5 --out " +
                   directory / "run.npz" + " --csv " + directory / "games.csv");
  const Arrays arrays = read_npz(directory / "run.npz").arrays;
  const Table table = parse_csv(read_whole_file(directory / "games.csv"));
  EXPECT_EQ(json["games"], 4);
  EXPECT_THAT(arrays.at("exponents").shape, testing::ElementsAre(12, 3));
  EXPECT_THAT(arrays.at("game_exponents").shape, testing::ElementsAre(4, 3, 3));
  ASSERT_EQ(table.size(), 5U);
  EXPECT_THAT(std::span(table[0]).first(4),
              testing::ElementsAre("game", "exponents_1", "exponents_1_low", "exponents_1_high"));
  double mean = 0;
  for (std::size_t k = 0; k < 4; ++k) {
    EXPECT_EQ(table[k + 1][0], std::to_string(10 + k));
    EXPECT_EQ(std::stod(table[k + 1][1]), arrays.at("game_exponents").row(k)[0]);
    mean += arrays.at("game_exponents").row(k)[0] / 4;
  }
  EXPECT_NEAR(json["exponents"][0]["mean"]["estimate"], mean, 1e-15);
}

TEST(GamesOption, AnalyzeSurveysTheGames) {
  const TempDirectory directory;
  const Json json =
      run_for_json("analyze potentialness:0.25:2x2x2 --games 50 --out " + directory / "run.npz");
  EXPECT_THAT(read_npz(directory / "run.npz").arrays.at("potentialness").values,
              is_near(std::vector(50, 0.25), 1e-14));
  EXPECT_LT(json["has_pure_equilibrium"]["low"], json["has_pure_equilibrium"]["high"]);
  EXPECT_EQ(run_for_json("analyze potential:3x3 --games 50")["has_pure_equilibrium"]["estimate"],
            1);
}

TEST(GamesOption, TheoremStepSizeIsTheMinimumOverGames) {
  const std::string command =
      "simulate weighted-harmonic:2x3 --dynamics ftrl+ --steps 5 --eta theorem ";
  double min_eta = INFINITY;
  for (const char* index : {"0", "1", "2"})
    min_eta =
        std::min(min_eta, run_for_json(command + "--game-index " + index)["eta"][1].get<double>());
  EXPECT_EQ(run_for_json(command + "--games 3")["eta"][1], min_eta);
}

TEST(Continuation, InheritsEveryVariantFromTheFile) {
  const TempDirectory directory;
  for (const std::string settings : {"ftrl+ --feedback bandit --noise 0.1 --decay 0.5 --lead-decay "
                                     "0.2 --lead-eta 0.3 --lead-exploration 0.4 --lambda 0.5",
                                     "ftrl+ --adaptive", "ftrl --alternating --discount 0.3"}) {
    const std::string command = "simulate harmonic:2x3 --game-seed 1 --games 3 -n 4 ";
    const std::string initial_command = fmt::format("{} --seed 5 --dynamics {}", command, settings);
    run_for_json(initial_command + " --steps 20 --out " + directory / "begun.npz");
    const Json continued = run_for_json(command + "--steps 30 --start " + directory / "begun.npz");
    const Json uninterrupted = run_for_json(initial_command + " --steps 50");
    EXPECT_NEAR(continued["regret"][1]["mean"]["estimate"],
                uninterrupted["regret"][1]["mean"]["estimate"], 1e-10)
        << settings;
  }
}

// One step from the barycenter moves the score by eta, whatever the discount.
TEST(SweepCommand, PrintsATidyCsvOrSavesIt) {
  const TempDirectory directory;
  write_game(Game({2}, {1, 0}), directory / "one.json");
  const std::string command =
      "sweep " + directory / "one.json" +
      " --dynamics ftrl --steps 1 --start barycenter --over eta=1:3:3 --over discount=0,0.1";
  const CliResult result = run_ludyn(command);
  EXPECT_THAT(result.err, testing::HasSubstr("Audit"));
  const Table table = parse_csv(result.out);
  ASSERT_EQ(table.size(), 7U);
  EXPECT_THAT(std::span(table[0]).first(5),
              testing::ElementsAre("eta", "discount", "nash_gap", "nash_gap_low", "nash_gap_high"));
  EXPECT_THAT(table, testing::Each(testing::SizeIs(table[0].size())));
  EXPECT_THAT(std::span(table[4]).first(2), testing::ElementsAre("2", "0.1"));
  EXPECT_NEAR(std::stod(table[4][2]), logistic(-2), 1e-15);

  EXPECT_NEAR(run_for_json(command + " --out " +
                           directory / "table.csv")["rows"][3]["nash_gap"]["estimate"],
              logistic(-2), 1e-15);
  EXPECT_EQ(read_whole_file(directory / "table.csv"), result.out);
  run_for_json(command + " --out " + directory / "table.npz");
  EXPECT_THAT(read_npz(directory / "table.npz").arrays.at("eta").values,
              testing::ElementsAre(1, 1, 2, 2, 3, 3));
}

TEST(VolumeCommand, ReportsBothVolumesOfADiscreteRule) {
  const Json json = run_for_json(
      "volume matching-pennies --dynamics ftrl --steps 200 --center 0.95,0.05;0.95,0.05 --radius "
      "0.1 -n 500");
  EXPECT_EQ(json["verdict"], "shrinking");
  EXPECT_EQ(json["ratio"], json["shahshahani"]["ratio"]);
  EXPECT_EQ(json["score"]["verdict"], "growing");
}

}  // namespace
}  // namespace ludyn::test
