#include "plan/noisy_flow_method.hpp"

#include <bit>
#include <cmath>

#include "support/require.hpp"

namespace ludyn::engine {

double compute_noise_rate(const RunSpec& spec) {
  return math::square(spec.find_max([](const Learning& at, int i) {
    return get_learning_rate(at, i) * RunSpec::get_entry(at.noise, i);
  }));
}

double choose_noisy_flow_step(const RunSpec& spec, double rate) {
  // The error of a mean per time scale is about 0.1 h^2, for a step h in time scales.
  constexpr double kErrorConstant = 0.1;
  constexpr double kMaxStep = 0.5;
  const double max_step =
      std::min(std::sqrt(*spec.learning.tolerance / kErrorConstant), kMaxStep) / rate;
  // A step takes two observations, and rounding may halve it.
  const double end_time = spec.prior_elapsed_time + *spec.learning.time;
  require(end_time / max_step < math::kMaxObservations / 8,
          "--time totals {:g}, which is too long for the step of {:g} that --noise, --eta and the "
          "payoffs require",
          end_time, max_step);
  return std::ldexp(1.0, std::ilogb(max_step));
}

math::NoiseGrid make_noise_grid(const RunSpec& spec, double step) {
  // The offset from the multiples of `step` is below `step`, so their sum identifies the grid.
  const double grid = step + std::fmod(spec.prior_elapsed_time, step);
  const std::uint64_t bits = std::bit_cast<std::uint64_t>(grid);
  // Fibonacci hashing. The highest bit separates these streams from the named purposes.
  const auto hash = static_cast<math::Bits32>((bits ^ bits >> 32) * 0x9E3779B97F4A7C15 >> 32);
  return {static_cast<math::Purpose>(hash | 0x80000000),
          static_cast<math::Index>(spec.prior_elapsed_time / step)};
}

}  // namespace ludyn::engine
