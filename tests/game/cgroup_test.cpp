#include "support/cgroup.hpp"

#include "support/files.hpp"
#include "support/matchers.hpp"
#include "support/memory_limit.hpp"
#include "support/parallel.hpp"

namespace ludyn::test {
namespace {

CgroupLimits read_limits_from(const std::map<std::string, std::string>& files) {
  const TempDirectory root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories(std::filesystem::path(root / name).parent_path());
    root.write(name, text + "\n");
  }
  return read_cgroup_limits(root.path());
}

constexpr const char* kUnifiedMount = "30 24 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw";

TEST(Cgroup, V2TakesTheMinimumOverAncestors) {
  EXPECT_THAT(read_limits_from({{"proc/self/mountinfo", kUnifiedMount},
                                {"proc/self/cgroup", "0::/job_7/step_0/task_0"},
                                {"cg/job_7/memory.max", "2000000000"},
                                {"cg/job_7/cpu.max", "max 100000"},
                                {"cg/job_7/step_0/memory.max", "3000000000"},
                                {"cg/job_7/step_0/cpu.max", "250000 100000"},
                                {"cg/job_7/step_0/task_0/memory.max", "max"},
                                {"cg/job_8/memory.max", "1"}}),
              testing::FieldsAre(2e9, 2.5));
}

TEST(Cgroup, V2InAContainersNamespace) {
  EXPECT_THAT(read_limits_from({{"proc/self/mountinfo", kUnifiedMount},
                                {"proc/self/cgroup", "0::/"},
                                {"cg/memory.max", "500000000"},
                                {"cg/cpu.max", "50000 100000"}}),
              testing::FieldsAre(5e8, 0.5));
}

TEST(Cgroup, V1InAContainerThatMountsOnlyItsOwnGroup) {
  std::map<std::string, std::string> files{
      {"proc/self/mountinfo",
       "1 0 0:1 /docker/a /cg/memory ro - cgroup cgroup rw,memory\n"
       "2 0 0:2 /docker/a /cg/cpu,cpuacct ro master:1 - cgroup cgroup rw,cpu,cpuacct\n"
       "3 0 0:3 /docker/b /cg/other ro - cgroup cgroup rw,memory"},
      {"proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/"},
      {"cg/memory/memory.limit_in_bytes", "4000000000"},
      {"cg/other/memory.limit_in_bytes", "1"},
      {"cg/cpu,cpuacct/cpu.cfs_quota_us", "150000"},
      {"cg/cpu,cpuacct/cpu.cfs_period_us", "50000"}};
  EXPECT_THAT(read_limits_from(files), testing::FieldsAre(4e9, 3));
  files["cg/memory/memory.stat"] = "cache 5\nhierarchical_memory_limit 1000000000\nrss 7";
  files["cg/cpu,cpuacct/cpu.cfs_quota_us"] = "-1";
  EXPECT_THAT(read_limits_from(files), testing::FieldsAre(1e9, INFINITY));
}

TEST(Cgroup, MissingFilesSetNoLimit) {
  EXPECT_THAT(read_limits_from({}), testing::FieldsAre(INFINITY, INFINITY));
}

TEST(Cgroup, LimitsMemoryAndThreads) {
  const CgroupLimits limits{.memory_bytes = 1e8};
  EXPECT_NO_THROW(require_memory(8e7, "the rows", "use fewer", limits));
  EXPECT_THAT([&] { require_memory(1e8, "the rows", "use fewer", limits); },
              throws_input_error("0.1 GB", "cgroup"));
  EXPECT_EQ(divide_threads(64, 2.5, {}), 3);
  EXPECT_EQ(divide_threads(64, 0.1, {}), 1);
  EXPECT_EQ(divide_threads(4, 16, {}), 4);
  EXPECT_EQ(divide_threads(64, INFINITY, {.local_rank_count = 8, .ranks_sharing_cores = 4}), 16);
  EXPECT_EQ(divide_threads(32, 8, {.local_rank_count = 2, .ranks_sharing_cores = 1}), 4);
}

}  // namespace
}  // namespace ludyn::test
