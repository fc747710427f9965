#include "ludyn/kernel.hpp"

#include "bench/bench.hpp"
#include "bench/roofline.hpp"
#include "experiments/registry.hpp"
#include "plan/cuda_module.hpp"

namespace ludyn {
namespace {

/// NVRTC's output includes the null terminator.
std::string strip_terminator(const std::string& output) {
  return output.substr(0, output.find('\0'));
}

/// Calls visit(descriptor, its options) for the experiment whose kernel `options` selects.
void visit_kernel_example(const KernelOptions& options, const Shape& shape, const auto& visit) {
  require(options.use == KernelUse::recurrence || (options.radii.empty() && !options.metric),
          "--radius and --metric apply only with --for recurrence");
  require(options.architecture >= engine::kMinArchitecture,
          "--arch is sm_{}, but CUDA 13 requires sm_{} or later", options.architecture,
          engine::kMinArchitecture);
  experiment::visit_descriptor(get_name(options.use), [&](const auto& descriptor) {
    auto example = descriptor.make_example(shape);
    example.learning = options.learning;
    example.batch.precision = options.precision;
    if constexpr (requires { example.radii; }) {
      example.radii = options.radii;
      example.metric = options.metric.value_or(example.metric);
    }
    visit(descriptor, example);
  });
}

}  // namespace

void benchmark::check_kernel_options(const KernelOptions& options, const Shape* shape) {
  visit_kernel_example(
      options, shape != nullptr ? *shape : Shape{2},
      [&](const auto& descriptor, const auto& example) { descriptor.check_all(example, shape); });
}

KernelResult kernel(const Games& games, const KernelOptions& options) {
  std::unique_ptr<experiment::Experiment> prepared;
  visit_kernel_example(options, games.front().shape(),
                       [&](const auto& descriptor, const auto& example) {
                         prepared = descriptor.prepare(games, example);
                       });
  const engine::KernelConfig config(prepared->spec());
  const engine::CudaModule& module = engine::load_cuda_module();
  const Stopwatch stopwatch;
  const engine::CompiledKernel compiled = module.compile(config, options.architecture);
  const double seconds = stopwatch.seconds();
  require(compiled.image != compiled.ptx,
          "--arch is sm_{}, for which this NVRTC generates no machine code; give a GPU's "
          "architecture, such as sm_90",
          options.architecture);
  const benchmark::OperationCounts operations =
      benchmark::estimate_resource_usage(config).operations;
  return {options.architecture,
          compiled.image,
          strip_terminator(compiled.ptx),
          strip_terminator(compiled.log),
          seconds,
          operations.multiply_adds,
          operations.exponentials,
          operations.reciprocals};
}

}  // namespace ludyn
