#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <set>
#include <thread>

#include "cli/support.hpp"

namespace ludyn::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Simulate, ReportsItsResolvedSettingsAndSavesItsArrays) {
  const TempDirectory directory;
  const Json json = run_for_json("simulate " + get_data_path("matching-pennies.nfg") +
                                 " --dynamics ftrl+ --steps 200 --start 0.8,0.2;1/2,1/2 --out " +
                                 directory / "run.npz");
  EXPECT_EQ(json["eta"], Json({0.1, 0.1}));
  EXPECT_EQ(json["lambda"], Json({1, 1}));
  EXPECT_EQ(json["regularizer"], Json({"entropy", "entropy"}));
  EXPECT_EQ(json["trajectories"], 1);
  EXPECT_EQ(json["backend"], "cpu");
  for (const char* key : {"version", "device", "seconds", "seed", "precision", "audit"})
    EXPECT_FALSE(json.at(key).is_null());
  EXPECT_NEAR(json["regret"][0]["mean"]["estimate"], 5.132300923, 1e-7);

  const Archive saved = read_npz(directory / "run.npz");
  EXPECT_EQ(Json::parse(saved.texts.at("report")), json);
  EXPECT_THAT(saved.arrays.at("final").values,
              is_near({0.6339280434, 0.3660719566, 0.4701400868, 0.5298599132}, 1e-7));
  EXPECT_THAT(saved.arrays.at("start").shape, ElementsAre(1, 4));
  EXPECT_THAT(saved.arrays.at("scores").shape, ElementsAre(1, 4));
  EXPECT_THAT(saved.arrays.at("regret").shape, ElementsAre(1, 2));
  EXPECT_THAT(saved.arrays.at("nash_gap").shape, ElementsAre(1));
  EXPECT_EQ(read_game(directory / "run.npz").payoffs(), load_game("matching-pennies").payoffs());
}

TEST(Simulate, ContinuationInheritsSavedSettings) {
  const TempDirectory directory;
  const std::string command =
      "simulate harmonic:2x3 --dynamics ftrl+ --lambda 0 --eta 0.2 --regularizer "
      "tsallis:0.5,euclidean --first 7 -n 5";
  run_for_json(command + " --steps 90 --out " + directory / "whole.npz");
  run_for_json(command + " --steps 50 --out " + directory / "part.npz");
  const Json json = run_for_json("simulate harmonic:2x3 --steps 40 --first 9 --start " +
                                 directory / "part.npz" + " --out " + directory / "part.npz");
  EXPECT_EQ(json["elapsed"], 90);
  for (const std::string name : {"final", "regret"}) {
    const Array uninterrupted = read_npz(directory / "whole.npz").arrays.at(name);
    const std::span expected = std::span(uninterrupted.values).subspan(2 * uninterrupted.shape[1]);
    EXPECT_THAT(read_npz(directory / "part.npz").arrays.at(name).values,
                is_near({expected.begin(), expected.end()}, 1e-12));
  }
}

// The file contains the first 100 steps of a 200-step case in expected.json.
TEST(Simulate, ContinuesAFormat1File) {
  const Json json = run_for_json("simulate matching-pennies --steps 100 --start " +
                                 get_data_path("result-format-1.npz"));
  EXPECT_NEAR(json["final"][0][0]["max"], 0.6316093652, 1e-7);
  EXPECT_NEAR(json["regret"][0]["max"], 5.189556153, 1e-7);
}

TEST(Simulate, PrintsARegretBoundOnlyIfTheTheoremApplies) {
  const std::string command = "simulate matching-pennies --dynamics ftrl+ --steps 10 --eta theorem";
  EXPECT_THAT(run_ludyn(command + " --start barycenter").out, HasSubstr("11.0904"));
  for (const std::string options : {" --regularizer log-barrier", " --start 1,0;0.5,0.5"}) {
    const Json json = run_for_json(command + options);
    EXPECT_TRUE(json.at("regret_bound").is_null());
    EXPECT_THAT(json["notes"][0].get<std::string>(), HasSubstr("no regret bound"));
  }
}

TEST(Summaries, ReportResultsAndDevice) {
  const std::string summary = run_ludyn("simulate sato --time 3000 -n 8 --record 0,10").out;
  for (const char* expected :
       {"Final strategies", "Rock", "Mean path", "statistics alone", "Ran on cpu"})
    EXPECT_THAT(summary, HasSubstr(expected));
  EXPECT_THAT(
      run_ludyn("recurrence matching-pennies --time 30 --radius 1e-4 --start 0.8,0.2;0.5,0.5").out,
      HasSubstr("First return time: 7.00278; return count: 4"));
  EXPECT_THAT(run_ludyn("volume matching-pennies --time 1 --radius 0.1 -n 200").out,
              testing::AllOf(HasSubstr("preserved to within"), HasSubstr("hits are needed")));
  EXPECT_THAT(run_ludyn("devices").out, HasSubstr("cpu: "));
}

TEST(RecurrenceCommand, AddsARadiusAxisOnlyForMultipleRadii) {
  const TempDirectory directory;
  const std::string command = "recurrence siege --time 15 -n 50 --out " + directory / "run.npz";
  const Json one_radius = run_for_json(command + " --radius 0.1");
  EXPECT_THAT(read_npz(directory / "run.npz").arrays.at("first_return").shape, ElementsAre(50));
  const Json two_radii = run_for_json(command + " --radius 0.1,0.2");
  EXPECT_THAT(read_npz(directory / "run.npz").arrays.at("returns").shape, ElementsAre(50, 2));
  EXPECT_EQ(two_radii["by_radius"][0]["returned"], one_radius["returned"]);
  double total = 0;
  for (const char* key : {"returned", "never_left", "not_returned"})
    total += one_radius[key]["estimate"].get<double>();
  EXPECT_DOUBLE_EQ(total, 1);
}

TEST(VolumeCommand, ReportsNullForAnUnreliableEstimate) {
  const std::string command =
      "volume prisoners-dilemma --time 20 --center 0.98,0.02;0.98,0.02 --radius 0.4 -n 1000 "
      "--method ";
  const Json jacobian = run_for_json(command + "jacobian");
  EXPECT_TRUE(jacobian.at("ratio").is_null());
  EXPECT_EQ(jacobian["verdict"], "undecided");
  EXPECT_EQ(run_for_json(command + "membership")["verdict"], "growing");
}

TEST(AnalyzeCommand, SavesComponentsThatCanBeSimulated) {
  const TempDirectory directory;
  const Json json = run_for_json("analyze siege --save-harmonic " + directory / "h.nfg" +
                                 " --save-potential " + directory / "p.json" + " --dot " +
                                 directory / "g.dot" + " --out " + directory / "a.npz");
  EXPECT_NEAR(json["potentialness"], 0.349731135, 1e-8);
  EXPECT_NEAR(json["measure"][0][1], 5.0 / 11, 1e-9);
  EXPECT_THAT(read_npz(directory / "a.npz").arrays.at("harmonic").shape, ElementsAre(2, 2, 2));
  EXPECT_THAT(read_whole_file(directory / "g.dot"), HasSubstr("digraph"));
  EXPECT_EQ(run_for_json("analyze " + directory / "p.json")["is_potential"], true);
  EXPECT_EQ(
      run_for_json("volume " + directory / "h.nfg" + " --time 1 --radius 0.2 -n 200")["verdict"],
      "preserved");
}

TEST(AnalyzeCommand, AcceptsAJointDistribution) {
  const Json json = run_for_json("analyze twins --joint 0,0,0,0;0,1/2,0,0;0,0,0,0;0,0,0,1/2");
  EXPECT_NEAR(json["coarse_correlated_gap"], -1.0 / 6, 1e-12);
}

TEST(GamesCommand, ListsOnlyLoadableGames) {
  const Json json = run_for_json("games");
  ASSERT_GE(json["catalogue"].size(), 10U);
  for (const Json& entry : json["catalogue"]) {
    EXPECT_EQ(run_ludyn("simulate " + entry["name"].get<std::string>() + " --time 1 -n 2").status,
              0)
        << entry;
  }
}

TEST(Reproduce, EveryClaimHoldsAndEveryControlFails) {
  const Json json = run_for_json("reproduce");
  std::set<int> claims;
  for (const Json& row : json["rows"]) {
    const double sign = row["expected"] == "below" ? 1 : -1;
    EXPECT_LT(sign * row["measured"]["value"].get<double>(), sign * row["threshold"].get<double>())
        << row;
    EXPECT_GT(sign * row["control"]["value"].get<double>(), sign * row["threshold"].get<double>())
        << row;
    claims.insert(row["claim"].get<int>());
  }
  EXPECT_EQ(claims.size(), 10U);
}

TEST(Backend, CudaNeverFallsBackToTheCpu) {
  const CliResult result = run_ludyn("simulate siege --time 1 -n 2 --backend cuda");
  if (devices().gpus.empty()) {
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("requires a GPU"));
  } else {
    EXPECT_THAT(result.out, HasSubstr("Ran on cuda"));
  }
}

bool has_sigint_handler(pid_t pid) {
  const std::string status = read_whole_file(fmt::format("/proc/{}/status", pid));
  return (std::stoull(status.substr(status.find("SigCgt:") + 7), nullptr, 16) >> (SIGINT - 1) &
          1) != 0;
}

TEST(Program, ExitsCleanlyOnSigint) {
  const TempDirectory directory;
  const std::string output_path = directory.write("run.npz", "an earlier result");
  const std::string program_path = get_program_directory() / "ludyn";
  const pid_t child = fork();
  if (child == 0) {
    execl(program_path.c_str(), "ludyn", "simulate", "sato", "--time=1e12", "--backend=cpu",
          "--out", output_path.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  while (!has_sigint_handler(child)) {
    ASSERT_EQ(waitpid(child, &status, WNOHANG), 0);
    std::this_thread::yield();
  }
  kill(child, SIGINT);
  waitpid(child, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) == 130);
  EXPECT_EQ(read_whole_file(output_path), "an earlier result");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), 1);
}

}  // namespace
}  // namespace ludyn::test
