#pragma once

#include "ludyn/result.hpp"

namespace ludyn {

struct RatesOptions {
  Learning learning{};
  Start start = RandomStart::flat;
  Batch batch{};
  int per_decade = 10;  ///< sample times per decade
};

enum class RateLaw { neither, geometric, polynomial, plateau };
std::string_view get_name(RateLaw law);

/// A least-squares fit of log gap against time or log time.
struct RateFit {
  double rate = 0;  ///< r in exp(-r t), or p in t^-p
  double r_squared = 0;
  double residual = 0;       ///< root mean square, in log gap
  double low = 0, high = 0;  ///< the rate's 95% interval
};

/// The Nash gap of the last iterate, or of the time average.
struct GapCurve {
  std::vector<Quantiles> quantiles;  ///< at each time
  /// Fits to the median over [`from`, `to`], the last decade above rounding error. Empty if that
  /// interval has too few sample times.
  std::optional<RateFit> geometric, polynomial;
  double from = 0, to = 0;
  RateLaw law = RateLaw::neither;
  std::optional<Estimate> plateau{};  ///< the level, if that is the law
  std::vector<QuantileEstimates> quantile_intervals{};
  /// In a population: the fraction of games whose own median follows each RateLaw.
  std::vector<Estimate> laws{};
};

struct RatesResult {
  Run run;
  std::vector<double> times;
  GapCurve last, average;
  Arrays arrays;
};

RatesResult rates(const Games& games, const RatesOptions& options);

}  // namespace ludyn
