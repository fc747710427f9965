// NumPy's .npz format: a ZIP archive of .npy files.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "formats/npy.hpp"
#include "formats/zip_directory.hpp"

namespace ludyn::formats {

/// Decodes an entry only when it is requested.
class NpzReader {
 public:
  explicit NpzReader(const std::filesystem::path& path);

  /// Returns the array names, without the suffix ".npy".
  auto list_names() const { return std::views::keys(entries_); }
  bool contains(const std::string& name) const { return entries_.contains(name); }
  NpyValue read(const std::string& name, const AxesCheck& check = {}) const;

 private:
  std::filesystem::path path_;
  std::map<std::string, ZipEntry> entries_;
};

/// An array's name, and a callback that streams its .npy bytes, so that the data is not copied.
struct NpzMember {
  std::string name;
  std::function<void(const ByteSink&)> encode;
};

void write_npz_members(const std::vector<NpzMember>& members, const std::filesystem::path& path);

}  // namespace ludyn::formats
