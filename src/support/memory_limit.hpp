#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "ludyn/error.hpp"
#include "support/cgroup.hpp"

namespace ludyn {

/// Throws InputError if `byte_count` exceeds 90% of the physical memory or the cgroup limit.
/// Linux would overcommit such an allocation, and kill the process when it is used.
inline void require_memory(double byte_count, std::string_view description, std::string_view remedy,
                           const CgroupLimits& limits = get_cgroup_limits()) {
  const auto physical_bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const double available_bytes = std::min(physical_bytes, limits.memory_bytes);
  if (byte_count <= 0.9 * available_bytes) return;
  throw InputError(fmt::format(
      "{} require {:.3g} GB of memory, but this machine has {:.3g} GB{}; {}", description,
      byte_count / 1e9, available_bytes / 1e9,
      available_bytes < physical_bytes ? " for this job (its cgroup limit)" : "", remedy));
}

}  // namespace ludyn
