#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string_view>

namespace ludyn {

/// Receives a file's bytes in consecutive chunks.
using ByteSink = std::function<void(std::string_view)>;

/// Calls `write_contents` on a seekable temporary file, syncs it, and renames it to `path`. On
/// failure the temporary file is removed, and an existing file is unchanged. A symbolic link is
/// followed; a device, a pipe or a standard stream receives a copy of the completed file.
/// Throws InputError if `path` is not writable, and RunError if writing fails. `write_contents`
/// reports a failed write by calling throw_errno.
void write_atomically(const std::filesystem::path& path,
                      const std::function<void(std::FILE*)>& write_contents);

/// write_atomically for contents that are already in memory.
void write_file_atomically(const std::filesystem::path& path, std::string_view bytes);

/// Removes the temporary files that killed processes left while writing `path`.
void remove_stale_temporaries(const std::filesystem::path& path);

ByteSink make_file_sink(std::FILE* file);

/// Throws std::system_error for the current value of errno.
[[noreturn]] void throw_errno();

}  // namespace ludyn
