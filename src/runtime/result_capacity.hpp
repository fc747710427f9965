// Checks that a batch's results fit in memory and on disk.
#pragma once

#include "runtime/checkpoint.hpp"
#include "runtime/chunk_runner.hpp"

namespace ludyn::engine {

bool should_spill(const BatchSpec& batch, const Storage& storage);

/// Throws InputError, which ends with `remedy`, unless the directory's disk has `bytes` free.
void require_disk_space(const std::filesystem::path& directory, double bytes,
                        std::string_view remedy);

/// Throws InputError unless the results fit in memory and on disk. `earlier_bytes` is the size of
/// the rows of earlier batches in the same archive. Returns it plus the size of this batch's rows.
double check_result_capacity(const BatchSpec& batch, const Backend& backend, const Storage& storage,
                             const Checkpoint* checkpoint, double earlier_bytes = 0);

}  // namespace ludyn::engine
