// Arrays that are spilled to disk must equal those kept in memory.

#include "ludyn/converge.hpp"
#include "ludyn/lyapunov.hpp"
#include "ludyn/section.hpp"
#include "ludyn/simulate.hpp"
#include "ludyn/volume.hpp"
#include "support/same_bits.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

const Batch kSpillBatch{
    .trajectories = 2100, .backend = BackendChoice::cpu, .chunk = 1024, .keep_arrays = true};

template <class Options, class Result>
void expect_same_on_disk(Result (*run)(const Games&, const Options&), const Games& games,
                         Options options) {
  const Arrays expected = run(games, options).arrays;
  const TempDirectory directory;
  options.batch.storage = {directory.path(), 0};
  const Arrays spilled = run(games, options).arrays;
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
  for (const auto& [name, array] : spilled) EXPECT_LT(array.values.size(), 1000U) << name;
  EXPECT_TRUE(have_same_bits(spilled, expected));
  write_npz({spilled, {}}, directory / "run.npz");
  EXPECT_TRUE(have_same_bits(read_npz(directory / "run.npz").arrays, expected));

  options.batch.checkpoint = directory / "state";
  run(games, options);
  EXPECT_TRUE(have_same_bits(run(games, options).arrays, expected));
}

TEST(Spill, PreservesEveryArrayKind) {
  const Game game = load_game("siege");
  expect_same_on_disk(
      simulate, Games::family("random:2x3", 0, 2),
      SimulateOptions{.learning = make_ftrl(20, 0.1), .batch = kSpillBatch, .record_every = 5});
  expect_same_on_disk(converge, load_game("coordination"),
                      ConvergeOptions{.learning = make_flow(8), .batch = kSpillBatch, .gap = 1e-3});
  expect_same_on_disk(
      lyapunov, game,
      LyapunovOptions{.learning = make_ftrl_plus(10, 0.1, 0.5), .batch = kSpillBatch});
  expect_same_on_disk(section, game,
                      SectionOptions{.learning = make_flow(15),
                                     .batch = kSpillBatch,
                                     .plane = {{0, 0}, {1, -1}},
                                     .crossings = 9});
  expect_same_on_disk(volume, game,
                      VolumeOptions{.learning = make_flow(1), .batch = kSpillBatch, .radius = 0.5});
}

TEST(Spill, RejectsInsufficientDiskSpaceBeforeTheRun) {
  const TempDirectory directory;
  SimulateOptions options{.learning = make_ftrl(1, 0.1), .batch = kSpillBatch};
  options.batch.trajectories = 100'000'000'000'000;
  EXPECT_THAT([&] { simulate(load_game("siege"), options); },
              throws_input_error("this machine has", "--out"));
  options.batch.storage.directory = directory.path();
  EXPECT_THAT([&] { simulate(load_game("siege"), options); }, throws_input_error("GB free"));
}

}  // namespace
}  // namespace ludyn::test
