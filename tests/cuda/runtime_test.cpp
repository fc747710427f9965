// Launch lengths, fork, and the compiler's version in the kernel cache.

#include "../../cuda/launch_length.hpp"
#include "cli/support.hpp"
#include "support/process.hpp"

namespace ludyn::test {
namespace {

// Models a GPU that runs 1e5 trajectories at once, in 1e-4 seconds per step block.
TEST(LaunchLength, ScalesDownWhenTheTrajectoryCountGrows) {
  cuda::LaunchLength length;
  for (const std::int64_t count : {4'000'000, 300'000, 3, 4'000'000, 1000, 2'000'000}) {
    double seconds = 0;
    for (int launch = 0; launch < 6; ++launch) {
      const std::int64_t block_count = length.get_block_count(count);
      seconds =
          1e-4 * static_cast<double>(block_count) * std::ceil(static_cast<double>(count) / 1e5);
      EXPECT_LE(seconds, 1.001 * cuda::LaunchLength::kTargetSeconds) << count;
      length.record_launch(count, block_count, seconds);
    }
    EXPECT_GT(seconds, 0.9 * cuda::LaunchLength::kTargetSeconds) << count;
  }
}

TEST(CudaProcess, AForkedChildUsesTheCpuOrGetsAnError) {
  skip_without_gpu();
  if (IsSkipped() || HasFailure()) return;
  const TempDirectory directory;
  const pid_t child = fork();
  if (child == 0) {
    const std::string line = "simulate sato --time 100 -n 3e5 --threads 1";
    directory.write("auto", run_ludyn(line).out);
    directory.write("cuda", run_ludyn(line + " --backend cuda").err);
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  EXPECT_THAT(read_whole_file(directory / "auto"),
              testing::AllOf(testing::HasSubstr("Ran on cpu"), testing::HasSubstr("'spawn'")));
  EXPECT_THAT(read_whole_file(directory / "cuda"), testing::HasSubstr("'spawn'"));
}

TEST(CudaProcess, TheCacheKeyHasTheCompilersPatchVersion) {
  skip_without_gpu();
  if (IsSkipped() || HasFailure()) return;
  const TempDirectory directory;
  Process process(directory,
                  "XDG_CACHE_HOME=$PWD exec $ludyn simulate siege --dynamics ftrl --steps 1 -n 1 "
                  "--backend cuda");
  ASSERT_EQ(process.wait(), 0) << process.read_stderr();
  const std::string entry =
      read_whole_file(*std::filesystem::directory_iterator(directory / "ludyn"));
  EXPECT_THAT(entry.substr(0, entry.find("\nheaders ")),
              testing::ContainsRegex("V[0-9]+\\.[0-9]+\\.[0-9]+"));
}

}  // namespace
}  // namespace ludyn::test
