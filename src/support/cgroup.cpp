#include "support/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace ludyn {
namespace {

/// Reads one number. "max" (v2), -1 (v1) and a missing file all yield infinity.
double read_limit(std::istream&& input) {
  double limit = 0;
  return input >> limit && limit > 0 ? limit : INFINITY;
}

void apply_cgroup_directory(const std::filesystem::path& directory, CgroupLimits& limits) {
  const auto open_file = [&](const char* name) { return std::ifstream(directory / name); };
  limits.memory_bytes = std::min({limits.memory_bytes, read_limit(open_file("memory.max")),
                                  read_limit(open_file("memory.limit_in_bytes"))});
  // In v1 this includes the ancestors that a container does not mount.
  std::ifstream statistics = open_file("memory.stat");
  for (std::string key; statistics >> key;) {
    if (key != "hierarchical_memory_limit") continue;
    limits.memory_bytes = std::min(limits.memory_bytes, read_limit(std::move(statistics)));
    break;
  }
  double quota = 0;
  double period = 0;
  const bool has_quota =
      open_file("cpu.max") >> quota >> period ||
      (open_file("cpu.cfs_quota_us") >> quota && open_file("cpu.cfs_period_us") >> period);
  if (has_quota && quota > 0 && period > 0)
    limits.cpu_count = std::min(limits.cpu_count, quota / period);
}

bool has_list_item(const std::string& comma_list, const std::string& item) {
  return ("," + comma_list + ",").contains("," + item + ",");
}

/// Each line is ID:CONTROLLERS:PATH. For the v2 hierarchy, CONTROLLERS is empty.
std::optional<std::filesystem::path> find_cgroup_path(const std::filesystem::path& root,
                                                      const std::string& controller) {
  std::ifstream file(root / "proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (has_list_item(controllers, controller)) return path;
  }
  return std::nullopt;
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // Each line is ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS.
    std::istringstream fields(line);
    std::string skipped, cgroup_root, mount_point, type, options;
    fields >> skipped >> skipped >> skipped >> cgroup_root >> mount_point;
    while (fields >> skipped && skipped != "-") continue;
    fields >> type >> skipped >> options;
    for (const std::string controller : {"", "memory", "cpu"}) {
      const bool is_v1_controller = type == "cgroup" && has_list_item(options, controller);
      if (controller.empty() ? type != "cgroup2" : !is_v1_controller) continue;
      const auto path = find_cgroup_path(root, controller);
      if (!path) continue;
      const std::filesystem::path relative = path->lexically_relative(cgroup_root);
      if (relative.empty() || *relative.begin() == "..") continue;  // outside this mount
      auto directory = root / std::filesystem::path(mount_point).relative_path();
      apply_cgroup_directory(directory, limits);
      for (const auto& name : relative) apply_cgroup_directory(directory /= name, limits);
    }
  }
  return limits;
}

const CgroupLimits& get_cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits("/");
  return limits;
}

}  // namespace ludyn
