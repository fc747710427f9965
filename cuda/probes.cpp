#include "probes.hpp"

#include <vector>

#include "probe_kernels.hpp"
#include "runtime.hpp"

namespace ludyn::cuda {
namespace {

class Probes : public engine::Probes {
 public:
  Probes() {
    starts_.upload(std::vector(starts_.size(), kInitialValue).data(), starts_.size());
    check(cudaMemset(pieces_.data(), 0, pieces_.size() * sizeof(double)), "clear memory");
  }

  IterationResult iterate(math::Operation operation, Precision precision, std::int64_t tasks,
                          int round_count) override {
    check(launch_chains(static_cast<int>(tasks), operation, precision == Precision::f32,
                        round_count, starts_.data(), ends_.data()),
          "launch a probe");
    return {static_cast<double>(tasks) * kBlockThreads * kProbeChains * round_count,
            read_result(ends_.data())};
  }

  double increment_segments(std::int64_t pieces) override {
    const std::int64_t value_count = pieces * kSegmentLength;
    check(launch_increment(pieces_.data(), value_count), "launch a probe");
    return read_result(pieces_.data() + value_count - 1);
  }

 private:
  /// Waits for the last launch, and reads a value that it wrote.
  static double read_result(const double* address) {
    double value = 0;
    check(cudaMemcpy(&value, address, sizeof value, cudaMemcpyDeviceToHost), "run a probe");
    return value;
  }

  Buffer<double> starts_{kProbeChains * kBlockThreads};
  Buffer<double> ends_{kBlockThreads};
  Buffer<double> pieces_{kSegmentCount * kSegmentLength};
};

}  // namespace

std::unique_ptr<engine::Probes> open_probes(const Gpu& gpu) {
  check(cudaSetDevice(gpu.index), "select the GPU");
  return std::make_unique<Probes>();
}

}  // namespace ludyn::cuda
