#pragma once

#include <unistd.h>

#include <filesystem>
#include <set>
#include <string>

namespace ludyn::mpi {

/// Returns a key that is equal for processes on a node that see the same GPUs, without starting
/// CUDA. `visible_devices` (CUDA_VISIBLE_DEVICES, or null) is insufficient: if a device cgroup
/// denies access to some /dev/nvidiaN, CUDA renumbers the rest from 0 in each task.
inline std::string describe_visible_gpus(const char* visible_devices,
                                         const std::filesystem::path& device_directory) {
  std::set<std::string> accessible;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(device_directory, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("nvidia") && access(entry.path().c_str(), R_OK | W_OK) == 0)
      accessible.insert(name);
  }
  std::string description = visible_devices != nullptr ? visible_devices : "all";
  for (const std::string& name : accessible) description += " " + name;
  return description;
}

}  // namespace ludyn::mpi
