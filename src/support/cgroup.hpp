// The limits that Slurm, Docker, Kubernetes and systemd set through Linux control groups.
#pragma once

#include <cmath>
#include <filesystem>

namespace ludyn {

/// Each is the minimum over the process's cgroup and its ancestors, and infinite if none sets it.
struct CgroupLimits {
  double memory_bytes = INFINITY;
  double cpu_count = INFINITY;  ///< the CPU quota divided by its period
};

/// Reads the v1 and v2 hierarchies that proc/self/cgroup and proc/self/mountinfo name below `root`.
CgroupLimits read_cgroup_limits(const std::filesystem::path& root);

/// Returns this process's limits, which are read on the first call.
const CgroupLimits& get_cgroup_limits();

}  // namespace ludyn
