#pragma once

#include <cstdint>
#include <functional>

#include "support/rank_info.hpp"

namespace ludyn {

/// The cores in this process's affinity mask, or its cgroup's CPU quota if that is smaller.
int count_available_threads();

/// The default thread count of a rank. It shares `core_count` cores with the ranks whose affinity
/// masks overlap its own, and `cpu_quota` with all the ranks on its machine.
int divide_threads(int core_count, double cpu_quota, const RankInfo& rank_info);

/// The cores in this process's affinity mask.
int count_allowed_cores();

/// Calls body(task, worker) for each task in [0, task_count) on at most `thread_count` threads,
/// including the caller. The first exception cancels the remaining tasks and is rethrown.
void parallel_for(std::int64_t task_count, int thread_count,
                  const std::function<void(std::int64_t, int)>& body);

}  // namespace ludyn
