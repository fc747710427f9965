// An LD_PRELOAD mock of the CUDA runtime on a machine whose driver supports only CUDA 12.4.
// NOLINTBEGIN(readability-identifier-naming): the runtime's names

extern "C" int cudaDriverGetVersion(int* version) {
  *version = 12040;
  return 0;
}

extern "C" int cudaGetDeviceCount(int* /*count*/) {
  constexpr int kInsufficientDriver = 35;
  return kInsufficientDriver;
}

// NOLINTEND(readability-identifier-naming)
