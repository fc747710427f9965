#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "support/cgroup.hpp"

namespace ludyn {

int count_available_threads() {
  return divide_threads(count_allowed_cores(), get_cgroup_limits().cpu_count, {});
}

int divide_threads(int core_count, double cpu_quota, const RankInfo& rank_info) {
  const int own_cores = core_count / rank_info.ranks_sharing_cores;
  return static_cast<int>(std::max(
      std::min<double>(own_cores, std::ceil(cpu_quota / rank_info.local_rank_count)), 1.0));
}

int count_allowed_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void parallel_for(std::int64_t task_count, int thread_count,
                  const std::function<void(std::int64_t, int)>& body) {
  std::atomic<std::int64_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto run_tasks = [&](int worker) {
    try {
      for (std::int64_t task = next++; task < task_count; task = next++) body(task, worker);
    } catch (...) {
      next = task_count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> workers;
    for (int worker = 1; worker < std::min<std::int64_t>(thread_count, task_count); ++worker) {
      workers.emplace_back(run_tasks, worker);
    }
    run_tasks(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ludyn
