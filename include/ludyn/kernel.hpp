#pragma once

#include <string>
#include <vector>

#include "ludyn/games.hpp"
#include "ludyn/settings.hpp"

namespace ludyn {

/// The experiment whose kernel is compiled. Each has a different observer.
enum class KernelUse { simulate, recurrence, volume, converge, lyapunov, section };

std::string_view get_name(KernelUse use);

struct KernelOptions {
  Learning learning{};
  Precision precision = Precision::f64;
  KernelUse use = KernelUse::simulate;
  std::vector<double> radii{};     ///< for recurrence
  std::optional<Metric> metric{};  ///< for recurrence
  int architecture = 90;           ///< 90 for sm_90
};

struct KernelResult {
  int architecture = 0;
  std::string cubin;
  std::string ptx;
  std::string log;  ///< ptxas's report of registers and spills
  double seconds = 0;
  /// Lower bounds on one trajectory's operations per step or unit of time.
  double multiply_adds = 0, exponentials = 0, reciprocals = 0;
};

/// Compiles the CUDA kernel that a run would use. It needs NVRTC, but no GPU, and uses no cache.
KernelResult kernel(const Games& games, const KernelOptions& options);

}  // namespace ludyn
