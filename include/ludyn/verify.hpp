#pragma once

#include <string>
#include <vector>

#include "ludyn/settings.hpp"

namespace ludyn {

struct VerifyOptions {
  /// `automatic` tests the CPU, and the GPU if there is one.
  BackendChoice backend = BackendChoice::automatic;
  std::optional<Precision> precision{};  ///< default: both
  std::int64_t trajectories = 8;
  std::uint64_t seed = 0;
  std::optional<int> threads{};
  Monitor monitor{};
};

/// One back end's maximum difference from the reference.
struct Finding {
  double error = 0;
  std::string quantity;
};

struct VerifyRow {
  std::string rule, regularizer, observer, game;
  Precision precision = Precision::f64;
  double limit = 0;
  std::vector<Finding> findings;  ///< per back end

  bool passed() const;
};

struct VerifyResult {
  std::vector<BackendChoice> backends;
  std::vector<std::string> devices;
  std::string why_no_gpu;
  std::vector<VerifyRow> rows;
  double seconds = 0;

  bool passed() const;
};

/// Compares every rule, regularizer, observer and precision with the reference.
VerifyResult verify(const VerifyOptions& options = {});

}  // namespace ludyn
