// The types that all experiments' results share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ludyn/games.hpp"
#include "ludyn/settings.hpp"

namespace ludyn {

std::string_view version();

/// A point estimate and its 95% confidence interval. A bound that the sample cannot give is NaN.
struct Estimate {
  double estimate = 0, low = 0, high = 0;
};

inline constexpr std::array kQuantileLevels{0.05, 0.25, 0.5, 0.75, 0.95};
using Quantiles = std::array<double, kQuantileLevels.size()>;
using QuantileEstimates = std::array<Estimate, kQuantileLevels.size()>;

/// Statistics of one quantity over the batch, excluding infinite values. In a population, the mean
/// is the mean of the per-game means.
struct Distribution {
  std::int64_t count = 0;
  Estimate mean;
  double deviation = 0;
  double min = 0, max = 0;
  Quantiles quantiles{};
  QuantileEstimates quantile_intervals{};
};

/// A point of a survival curve: the fraction of trajectories with no event by `time`.
struct SurvivalPoint {
  double time = 0;
  Estimate share;
};

/// One quantity in each game of a population, or at each point of a sweep.
struct Breakdown {
  std::string name;
  std::vector<std::string> labels;  ///< of its components, if several, as "2" or "1_3"
  Array estimates;                  ///< [game or point, component if labelled, estimate low high]
};

/// The replay of a few trajectories on the reference. A run whose audit fails has no result.
struct Audit {
  std::int64_t trajectories = 0;
  double horizon = 0;
  double error = 0;
  double limit = 0;
};

/// The maximum error in a probability, estimated by rerunning a sample of the rows more accurately.
/// For a discrete rule, it measures the effect of rounding.
struct Accuracy {
  /// A path whose error exceeds this is inaccurate.
  static constexpr double kMaxPathError = 1e-3;

  std::int64_t sample = 0;
  /// Over the sample: at the final time, or over all times if a path is inaccurate.
  double worst = 0, median = 0;
  /// Set if a sampled path is inaccurate: the last time at which none was.
  std::optional<double> accurate_until;
  Estimate inaccurate_fraction;  ///< of the batch
  bool covers_all_rows = false;
};

/// A run's resolved settings and metadata.
struct Run {
  Learning learning;
  Batch batch;                        ///< `backend` is the one that was used
  std::optional<std::int64_t> games;  ///< set for a population
  std::int64_t first_game = 0;
  std::string device;  ///< the devices of rank 0
  int ranks = 1;
  /// An estimate of the maximum separation rate of trajectories, per unit of time or step.
  double motion_rate = 0;
  std::string game_fingerprint;
  double seconds = 0;
  std::optional<Audit> audit;
  std::optional<Accuracy> accuracy;
  std::vector<std::string> notes;
  std::vector<Breakdown> breakdown;  ///< in a sweep, or with Batch::by_game
};

}  // namespace ludyn
