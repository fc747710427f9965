#pragma once

#include "execution/backends.hpp"
#include "ludyn/bench.hpp"
#include "ludyn/kernel.hpp"

namespace ludyn::benchmark {

BenchResult run_workloads(const BenchOptions& options, const experiment::Backends& backends);

/// Validates the options that do not depend on payoffs. `shape` is null if it is not yet known.
void check_kernel_options(const KernelOptions& options, const Shape* shape);

}  // namespace ludyn::benchmark
