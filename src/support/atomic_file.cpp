#include "support/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <random>
#include <system_error>
#include <vector>

#include "ludyn/error.hpp"
#include "ludyn/formats.hpp"

namespace ludyn {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using FileHandle = std::unique_ptr<std::FILE, FileCloser>;

FileHandle adopt_file(std::FILE* file) {
  if (file == nullptr) throw_errno();
  return FileHandle(file);
}

std::string make_temporary_prefix(const fs::path& target) {
  return fmt::format(".ludyn-{:016x}-", fs::hash_value(target.filename()));
}

/// Makes a rename survive a power failure. A directory may be unreadable, and a file system may
/// reject fsync on directories with EINVAL; the file is complete in both cases.
void sync_directory(const fs::path& directory) {
  const int descriptor = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  if (error != 0 && error != EINVAL && error != ENOTSUP)
    throw std::system_error(error, std::generic_category());
}

/// A temporary file in the directory of `target`. commit() renames it to `target`; otherwise the
/// destructor removes it.
class ReplacementFile {
 public:
  explicit ReplacementFile(const fs::path& target)
      : target_(target),
        path_(target.parent_path() /
              fmt::format("{}{:08x}.tmp", make_temporary_prefix(target), std::random_device()())),
        file_(adopt_file(std::fopen(path_.c_str(), "wbx"))) {}
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;
  ~ReplacementFile() { unlink(path_.c_str()); }

  std::FILE* get_file() const { return file_.get(); }

  void commit() {
    // Some file systems report ENOSPC only at fsync or close.
    if (std::fflush(get_file()) != 0 || fsync(fileno(get_file())) != 0) throw_errno();
    if (std::fclose(file_.release()) != 0) throw_errno();
    std::error_code ignored;  // Not every file system has permissions.
    if (fs::exists(target_)) fs::permissions(path_, fs::status(target_).permissions(), ignored);
    fs::rename(path_, target_);
    sync_directory(fs::absolute(target_).parent_path());
  }

 private:
  fs::path target_;
  fs::path path_;
  FileHandle file_;
};

/// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path resolve_symlinks(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

/// Returns stdout or stderr if it refers to `path`, and otherwise null. /dev/stdout may resolve to
/// a regular file, and replacing that file would lose the program's other output.
std::FILE* find_standard_stream(const fs::path& path) {
  struct stat path_status = {};
  struct stat stream_status = {};
  if (stat(path.c_str(), &path_status) != 0) return nullptr;
  for (std::FILE* stream : {stdout, stderr}) {
    if (fstat(fileno(stream), &stream_status) == 0 && stream_status.st_dev == path_status.st_dev &&
        stream_status.st_ino == path_status.st_ino) {
      return stream;
    }
  }
  return nullptr;
}

/// Stages the output in a temporary file, since `write_contents` may seek and a pipe cannot.
void write_to_stream(std::FILE* stream, const std::function<void(std::FILE*)>& write_contents) {
  const FileHandle staging_file = adopt_file(std::tmpfile());
  write_contents(staging_file.get());
  if (std::fseek(staging_file.get(), 0, SEEK_SET) != 0) throw_errno();
  const ByteSink sink = make_file_sink(stream);
  std::vector<char> buffer(std::size_t{1} << 16);
  while (std::feof(staging_file.get()) == 0) {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), staging_file.get());
    if (std::ferror(staging_file.get()) != 0) throw_errno();
    sink({buffer.data(), size});
  }
  if (std::fflush(stream) != 0) throw_errno();
}

[[noreturn]] void throw_unwritable_path(const fs::path& path, std::string_view reason) {
  throw InputError(fmt::format("cannot write '{}': {}", path.string(), reason));
}

bool is_out_of_space(const std::system_error& error) {
  const int code = error.code().value();
  return code == ENOSPC || code == EDQUOT || code == EFBIG;
}

/// Performs the checks of `path` that do not require creating a file.
void check_output_path(const fs::path& path) {
  try {
    const fs::file_status status = fs::status(path);  // Throws on a symlink loop.
    if (is_directory(status)) throw_unwritable_path(path, "it is a directory; give a file path");
    if (!path.has_filename()) throw_unwritable_path(path, "the file name is empty; give one");
    if (find_standard_stream(path) != nullptr) return;
    if (exists(status) && access(path.c_str(), W_OK) != 0) throw_errno();
    if (is_other(status)) return;

    const fs::path target = resolve_symlinks(path);
    const fs::path directory = target.has_parent_path() ? target.parent_path() : ".";
    if (!fs::is_directory(directory)) {
      throw_unwritable_path(path, fmt::format("the directory '{}' does not exist; create it first",
                                              directory.string()));
    }
    if (access(directory.c_str(), W_OK | X_OK) != 0) throw_errno();
  } catch (const std::system_error& error) {
    throw_unwritable_path(path, error.code().message() + "; choose another path");
  }
}

}  // namespace

void throw_errno() { throw std::system_error(errno, std::generic_category()); }

ByteSink make_file_sink(std::FILE* file) {
  return [file](std::string_view bytes) {
    if (bytes.empty()) return;
    if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size()) throw_errno();
  };
}

void write_atomically(const fs::path& path, const std::function<void(std::FILE*)>& write_contents) {
  check_output_path(path);
  try {
    if (std::FILE* stream = find_standard_stream(path)) {
      write_to_stream(stream, write_contents);
    } else if (fs::is_other(path)) {
      write_to_stream(adopt_file(std::fopen(path.c_str(), "wb")).get(), write_contents);
    } else {
      ReplacementFile temporary(resolve_symlinks(path));
      write_contents(temporary.get_file());
      temporary.commit();
    }
  } catch (const std::system_error& error) {
    throw RunError(fmt::format("writing '{}' failed: {}; {}choose another path", path.string(),
                               error.code().message(),
                               is_out_of_space(error) ? "free some space or " : ""));
  }
}

void remove_stale_temporaries(const fs::path& path) {
  const fs::path target = fs::absolute(resolve_symlinks(path));
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(target.parent_path(), ignored)) {
    if (entry.filename().string().starts_with(make_temporary_prefix(target)))
      fs::remove(entry, ignored);
  }
}

void check_writable(const fs::path& path) {
  check_output_path(path);
  if (find_standard_stream(path) != nullptr || is_other(status(path))) return;
  try {
    // access() misses some failures, especially for root, so create and remove a file.
    const ReplacementFile probe(resolve_symlinks(path));
  } catch (const std::system_error& error) {
    throw_unwritable_path(path, error.code().message() + "; choose another directory");
  }
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  write_atomically(path, [&](std::FILE* file) { make_file_sink(file)(bytes); });
}

}  // namespace ludyn
