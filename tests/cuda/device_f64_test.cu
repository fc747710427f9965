// Checks the documented errors of device_f64.hpp against the host's 80-bit functions. It is a
// program of its own, because ludyn_tests does not link CUDA.

#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "../../cuda/runtime.hpp"
#include "ludyn/math/core/device_f64.hpp"

namespace {

using namespace ludyn;

enum Function { kExp2, kReciprocal, kLog2, kLog2OnePlus };

__global__ void apply_function(Function function, double* values, int count) {
  math::initialize_exp2_table();
  for (int k = threadIdx.x; k < count; k += blockDim.x) {
    values[k] = function == kExp2 ? math::compute_table_exp2(values[k])
                : function == kReciprocal
                    ? math::compute_iterated_reciprocal(values[k])
                    : math::compute_series_log2(values[k], function == kLog2OnePlus);
  }
}

std::vector<double> evaluate(Function function, const std::vector<double>& inputs) {
  cuda::Buffer<double> buffer(inputs.size());
  buffer.upload(inputs.data(), inputs.size());
  apply_function<<<1, 96>>>(function, buffer.data(), static_cast<int>(inputs.size()));
  return buffer.download(inputs.size());
}

/// Returns whether the relative error on draw()'s values is at most `max_epsilons`.
template <class Draw, class Exact>
bool check_error(Function function, double max_epsilons, const Draw& draw, const Exact& exact) {
  std::vector<double> inputs(20000);
  for (double& x : inputs) x = draw();
  const std::vector<double> actual = evaluate(function, inputs);
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const long double expected = exact(static_cast<long double>(inputs[k]));
    if (std::abs(actual[k] - expected) <= max_epsilons * DBL_EPSILON * std::abs(expected)) continue;
    std::printf("function %d of %a is %a, but expected %La\n", function, inputs[k], actual[k],
                expected);
    return false;
  }
  return true;
}

/// An `expected` value of NaN accepts any result that is not finite.
bool check_value(Function function, double x, double expected) {
  const double actual = evaluate(function, {x})[0];
  if (std::isnan(expected) ? !std::isfinite(actual) : actual == expected) return true;
  std::printf("function %d of %a is %a, but expected %a\n", function, x, actual, expected);
  return false;
}

}  // namespace

int main() {
  constexpr int kSkipStatus = 77;
  if (int count = 0; cudaGetDeviceCount(&count) != cudaSuccess || count == 0)
    return std::getenv("LUDYN_REQUIRE_GPU") != nullptr ? EXIT_FAILURE : kSkipStatus;

  std::mt19937_64 random(1);
  const auto draw = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  bool passes = true;
  for (const double range : {1e-9, 2.0, 1010.0}) {
    const auto draw_power = [&] { return std::exp2(draw(-range, range)); };
    passes &= check_error(kExp2, 1, [&] { return draw(-range, range); }, exp2l);
    passes &= check_error(
        kReciprocal, 1, [&] { return std::copysign(draw_power(), draw(-1, 1)); },
        [](long double x) { return 1 / x; });
    passes &= check_error(kLog2, 3, draw_power, log2l);
    passes &= check_error(
        kLog2OnePlus, 3, [&] { return std::expm1(draw(-std::min(range, 30.0), range / 2)); },
        [](long double x) { return log1pl(x) / logl(2); });
  }
  for (const double x : {-1023.0, -1023.5, -2e9, -1e300, -HUGE_VAL})
    passes &= check_value(kExp2, x, 0);
  for (const double x : {1024.0, 2e9, 1e300, HUGE_VAL}) passes &= check_value(kExp2, x, NAN);
  for (const int exponent : {-1022, -1, 0, 1, 1021}) {
    passes &= check_value(kExp2, exponent, std::ldexp(1, exponent));
    passes &= check_value(kLog2, std::ldexp(1, exponent), exponent);
  }
  for (const double sign : {1, -1}) {
    passes &= check_value(kReciprocal, sign * 0, sign * HUGE_VAL);
    passes &= check_value(kReciprocal, sign * HUGE_VAL, 0);
    for (const Function function : {kExp2, kReciprocal, kLog2, kLog2OnePlus})
      passes &= check_value(function, std::copysign(NAN, sign), NAN);
  }
  passes &= check_value(kLog2, 0, -HUGE_VAL);
  passes &= check_value(kLog2, HUGE_VAL, HUGE_VAL);
  passes &= check_value(kLog2OnePlus, -1, -HUGE_VAL);
  return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}
