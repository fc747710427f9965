#include <fmt/format.h>
#include <sys/resource.h>

#include "cli/support.hpp"
#include "support/process.hpp"

namespace ludyn::test {
namespace {

class BadInput : public testing::Test {
 protected:
  /// Expects an input error that leaves an existing --out file unchanged.
  void expect_rejected(const std::string& line, const std::string& cause) {
    const std::string output_path = directory.write("earlier.npz", "an earlier result");
    expect_input_error(line.contains("--out") ? line : line + " --out " + output_path, cause);
    EXPECT_EQ(read_whole_file(output_path), "an earlier result") << line;
  }

  TempDirectory directory;
};

TEST_F(BadInput, Games) {
  expect_rejected("simulate no-such-game --time 1", "ludyn games");
  expect_rejected("simulate harmonic:3y3 --time 1", "3y3");
  expect_rejected(
      "simulate " +
          directory.write("short.nfg", "NFG 1 R \"\" { \"a\" \"b\" } { 2 2 } 1 2 3 4 5 6 7") +
          " --time 1",
      "8");
  expect_rejected("simulate siege --time 1 --game-seed 3", "--game-seed does not apply");
  expect_rejected("simulate --time 1", "GAME");
}

TEST_F(BadInput, Starts) {
  const std::string command = "simulate siege --time 1 --start ";
  expect_rejected(command + "0.8,0.3;0.5,0.5", "off the simplex");
  expect_rejected(command + "nan,1;0.5,0.5", "nan");
  expect_rejected(command + "0.5,0.5", "the game is 2x2");
  expect_rejected(command + "centre", "barycenter");
  expect_rejected(command + directory / "missing.npy", "missing.npy");
  write_game(load_game("siege"), directory / "cube.npy");
  expect_rejected(command + directory / "cube.npy", "off the simplex");
  write_game(load_game("sato"), directory / "wide.npy");
  expect_rejected(command + directory / "wide.npy", "one row of 4 values");
  write_game(load_game("siege"), directory / "game.npz");
  expect_rejected(command + directory / "game.npz", "cannot be continued");
  run_for_json("simulate siege --time 1 -n 3 --out " + directory / "three.npz");
  expect_rejected("simulate dawkins --time 1 --start " + directory / "three.npz", "another game");
  expect_rejected(command + directory / "three.npz" + " -n 4", "trajectories 0 to 2");
  expect_rejected(command + directory / "three.npz" + " --regularizer euclidean",
                  "--regularizer entropy");
}

TEST_F(BadInput, Populations) {
  const std::string stack = directory / "stack.npy";
  write_npy(Games::family("random:2x2", 0, 3).payoffs(), stack);
  expect_rejected("simulate siege --time 1 --games 3", "requires a family");
  expect_rejected("simulate " + get_data_path("siege.nfg") + " --time 1 --games 3",
                  "contains one game");
  expect_rejected("simulate random:2x2 --time 1 --games 0", "--games is 0");
  expect_rejected("simulate random:2x2 --time 1 --games all", "is infinite");
  expect_rejected("simulate random:400x400 --time 1 --games 2", "one at a time");
  expect_rejected("simulate random:2x2 --time 1 --csv " + directory / "games.csv", "give --games");
  expect_rejected("simulate harmonic:2x2 --time 1 --games 2 --energy", "give --measure");
  expect_rejected("simulate " + stack + " --time 1 --games 4", "games 0 to 2");
  // Three 2x2 games have the shape of one game of three players.
  expect_rejected("simulate " + stack + " --time 1 --game-index 1", "one game or a stack of 3");
  write_npy(Games::family("random:2x2", 0, 5).payoffs(), stack);
  expect_rejected("simulate " + stack + " --time 1", "give --games all");
  write_npy({{2, 1, 2}, {1, 2, 3, NAN}}, stack);
  expect_rejected("analyze " + stack + " --games all", "game 1 is nan");

  write_npy({{3, 1, 3}, {-1e4, 0, 1, 0, 1, -1e4, 1, -1e4, 0}}, stack);
  expect_rejected("simulate " + stack + " --games all --time 1 --precision f32",
                  "use --precision f64");
  expect_rejected("analyze random:2x2 --games 3 --at barycenter", "is for one game");
}

TEST_F(BadInput, OversizedPopulationIsRejectedBeforeGameGeneration) {
  const auto get_peak_rss_kb = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const long initial_rss_kb = get_peak_rss_kb();
  expect_rejected("simulate random:8000x8000 --time 1 --games 2", "128000000 payoffs");
  // One game's payoffs would occupy 1024 MB.
  EXPECT_LT(get_peak_rss_kb() - initial_rss_kb, 256'000);
}

// The payoffs would occupy 1600 MB, and the address space is limited to 1000 MB.
TEST_F(BadInput, OptionsAreValidatedBeforeGameGeneration) {
#ifdef LUDYN_SANITIZED
  GTEST_SKIP() << "AddressSanitizer needs unlimited address space";
#endif
  for (const auto& [line, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"recurrence --time 1 --radius -1", "--radius is -1"},
           {"recurrence --time 1 --radius 1e-5 --metric shahshahani --regularizer euclidean",
            "faces"},
           {"simulate", "give --time"},
           {"simulate --time 1 -n 0", "-n is 0"},
           {"simulate --time 1 --record 2", "--record has time 2"},
           {"simulate --time 1 --measure 1,1", "--measure has shape"},
           {"simulate --time 1 --start '1,0;1,0'", "--start has shape"},
           {"simulate --time 1 --start missing.npy", "missing.npy"},
           {"simulate --time 1 --out no/run.npz", "no/run.npz"},
           {"simulate --time 1 --csv games.csv", "give --games"},
           {"simulate --time 1 --game-index -1", "--game-index is -1"},
           {"simulate --time 1 --checkpoint-every 1", "requires --checkpoint"},
           {"simulate --dynamics ftrl --steps 1 --eta 1,2,3", "has 2 players"},
           {"volume --time 1 --radius 1 --discount 1 --method membership", "backward"},
           {"converge --time 1 --gap 0", "--gap is 0"},
           {"rates --time 1 --per-decade 1", "--per-decade"},
           {"lyapunov --time 1 --exponents 20000", "from 1 to 19998"},
           {"section --time 1", "requires --plane"},
           {"sweep --time 1", "give --over"},
           {"sweep --time 1 --over q=1,3", "q = 3"},
           {"sweep --time 1 --over q=1 --for converge --gap -1", "--gap is -1"},
           {"analyze --equilibria", "--equilibria"},
           {"analyze --at 1,0", "the point has shape"},
           {"analyze --joint 1", "joint distribution"},
           {"analyze --save-game game.doc", "game.doc"},
           {"analyze --threads 2", "only with --games"},
           {"kernel --time 1 --arch sm_50", "--arch"}}) {
    Process process(directory, "ulimit -v 1000000; exec $ludyn " + line + " random:10000x10000");
    EXPECT_EQ(process.wait(), 2) << line;
    EXPECT_THAT(process.read_stderr(), testing::HasSubstr(cause)) << line;
  }
}

TEST_F(BadInput, OptionsAreValidatedBeforeTheGameFileIsRead) {
  const std::string game_path = directory.write("damaged.nfg", "not a game");
  expect_rejected("recurrence " + game_path + " --time 1 --radius -1", "--radius is -1");
  expect_rejected("simulate " + game_path + " --dynamics ftrl --steps 1 --eta 1,-2,3",
                  "--eta is -2");
  expect_rejected("simulate " + game_path + " --time 1 --start 1,1;1,0", "off the simplex");
  expect_rejected("analyze " + game_path + " --measure 1,0;1,1", "weight of 0");
  expect_rejected("analyze " + game_path + " --games 2 --threads 0", "--threads is 0");
}

TEST_F(BadInput, RuleVariants) {
  const std::string ftrl_command = "simulate siege --steps 1 --dynamics ftrl ";
  const std::string ftrl_plus_command = "simulate siege --steps 1 --dynamics ftrl+ ";
  expect_rejected(ftrl_command + "--adaptive", "requires --dynamics ftrl+");
  expect_rejected(ftrl_plus_command + "--alternating", "requires --dynamics ftrl\n");
  expect_rejected(ftrl_command + "--alternating --feedback bandit", "requires --feedback full");
  expect_rejected(ftrl_command + "--exploration 0.1", "--feedback sampled or bandit");
  expect_rejected(ftrl_command + "--feedback bandit --exploration 2", "from 0 to 1");
  expect_rejected(ftrl_command + "--eta 0.5 --discount 2", "must be below 2");
  expect_rejected(ftrl_command + "--noise=-1", "--noise is -1");
  expect_rejected(ftrl_plus_command + "--adaptive --decay 0.5", "determines the step sizes");
  expect_rejected(ftrl_plus_command + "--eta theorem --noise 1", "one constant step size");
  expect_rejected("simulate siege --time 1 --noise=-1", "--noise is -1");
}

TEST_F(BadInput, AsymptoticCommands) {
  expect_rejected("converge siege --time 1", "requires --gap");
  expect_rejected("converge siege --time 1 --gap 1e-9 --precision f32", "below the rounding error");
  expect_rejected("lyapunov siege --time 1 --exponents 3", "from 1 to 2");
  expect_rejected("lyapunov siege --time 1 --transient 1", "less than --time");
  expect_rejected("lyapunov random:1x1 --time 1", "a player with at least 2 actions");
  expect_rejected("section siege --time 1", "requires --plane");
  expect_rejected("section siege --time 1 --plane 1,1;0,0", "<normal, x> is constant");
  expect_rejected("section siege --time 1 --plane 1,0;0,0", "strictly between 0 and 1");
  expect_rejected("rates siege --time 1 --per-decade 1", "from 4 to 100");
}

TEST_F(BadInput, Sweeps) {
  const std::string command = "sweep siege --dynamics ftrl --steps 1 ";
  expect_rejected(command, "give --over");
  expect_rejected(command + "--over eta=0.1 --eta 0.2", "set the same parameter");
  expect_rejected(command + "--over eta=0.1 --over eta=0.2", "given twice");
  expect_rejected(command + "--over eta=0:1:3", "--eta is 0");
  expect_rejected(command + "--over lambda=0,1", "--lambda does not apply");
  expect_rejected(command + "--over eta=0.1 --gap 0.1", "give --for converge");
  expect_rejected(command + "--over eta=0.1:1:2000 --over noise=0:1:2000", "the limit is 1000000");
  expect_rejected("sweep matching-pennies --time 1 --over mix=0,1", "no potential part");
}

TEST_F(BadInput, InapplicableOptions) {
  expect_rejected("simulate siege --time 1 --eta 0", "--eta is 0");
  expect_rejected("simulate siege --steps 10", "--steps does not apply");
  expect_rejected("simulate siege --dynamics ftrl --time 1", "--time does not apply");
  expect_rejected("simulate siege --dynamics ftrl --steps 1 --lambda 1", "--lambda does not apply");
  expect_rejected("simulate siege --time 1 --decay 1", "--decay does not apply");
  expect_rejected("simulate siege --dynamics ftrl --steps 1 --eta theorem",
                  "requires --dynamics ftrl+");
  expect_rejected("simulate shapley --dynamics ftrl+ --steps 1 --eta theorem", "not harmonic");
  expect_rejected("simulate shapley --time 1 --energy", "requires a harmonic game");
  expect_rejected("simulate siege --time 1 --radius 1", "--radius");
  expect_rejected("simulate siege --time 1 --backend reference --precision f32", "only in f64");
  expect_rejected("volume siege --time 1 --radius 1 --regularizer euclidean --method jacobian",
                  "membership");
  expect_rejected("volume siege --dynamics ftrl --steps 1 --radius 1 --method membership",
                  "backward");
}

TEST_F(BadInput, OptionValues) {
  expect_rejected("simulate siege", "give --time");
  expect_rejected("simulate siege --time -1", "positive");
  expect_rejected("simulate siege --time nan", "--time");
  expect_rejected("simulate siege --time 1e300", "too long");
  expect_rejected("simulate siege --time 1 --time 2", "--time");
  expect_rejected("simulate siege --time 1 --tolerance 0", "--tolerance");
  expect_rejected("simulate siege --time 1 -n 0", "-n is 0");
  expect_rejected("simulate siege --time 1 -n 2.5", "not an integer");
  expect_rejected("simulate siege --time 1 -n 1e14", "split the batch");
  expect_rejected("simulate siege --time 1 --seed -1", "--seed");
  expect_rejected("simulate siege --time 1 --record 2", "from 0 to 1");
  expect_rejected("simulate siege --time 1 --regularizer tsallis:3", "from 0 to 2");
  expect_rejected("simulate siege --time 1 --precision half", "f64 or f32");
  expect_rejected("simulate siege --dynamics ftrl --steps 1 --eta 1,2,3",
                  "3 values but the game has 2 players");
  expect_rejected("simulate siege --dynamics ftrl+ --steps 1 --lambda 2", "from 0 to 1");
  expect_rejected("recurrence siege --time 1", "requires --radius");
  expect_rejected("recurrence siege --time 1 --radius 1e-7 --precision f32", "rounding");
  expect_rejected("volume siege --time 1 --radius 0", "positive");
  expect_rejected("volume random:30 --time 1 --radius 0.1 --center 1" +
                      fmt::format(",{}", fmt::join(std::vector(29, 0), ",")),
                  "cannot be sampled");
}

TEST_F(BadInput, Outputs) {
  expect_rejected("simulate siege --time 1e9 --out " + directory / "no/such/directory.npz",
                  "does not exist");
  expect_rejected("simulate siege --time 1e9 --out " + directory / "run.csv", ".npz");
  write_game(load_game("siege"), directory / "game.npz");
  expect_rejected(
      "simulate " + directory / "game.npz" + " --time 1 --out " + directory / "game.npz",
      "the game itself");
  expect_rejected("analyze siege --save-potential " + directory / "a.nfg" + " --save-harmonic " +
                      directory / "a.nfg",
                  "the same file");
}

TEST_F(BadInput, FailedRunExitsWithStatus1AndPreservesTheOutputFile) {
  const std::string output_path = directory.write("run.npz", "an earlier result");
  EXPECT_EQ(run_ludyn("simulate siege --dynamics ftrl --steps 99 --eta 1e308 --out " + output_path)
                .status,
            1);
  EXPECT_EQ(read_whole_file(output_path), "an earlier result");
}

}  // namespace
}  // namespace ludyn::test
