// A breakdown as a table, with a row per game or point.
#pragma once

#include <functional>
#include <string>

#include "ludyn/sweep.hpp"

namespace ludyn::report {

/// Calls visit(name, estimate) for each column of `row`. A labeled column is named NAME_LABEL.
void for_each_estimate(const std::vector<Breakdown>& breakdown, std::size_t row,
                       const std::function<void(const std::string&, const Estimate&)>& visit);

/// Each estimate has the columns NAME, NAME_low and NAME_high. NaN is written as an empty cell.
std::string to_csv(const SweepResult& result);
std::string format_games_csv(const Run& run);

}  // namespace ludyn::report
