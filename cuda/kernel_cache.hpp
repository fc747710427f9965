#pragma once

#include <functional>
#include <string>

namespace ludyn::cuda {

/// Returns the image cached on disk for `key`, or calls `compile` and caches its result. An entry
/// holds its full key and a checksum, and is created by an atomic rename. So a corrupt, read-only
/// or concurrently used cache costs at most one compilation.
std::string load_or_compile_image(const std::string& key,
                                  const std::function<std::string()>& compile);

bool is_cached(const std::string& key);

}  // namespace ludyn::cuda
