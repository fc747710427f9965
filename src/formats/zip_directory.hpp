// Reads a ZIP archive's central directory. Debian 12 has no static libzip, and its minizip 1.1
// writes ZIP64 sizes and offsets but ignores them when reading.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace ludyn::formats {

struct ZipEntry {
  std::string name;
  bool is_encrypted = false;
  std::uint64_t method = 0;
  std::uint64_t checksum = 0;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  /// The file offset of the compressed data, which lies entirely inside the file.
  std::uint64_t offset = 0;
};

std::vector<ZipEntry> read_zip_directory(const std::filesystem::path& path);

/// Throws InputError for a corrupt archive, with `cause`, unless `is_valid`.
void check_zip_integrity(bool is_valid, std::string_view cause);

}  // namespace ludyn::formats
