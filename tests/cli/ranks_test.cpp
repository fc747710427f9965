// Multiple MPI ranks or GPUs reproduce the results of a single process on one device.

#include "cli/support.hpp"
#include "experiments/registry.hpp"
#include "ludyn/devices.hpp"
#include "mpi/gpu_visibility.hpp"
#include "support/process.hpp"
#include "support/same_bits.hpp"

namespace ludyn::test {
namespace {

using testing::HasSubstr;

std::size_t count_occurrences(const std::string& text, const std::string& substring) {
  const std::size_t position = text.find(substring);
  return position == std::string::npos
             ? 0
             : 1 + count_occurrences(text.substr(position + 1), substring);
}

class Mpi : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(get_program_directory() / "libludyn_mpi.so"))
      GTEST_SKIP() << "this build has no MPI";
  }

  Process launch(const std::string& arguments) const {
    return {directory,
            "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; exec mpirun "
            "--oversubscribe " +
                arguments};
  }

  /// The last rank runs `last_command` and the others `command`. A script selects between them,
  /// because Open MPI 5.0.7 crashes on its MPMD syntax.
  Process launch(int rank_count, const std::string& command,
                 const std::string& last_command) const {
    directory.write("rank.sh",
                    fmt::format("[ $OMPI_COMM_WORLD_RANK = {} ] || exec {}\necho $$ >id; exec {}\n",
                                rank_count - 1, command, last_command));
    return launch(fmt::format("-n {} env ludyn=\"$ludyn\" sh rank.sh", rank_count));
  }

  void expect_single_process_result(int rank_count, const std::string& line) const {
    Process process =
        launch(fmt::format("-n {} $ludyn {} --out shared.npz --json", rank_count, line));
    ASSERT_EQ(process.wait(), 0) << line << process.read_stderr();
    EXPECT_EQ(nlohmann::json::parse(process.read_stdout())["ranks"], rank_count);
    run_for_json(line + " --out " + directory / "plain.npz");
    EXPECT_TRUE(read_comparable_result(directory / "shared.npz") ==
                read_comparable_result(directory / "plain.npz"))
        << line;
  }

  TempDirectory directory;
};

TEST_F(Mpi, RowsAndStatisticsMatchASingleProcess) {
  expect_single_process_result(
      8, "recurrence sato --time 30 --radius 0.1 -n 20001 --first 77 --backend cpu");
  expect_single_process_result(3, "volume siege --time 2 --radius 0.5 -n 9000 --backend cpu");
  expect_single_process_result(
      3, "converge random:2x3 --games 700 --time 50 --gap 1e-3 -n 7 --backend cpu");
  expect_single_process_result(
      2, "sweep siege --dynamics ftrl --noise 0.1 --steps 50 --over eta=0.1,0.2,0.3 --backend cpu");
  expect_single_process_result(2, "analyze random:3x3 --games 5000 --backend cpu");
}

TEST_F(Mpi, SmallJobsAreDistributed) {
  expect_single_process_result(4, "lyapunov sato --time 20 -n 1100 --precision f32 --backend cpu");
  expect_single_process_result(3, "simulate sato --time 1 -n 130 --backend reference");
  expect_single_process_result(3, "simulate sato --time 5 --start barycenter --backend cpu");
}

TEST_F(Mpi, HeterogeneousHardwareIsReported) {
  if (get_cpu_name().ends_with("(baseline)")) GTEST_SKIP() << "this CPU has one instruction set";
  const std::string line = "$ludyn simulate sato --time 1 --backend cpu";
  Process process = launch(2, line, "env LUDYN_ISA=baseline " + line);
  ASSERT_EQ(process.wait(), 0);
  EXPECT_THAT(process.read_stdout(),
              testing::AllOf(HasSubstr("(baseline)"), HasSubstr("round differently")));
}

TEST_F(Mpi, SerialCommandsAndInputErrorsPrintOnce) {
  Process analysis = launch("-n 3 $ludyn analyze siege");
  EXPECT_EQ(analysis.wait(), 0);
  EXPECT_EQ(analysis.read_stdout(), run_ludyn("analyze siege").out);
  Process invalid = launch("-n 3 $ludyn simulate siege");
  EXPECT_EQ(invalid.wait(), 2);
  EXPECT_EQ(count_occurrences(invalid.read_stderr(), "ludyn: "), 1U) << invalid.read_stderr();
}

TEST_F(Mpi, FailingRankAbortsTheJobWithItsError) {
  const std::string long_command = "$ludyn simulate sato --time 1e9 --backend cpu";
  for (const auto& [last_command, cause] :
       {std::pair{long_command + " --seed 1", "--seed was 0 there and is 1 here"},
        {long_command + " --start missing.npy", "missing.npy"},
        {"env LUDYN_ISA=none " + long_command, "LUDYN_ISA"},
        {"$ludyn games", "its command is not"}}) {
    Process process = launch(3, long_command, last_command);
    EXPECT_NE(process.wait(), 0);
    EXPECT_THAT(process.read_stderr(),
                testing::AllOf(HasSubstr("ludyn: rank 2 on "), HasSubstr(cause)));
  }
}

// The duration doubles until both signals arrive in mid-run, so the test is independent of timing.
TEST_F(Mpi, KilledJobResumesWithAnyRankCount) {
  int interruption_count = 0;
  for (double duration = 4000; interruption_count < 2; duration *= 2) {
    const std::string line =
        fmt::format("recurrence sato --radius 0.1 -n 1500 --time {} --backend cpu", duration);
    const std::string command =
        "$ludyn " + line + " --out run.npz --checkpoint state --checkpoint-every 0.005";
    for (const char* name : {"state", "run.npz"}) std::filesystem::remove(directory / name);
    interruption_count = 0;
    for (const auto& [rank_count, signal] : {std::pair{3, SIGKILL}, {5, SIGTERM}}) {
      const std::string previous = read_whole_file(directory / "state");
      Process process = launch(rank_count, command, command);
      process.wait_for_file_change("state", previous);
      if (process.is_running()) kill(std::stoi(read_whole_file(directory / "id")), signal);
      const int status = process.wait();
      if (std::filesystem::exists(directory / "run.npz")) break;
      ASSERT_NE(status, 0);
      ++interruption_count;
    }
    Process single_process(directory, "exec " + command);
    ASSERT_EQ(single_process.wait(), 0) << single_process.read_stderr();
    ASSERT_THAT(single_process.read_stdout(), HasSubstr("resumed"));
    run_for_json(line + " --out " + directory / "plain.npz");
    ASSERT_TRUE(read_comparable_result(directory / "run.npz") ==
                read_comparable_result(directory / "plain.npz"));
  }
}

// mpirun forwards SIGUSR1, and does not follow it with SIGKILL as it does SIGTERM.
TEST_F(Mpi, Sigusr1ToTheLauncherSavesAndStops) {
  Process process = launch(
      "-n 2 $ludyn simulate sato --time 1e12 -n 2048 --backend cpu --checkpoint state "
      "--checkpoint-every 0.01");
  process.wait_for_file_change("state");
  process.send_signal(SIGUSR1);
  EXPECT_NE(process.wait(), 0);
  EXPECT_THAT(process.read_stderr(), HasSubstr("resumes from the checkpoint"));
}

// As under Slurm's --gpus-per-task=2, each rank has its own list, and uses all of it.
TEST_F(Mpi, RanksWithDifferentVisibleGpusDoNotPartitionThem) {
  if (devices().gpus.size() < 2) GTEST_SKIP() << "requires two GPUs";
  const std::string line =
      " $ludyn simulate siege --dynamics ftrl --steps 10 -n 5000 --backend cuda --json";
  for (const auto& [last_visible_devices, uses_two_gpus] :
       {std::pair{"0,1", false}, {"1,0", true}}) {
    Process process =
        launch(2, "env CUDA_VISIBLE_DEVICES=0,1" + line,
               fmt::format("env CUDA_VISIBLE_DEVICES={}{}", last_visible_devices, line));
    ASSERT_EQ(process.wait(), 0) << process.read_stderr();
    const std::string device = nlohmann::json::parse(process.read_stdout())["device"];
    EXPECT_EQ(device.contains("2 x ") || device.contains(" and "), uses_two_gpus) << device;
  }
}

TEST_F(Mpi, EachRankRunsOnCuda) {
  skip_without_gpu();
  if (!IsSkipped() && !HasFailure())
    expect_single_process_result(
        2, "simulate siege --dynamics ftrl --steps 10 -n 5000 --backend cuda");
}

TEST(Launcher, WithoutMpiOnlyRankZeroPrintsTheError) {
  const TempDirectory directory;
  std::filesystem::copy(get_program_directory() / "ludyn", directory / "alone");
  const auto start_rank = [&](const char* variables) {
    return Process(directory,
                   fmt::format("OMPI_COMM_WORLD_SIZE=8 {} exec ./alone analyze siege", variables));
  };
  Process root = start_rank("OMPI_COMM_WORLD_RANK=0");
  EXPECT_EQ(root.wait(), 2);
  EXPECT_THAT(root.read_stderr(), HasSubstr("8 processes were started, but this ludyn has no MPI"));
  EXPECT_EQ(root.read_stdout(), "");
  Process worker = start_rank("OMPI_COMM_WORLD_RANK=5");
  worker.wait();
  EXPECT_EQ(worker.read_stdout() + worker.read_stderr(), "");
  Process mpi_disabled = start_rank("OMPI_COMM_WORLD_RANK=5 LUDYN_MPI=0");
  EXPECT_EQ(mpi_disabled.wait(), 0);
  EXPECT_THAT(mpi_disabled.read_stdout(), HasSubstr("Harmonic"));
}

/// A copy of the program that has no MPI module beside it, so that any start of MPI is an error.
class LauncherVariables : public testing::Test {
 protected:
  LauncherVariables() {
    std::filesystem::copy(get_program_directory() / "ludyn", directory / "alone");
  }

  bool starts_mpi(const std::string& command) const {
    Process process(directory, "export SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4; " + command);
    const int status = process.wait();
    EXPECT_EQ(status == 2, process.read_stderr().contains("has no MPI"))
        << command << process.read_stderr();
    EXPECT_EQ(status == 0, !process.read_stdout().empty()) << command;
    return status != 0;
  }

  TempDirectory directory;
};

TEST_F(LauncherVariables, HelpStartsNoMpi) {
  for (const std::string arguments : {"--help", "-h", "--version", "simulate --help"})
    EXPECT_FALSE(starts_mpi("exec ./alone " + arguments));
  EXPECT_TRUE(starts_mpi("exec ./alone games"));
  Process worker(directory, "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4 exec ./alone --help");
  EXPECT_EQ(worker.wait(), 0);
  EXPECT_EQ(worker.read_stdout(), "");
}

TEST_F(LauncherVariables, InteractiveSrunShellStartsNoMpi) {
  // The script acts as the Slurm task. The `exit` prevents the shell from exec-ing its last
  // command.
  directory.write("task.sh", "export SLURM_TASK_PID=$$; env \"$@\" ./alone games; exit $?");
  const auto make_terminal_command = [](const std::string& variables) {
    return fmt::format(
        "SLURM_PTY_PORT=1 exec script -qec 'sh task.sh {} >out 2>err' /dev/null </dev/null",
        variables);
  };
  const auto get_status = [&](const std::string& variables) {
    return Process(directory, "export SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4; " +
                                  make_terminal_command(variables))
        .wait();
  };
  EXPECT_EQ(get_status(""), 0);
  EXPECT_EQ(get_status("PMI_RANK=0 PMI_SIZE=4"), 0);
  // A launcher that is started from that shell is still detected.
  EXPECT_EQ(get_status("OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2"), 2);
  EXPECT_EQ(get_status("PMI_RANK=0 PMI_SIZE=2 MPI_LOCALNRANKS=2"), 2);
  EXPECT_TRUE(starts_mpi("SLURM_PTY_PORT=1 SLURM_TASK_PID=$$ exec ./alone games"));
  EXPECT_TRUE(starts_mpi("SLURM_PTY_PORT=1 exec setsid -w sh task.sh"));
}

TEST(Gpus, VisibilityDependsOnTheVariableAndTheDeviceFiles) {
  const TempDirectory first, second;
  for (const char* name : {"nvidiactl", "nvidia0", "nvidia1"}) first.write(name, "");
  for (const char* name : {"nvidiactl", "nvidia2", "nvidia3"}) second.write(name, "");
  const std::string description = mpi::describe_visible_gpus("0,1", first.path());
  EXPECT_NE(mpi::describe_visible_gpus("2,3", first.path()), description);
  EXPECT_NE(mpi::describe_visible_gpus(nullptr, first.path()), description);
  EXPECT_NE(mpi::describe_visible_gpus("0,1", second.path()), description);
  first.write("tty1", "");
  EXPECT_EQ(mpi::describe_visible_gpus("0,1", first.path()), description);
}

TEST(Gpus, ArePartitionedAmongLocalRanks) {
  const auto assign_gpus = [](int gpu_count, int rank, int rank_count) {
    std::vector<Gpu> gpus(gpu_count);
    for (int k = 0; k < gpu_count; ++k) gpus[k].index = k;
    std::vector<int> indices;
    for (const Gpu& gpu :
         experiment::select_rank_gpus(gpus, {.gpu_rank = rank, .gpu_rank_count = rank_count}))
      indices.push_back(gpu.index);
    return indices;
  };
  EXPECT_THAT(assign_gpus(4, 0, 1), testing::ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(assign_gpus(4, 1, 2), testing::ElementsAre(1, 3));
  EXPECT_THAT(assign_gpus(4, 2, 4), testing::ElementsAre(2));
  EXPECT_THAT(assign_gpus(2, 3, 8), testing::ElementsAre(1));
  EXPECT_THAT(assign_gpus(0, 0, 1), testing::IsEmpty());
}

TEST(SeveralGpus, MatchASingleGpu) {
  if (devices().gpus.size() < 2) GTEST_SKIP() << "requires two GPUs";
  const Games games = Games::family("random:2x2", 0, 900);
  ConvergeOptions options{
      .learning = make_ftrl(300, 0.1),
      .batch = {.trajectories = 7, .backend = BackendChoice::cuda, .keep_arrays = true},
      .gap = 0.01};
  const ConvergeResult single_gpu =
      experiment::kConverge(games, options, experiment::open_gpu().get());
  const TempDirectory directory;
  for (const bool has_checkpoint : {false, true}) {
    if (has_checkpoint) options.batch.checkpoint = directory / "state";
    if (has_checkpoint) options.batch.checkpoint_every = 1e-9;
    const ConvergeResult multi_gpu = converge(games, options);
    EXPECT_THAT(multi_gpu.run.device, testing::ContainsRegex(" x | and "));
    EXPECT_TRUE(have_same_bits(multi_gpu.arrays, single_gpu.arrays));
    EXPECT_EQ(multi_gpu.nash_gap.mean.high, single_gpu.nash_gap.mean.high);
    EXPECT_EQ(multi_gpu.nash_gap.quantiles, single_gpu.nash_gap.quantiles);
  }
}

}  // namespace
}  // namespace ludyn::test
