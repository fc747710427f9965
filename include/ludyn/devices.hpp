#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ludyn {

struct Gpu {
  int index = 0;
  std::string name;
  int architecture = 0;  ///< 90 for sm_90
  int multiprocessors = 0;
  double clock_hz = 0;
  std::uint64_t memory_bytes = 0;
  int f32_per_f64 = 0;        ///< the ratio of f32 to f64 throughput
  bool has_watchdog = false;  ///< whether kernels are subject to a display's watchdog timeout
  int driver_version = 0;     ///< 13000 for CUDA 13.0
};

struct Devices {
  std::string cpu;
  int threads = 0;
  std::vector<Gpu> gpus;
  std::string why_no_gpu;
};

Devices devices();

/// Returns the CPU's model and instruction set. Unlike `devices`, it does not initialize CUDA.
std::string get_cpu_name();

}  // namespace ludyn
