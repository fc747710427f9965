// End-to-end checkpoint tests: signals, SIGKILL, a full disk, and corrupt or mismatched files.

#include <zlib.h>

#include <cstring>
#include <random>

#include "cli/support.hpp"
#include "cpu/backend.hpp"
#include "experiments/registry.hpp"
#include "ludyn/devices.hpp"
#include "support/interrupting_backend.hpp"
#include "support/process.hpp"

namespace ludyn::test {
namespace {

using testing::HasSubstr;

class Checkpoints : public testing::Test {
 protected:
  std::string make_command() const {
    return fmt::format("recurrence sato --radius 0.1 --backend cpu -n 1100 --time {}", duration);
  }
  Process start_process(const std::string& options, const std::string& shell_prefix = "") const {
    return {directory, fmt::format("{} exec $ludyn {} --out run.npz --checkpoint state {}",
                                   shell_prefix, make_command(), options)};
  }
  Archive run_uninterrupted() const {
    run_for_json(make_command() + " --out " + directory / "whole.npz");
    return read_comparable_result(directory / "whole.npz");
  }

  /// Restarts the run after each SIGKILL until it writes its result, and returns the kill count.
  int run_with_kills(std::mt19937& random) const {
    std::filesystem::remove(directory / "state");
    directory.write("run.npz", "an earlier result");
    for (int kill_count = 0;; ++kill_count) {
      const std::string previous = read_whole_file(directory / "state");
      Process process =
          start_process(fmt::format("--checkpoint-every 0.005 --threads {}", 1 + random() % 3));
      if (kill_count % 3 != 2) process.wait_for_file_change("state", previous);
      std::this_thread::sleep_for(
          std::chrono::microseconds(random() % (10'000 * (kill_count + 1))));
      process.send_signal(SIGKILL);
      const int status = process.wait();
      EXPECT_THAT(status, testing::AnyOf(0, -SIGKILL)) << process.read_stderr();
      if (status != -SIGKILL || read_whole_file(directory / "run.npz") != "an earlier result")
        return kill_count;
    }
  }

  /// Expects exit status 2, an error that contains `cause`, and an unchanged checkpoint.
  void expect_rejected(const std::string& line, const std::string& cause) const {
    const std::string previous = read_whole_file(directory / "state");
    const CliResult result = run_ludyn(line + " --checkpoint " + directory / "state");
    EXPECT_EQ(result.status, 2) << line;
    EXPECT_THAT(result.err, HasSubstr(cause)) << line;
    EXPECT_TRUE(read_whole_file(directory / "state") == previous) << line;
  }

  TempDirectory directory;
  double duration = 200;  // spans several step blocks
};

// The duration doubles until 8 kills have arrived in mid-run, so the test is independent of timing.
TEST_F(Checkpoints, RandomKillsDoNotChangeTheResult) {
  std::mt19937 random(7);
  for (int kill_count = 0; kill_count < 8 && !HasFailure(); duration *= 2) {
    kill_count += run_with_kills(random);
    EXPECT_TRUE(read_comparable_result(directory / "run.npz") == run_uninterrupted()) << duration;
  }
}

TEST_F(Checkpoints, SignalsSaveAndStop) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    const std::string line =
        "exec env --default-signal $ludyn simulate sato --time 1e12 -n 1 --backend cpu "
        "--checkpoint state";
    const std::string previous = read_whole_file(directory / "state");
    Process process(directory, line + " --checkpoint-every 0.01");
    process.wait_for_file_change("state", previous);
    process.send_signal(signal);
    EXPECT_EQ(process.wait(), 128 + signal);
    EXPECT_THAT(process.read_stderr(), HasSubstr("resumes from the checkpoint"));
  }
}

TEST_F(Checkpoints, SighupIsIgnoredUnderNohup) {
  Process process(
      directory,
      "exec nohup $ludyn simulate sato --time 1e12 -n 1 --backend cpu --checkpoint state "
      "--checkpoint-every 0.01");
  process.wait_for_file_change("state");
  process.send_signal(SIGHUP);
  // A run that was stopping would save at most twice more.
  for (int save = 0; save < 3; ++save)
    process.wait_for_file_change("state", read_whole_file(directory / "state"));
  process.send_signal(SIGTERM);
  EXPECT_EQ(process.wait(), 128 + SIGTERM);
}

TEST_F(Checkpoints, FullDiskPreservesCheckpointAndOutputFile) {
  directory.write("run.npz", "an earlier result");
  RecurrenceOptions options{.learning = make_flow(duration), .radii = {0.1}};
  options.batch.trajectories = 1100;
  options.batch.keep_arrays = true;
  options.batch.checkpoint = directory / "state";
  options.batch.checkpoint_every = 1e-9;  // one step block per interval
  InterruptingBackend interrupting(cpu::open_backend(1), 1);
  ASSERT_THROW(experiment::kRecurrence(load_game("sato"), options, &interrupting), Interrupted);
  const std::string saved = read_whole_file(directory / "state");
  ASSERT_FALSE(saved.empty());

  Process size_limited = start_process("--checkpoint-every 1e-9", "trap '' XFSZ; ulimit -f 8;");
  EXPECT_EQ(size_limited.wait(), 1);
  EXPECT_THAT(size_limited.read_stderr(), HasSubstr("free some space"));
  EXPECT_TRUE(read_whole_file(directory / "state") == saved);
  EXPECT_EQ(read_whole_file(directory / "run.npz"), "an earlier result");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), 4);

  ASSERT_EQ(start_process("").wait(), 0);
  EXPECT_TRUE(read_comparable_result(directory / "run.npz") == run_uninterrupted());
}

TEST_F(Checkpoints, FailedFinalSaveDoesNotFailTheRun) {
  const std::string line = "simulate siege --time 3";
  Process size_limited(directory,
                       "trap '' XFSZ; ulimit -f 16; exec $ludyn " + line + " --checkpoint state");
  ASSERT_EQ(size_limited.wait(), 0) << size_limited.read_stderr();
  EXPECT_THAT(size_limited.read_stdout(), HasSubstr("its checkpoint is not"));
  EXPECT_THAT(size_limited.read_stdout(), HasSubstr(run_ludyn(line).out.substr(0, 300)));
}

TEST_F(Checkpoints, AreNotOverwrittenByAnotherRunWithTheSamePath) {
  run_for_json("simulate siege --time 1 --checkpoint " + directory / "other");
  const std::string other_checkpoint = read_whole_file(directory / "other");
  Process process(directory,
                  "exec $ludyn simulate sato --time 1e12 -n 1 --backend cpu --checkpoint state "
                  "--checkpoint-every 0.02");
  process.wait_for_file_change("state");
  // A save in progress overwrites the replaced file without detecting it, so retry.
  while (process.is_running()) {
    if (read_whole_file(directory / "state") != other_checkpoint)
      std::filesystem::rename(directory.write("copy", other_checkpoint), directory / "state");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(process.wait(), 2);
  EXPECT_THAT(process.read_stderr(), HasSubstr("the game was 2x2"));
  EXPECT_TRUE(read_whole_file(directory / "state") == other_checkpoint);
}

TEST_F(Checkpoints, StaleTemporaryFilesAreRemoved) {
  // Only a run's first save is unconditional, so that one must exceed the file size limit.
  const std::string line = "$ludyn simulate siege --time 3 --checkpoint ";
  const auto count_temporary_files = [&] {
    return std::ranges::count_if(
        std::filesystem::directory_iterator(directory.path()),
        [](const auto& file) { return file.path().extension() == ".tmp"; });
  };
  for (const char* name : {"state", "other"}) {
    ASSERT_EQ(Process(directory, "ulimit -c 0; ulimit -f 8; exec " + line + name).wait(), -SIGXFSZ);
    ASSERT_FALSE(std::filesystem::exists(directory / name));
  }
  EXPECT_EQ(count_temporary_files(), 2);
  ASSERT_EQ(Process(directory, "exec " + line + "state").wait(), 0);
  EXPECT_EQ(count_temporary_files(), 1);
}

TEST_F(Checkpoints, RecordEveryDeviceModel) {
  if (cpu::list_supported_kernels().size() == 1) GTEST_SKIP() << "requires two instruction sets";
  const std::string line = "$ludyn simulate siege --time 30 --backend cpu --checkpoint state";
  Process first(directory, "LUDYN_ISA=baseline exec " + line);
  ASSERT_EQ(first.wait(), 0);
  EXPECT_THAT(first.read_stdout(), testing::Not(HasSubstr("round differently")));
  Process second(directory, "exec " + line);
  ASSERT_EQ(second.wait(), 0);
  EXPECT_THAT(second.read_stdout(),
              testing::AllOf(HasSubstr("(baseline)"), HasSubstr("round differently")));
}

TEST_F(Checkpoints, MismatchedSettingsAreRejectedByName) {
  const std::string line = "recurrence siege --time 3 --radius 0.1";
  run_for_json(line + " --checkpoint " + directory / "state");
  expect_rejected(line + " --seed 1", "--seed was 0 there and is 1 here");
  for (const std::string option :
       {"-n 5", "--first 5", "--precision f32", "--tolerance 1e-6", "--discount 0.1",
        "--regularizer euclidean", "--metric shahshahani", "--start shahshahani", "--game-index 1",
        "--backend reference"}) {
    expect_rejected(fmt::format("{} {}", line, option),
                    option.substr(0, option.find(' ')) + " was");
  }
  expect_rejected(line + " --out " + directory / "run.npz", "--out was not given");
  expect_rejected("recurrence siege --time 4 --radius 0.1", "--time was 3");
  expect_rejected("recurrence siege --time 3 --radius 0.2", "--radius was 0.1");
  expect_rejected("recurrence dawkins --time 3 --radius 0.1", "the game was");
  expect_rejected("simulate siege --time 3", "the command was recurrence");
  expect_rejected(line + " --checkpoint-every 0", "--checkpoint-every");
  EXPECT_THAT(
      run_for_json(line + " --threads 3 --chunk 2048 --checkpoint " + directory / "state")["notes"]
          .dump(),
      HasSubstr("resumed"));
}

TEST_F(Checkpoints, CorruptionIsRejected) {
  const std::string line = "converge coordination --time 9 --gap 0.01 -n 2";
  run_for_json(line + " --checkpoint " + directory / "state");
  const std::string original = read_whole_file(directory / "state");
  for (std::size_t k = 0; k < original.size(); k += k < 100 ? 1 : 97) {
    std::string flipped = original;
    flipped[k] ^= 0x10;
    for (const std::string& corrupted :
         {flipped, original.substr(0, k), original + original.substr(k)}) {
      directory.write("state", corrupted);
      expect_rejected(line, "cannot be resumed");
    }
  }
}

TEST_F(Checkpoints, UnknownBackendIsRejectedDespiteAValidChecksum) {
  const std::string line = "simulate siege --time 1 -n 2 --backend cpu";
  run_for_json(line + " --checkpoint " + directory / "state");
  std::string bytes = read_whole_file(directory / "state");
  // The last section ends with the back end, the number of models, and the model's length and name.
  bytes[bytes.size() - get_cpu_name().size() - 17] = 99;
  const std::size_t payload_offset = bytes.rfind(std::string("\3\0\0\0\0\0\0\0run", 11)) + 23;
  const std::string checksum_input = "run" + bytes.substr(payload_offset);
  const std::uint32_t checksum =
      crc32_z(0, reinterpret_cast<const Bytef*>(checksum_input.data()), checksum_input.size());
  std::memcpy(&bytes[payload_offset - 4], &checksum, 4);
  directory.write("state", bytes);
  expect_rejected(line, "corrupt");
}

TEST_F(Checkpoints, ResumeFromFormat1) {
  const std::string line =
      "simulate siege --dynamics ftrl+ --lambda 0 --steps 1e5 --record 100,9e4 -n 2 --backend cpu "
      "--out ";
  std::filesystem::copy(get_data_path("checkpoint-format-1"), directory / "state");
  EXPECT_THAT(
      run_for_json(line + directory / "run.npz" + " --checkpoint " + directory / "state")["notes"]
          .dump(),
      HasSubstr("resumed"));
  run_for_json(line + directory / "whole.npz");
  const Arrays resumed = read_npz(directory / "run.npz").arrays;
  for (const auto& [name, array] : read_npz(directory / "whole.npz").arrays)
    EXPECT_THAT(resumed.at(name).values,
                testing::Pointwise(testing::DoubleNear(1e-9), array.values))
        << name;
}

TEST(Limits, InsufficientMemoryIsRejectedBeforeTheRun) {
  const TempDirectory directory;
  for (const auto& [line, cause] :
       {std::pair{"analyze random:3x3 --games 1e14 --save-games " + directory / "a.npy",
                  "the games to save"},
        {"simulate random:3x3 --games 1e14 --time 1e6 --csv " + directory / "a.csv",
         "the results"}}) {
    const CliResult result = run_ludyn(line);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr(cause), HasSubstr("GB of memory")));
  }
}

TEST(Limits, InMemoryRowsAlsoRequireDiskSpace) {
  const TempDirectory directory;
  SimulateOptions options{.learning = make_flow(1)};
  options.batch.trajectories = 100'000'000'000'000;
  options.batch.keep_arrays = true;
  options.batch.storage = {directory.path(), INFINITY};
  EXPECT_THAT([&] { simulate(load_game("siege"), options); }, throws_input_error("GB free"));
}

TEST(Limits, ASmallDiskIsRejectedBeforeTheRun) {
  const TempDirectory directory;
  const auto run_on_small_disk = [&](const std::string& command) {
    return Process(directory,
                   fmt::format("mkdir -p disk; exec unshare -rm sh -c \"mount -t tmpfs -o "
                               "size=1m tmpfs disk && exec {}\"",
                               command));
  };
  if (run_on_small_disk("true").wait() != 0) GTEST_SKIP() << "mount namespaces are not permitted";
  for (const std::string line :
       {"simulate sato --time 1e9 -n 1e4 --out disk/run.npz",
        "section sato --time 500 -n 500 --plane '1,0,0;0,0,0' --level 0.3 --out disk/run.npz",
        "analyze random:3x3 --games 1e4 --save-games disk/games.npy"}) {
    Process process = run_on_small_disk("$ludyn " + line);
    EXPECT_EQ(process.wait(), 2) << line;
    EXPECT_THAT(process.read_stderr(), HasSubstr("GB free")) << line;
  }
  EXPECT_EQ(run_on_small_disk("$ludyn simulate sato --time 1 -n 2000 --out disk/run.npz").wait(),
            0);
}

TEST(OldDriver, IsReportedOrFallsBackToTheCpu) {
  const std::string preload_path = get_program_directory() / "libold_driver.so";
  if (!std::filesystem::exists(preload_path)) GTEST_SKIP() << "this build has no CUDA";
  const TempDirectory directory;
  const std::string line = fmt::format(
      "LD_PRELOAD='{}' exec $ludyn simulate sato --time 100 -n 3e5 --threads 1", preload_path);
  Process forced(directory, line + " --backend cuda");
  EXPECT_EQ(forced.wait(), 2);
  EXPECT_THAT(forced.read_stderr(), HasSubstr("for CUDA 12.4, and CUDA 13 needs driver 580"));
  Process automatic(directory, line);
  EXPECT_EQ(automatic.wait(), 0);
  EXPECT_THAT(automatic.read_stdout(), HasSubstr("Ran on cpu"));
}

}  // namespace
}  // namespace ludyn::test
