// Numerical tests of the claims of "Learning in harmonic games" (Mertikopoulos, 2024).
#pragma once

#include <string>
#include <vector>

#include "ludyn/settings.hpp"

namespace ludyn {

struct Figure {
  std::string subject;
  double value = 0;
};

/// A claim holds if `measured` and `control` lie on the expected, opposite sides of `threshold`.
struct Claim {
  int number = 0;
  std::string statement;
  std::string quantity;
  Figure measured;
  double threshold = 0;
  bool expects_below = true;
  Figure control;

  bool holds() const {
    return expects_below ? measured.value < threshold && control.value >= threshold
                         : measured.value > threshold && control.value <= threshold;
  }
};

struct ReproduceOptions {
  BackendChoice backend = BackendChoice::automatic;
  std::uint64_t seed = 0;
  std::optional<int> threads{};
  Monitor monitor{};
};

struct ReproduceResult {
  std::vector<Claim> claims;
  std::uint64_t seed = 0;
  BackendChoice backend = BackendChoice::cpu;
  std::string device;
  double seconds = 0;

  bool passed() const;
};

ReproduceResult reproduce(const ReproduceOptions& options = {});

}  // namespace ludyn
