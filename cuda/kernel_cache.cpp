#include "kernel_cache.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "support/atomic_file.hpp"

namespace ludyn::cuda {
namespace {

namespace fs = std::filesystem;

std::string compute_digest(std::string_view bytes) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

std::optional<fs::path> find_cache_directory() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache != '\0') return fs::path(cache) / "ludyn";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return fs::path(home) / ".cache" / "ludyn";
  return std::nullopt;
}

std::optional<fs::path> get_entry_path(const std::string& key) {
  const auto directory = find_cache_directory();
  return directory ? std::optional(*directory / (compute_digest(key) + ".kernel")) : std::nullopt;
}

// An entry is the key, the image's digest, and the image.
std::optional<std::string> load(const fs::path& path, const std::string& key) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = std::move(bytes).str();
  std::string image = entry.substr(std::min(entry.size(), key.size() + compute_digest("").size()));
  if (!entry.starts_with(key + compute_digest(image))) return std::nullopt;
  return image;
}

void store(const fs::path& path, const std::string& key, const std::string& image) {
  try {
    fs::create_directories(path.parent_path());
    write_file_atomically(path, key + compute_digest(image) + image);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the cache is optional
  }
}

}  // namespace

bool is_cached(const std::string& key) {
  const auto path = get_entry_path(key);
  return path && load(*path, key);
}

std::string load_or_compile_image(const std::string& key,
                                  const std::function<std::string()>& compile) {
  const auto path = get_entry_path(key);
  if (!path) return compile();
  if (auto image = load(*path, key)) return *std::move(image);
  std::string image = compile();
  store(*path, key, image);
  return image;
}

}  // namespace ludyn::cuda
