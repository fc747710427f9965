#include "bench/cpu_probes.hpp"

#include "plan/backend.hpp"
#include "support/parallel.hpp"

namespace ludyn::cpu {
namespace {

class Probes : public engine::Probes {
 public:
  Probes(int threads, const Kernels& kernels) : threads_(threads), kernels_(kernels) {
    // First touch places a page on the writer's NUMA node, so all threads initialize the table.
    parallel_for(kSegmentCount, threads_, [&](std::int64_t segment, int) {
      std::fill_n(segments_.column(segment), kSegmentLength, 0.0);
    });
  }

  IterationResult iterate(math::Operation operation, Precision precision, std::int64_t task_count,
                          int rounds) override {
    const ChainProbe probe = precision == Precision::f32 ? kernels_.f32_probe : kernels_.f64_probe;
    const std::vector<double> starts(probe.lanes, kInitialValue);
    double value = 0;
    parallel_for(task_count, threads_, [&](std::int64_t task, int) {
      const double final_value = probe.run(operation, rounds, starts.data());
      if (task == task_count - 1) value = final_value;
    });
    return {static_cast<double>(task_count) * probe.lanes * rounds, value};
  }

  double increment_segments(std::int64_t segment_count) override {
    parallel_for(segment_count, threads_, [&](std::int64_t segment, int) {
      kernels_.increment(segments_.column(segment), kSegmentLength);
    });
    return segments_.column(segment_count - 1)[kSegmentLength - 1];
  }

 private:
  int threads_;
  const Kernels& kernels_;
  engine::Table segments_{kSegmentCount, kSegmentLength};
};

}  // namespace

std::unique_ptr<engine::Probes> open_probes(int threads, const Kernels& kernels) {
  return std::make_unique<Probes>(threads, kernels);
}

}  // namespace ludyn::cpu
