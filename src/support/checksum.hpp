// Compact text for values that are only compared. Checkpoints store it, so it must not change.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <span>
#include <string>

namespace ludyn {

inline std::string compute_checksum(std::span<const double> values) {
  const auto bytes = std::as_bytes(values);
  return fmt::format("{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// Lists up to 12 values, and represents more by their count and checksum.
inline std::string summarize_values(std::span<const double> values) {
  if (values.size() <= 12) return fmt::to_string(fmt::join(values, ","));
  return fmt::format("{} numbers with checksum {}", values.size(), compute_checksum(values));
}

}  // namespace ludyn
