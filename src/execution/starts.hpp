#pragma once

#include <string>
#include <vector>

#include "plan/run_spec.hpp"

namespace ludyn::experiment {

/// A checksum of the shape and payoffs, which identifies a result's games.
std::string compute_fingerprint(const Games& games);

/// Throws InputError unless the start's rows, if it has any, fit the shape and the batch.
void check_start_rows(const Start& start, const Shape& shape, Batch batch);

/// Validates `start`, sets the spec's source, and resolves the batch's trajectory range, which
/// defaults to `default_count` random starts. `spec` may point into `start` and `storage`. Returns
/// notes for the user.
std::vector<std::string> apply_start(const Start& start, const Games& games,
                                     std::int64_t default_count, engine::RunSpec& spec,
                                     Batch& batch, Array& storage);

}  // namespace ludyn::experiment
