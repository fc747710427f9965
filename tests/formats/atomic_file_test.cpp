#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "formats/support.hpp"

namespace {
thread_local std::function<void(int)> fsync_observer;
}

// Replaces the C library's function in the test program, so that a test can observe its calls.
extern "C" int fsync(int descriptor) {
  if (fsync_observer) fsync_observer(descriptor);
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

namespace ludyn::test {
namespace {

namespace fs = std::filesystem;

/// Sets RLIMIT_FSIZE for its lifetime, so that writing past `byte_count` fails as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t byte_count) : previous_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &previous_limit_);
    const rlimit limit = {byte_count, previous_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &previous_limit_);
    std::signal(SIGXFSZ, previous_handler_);
  }

 private:
  void (*previous_handler_)(int);
  rlimit previous_limit_{};
};

/// Switches a root process to the user ID of `nobody` for its lifetime.
class UnprivilegedUser {
 public:
  UnprivilegedUser() {
    if (is_root_) {
      EXPECT_EQ(setresuid(kNobody, kNobody, 0), 0);
    }
  }
  ~UnprivilegedUser() {
    if (is_root_) {
      EXPECT_EQ(setresuid(0, 0, 0), 0);
    }
  }

 private:
  static constexpr uid_t kNobody = 65534;
  bool is_root_ = geteuid() == 0;
};

class AtomicFile : public testing::Test {
 protected:
  std::ptrdiff_t count_files() const {
    return std::distance(fs::directory_iterator(directory.path()), {});
  }

  const TempDirectory directory;
};

TEST_F(AtomicFile, ReplacesAFileAndKeepsItsPermissions) {
  const std::string path = directory.write("a", "a longer, earlier text");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  write_text("new", path);
  EXPECT_EQ(read_whole_file(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(count_files(), 1);
}

TEST_F(AtomicFile, FullDiskPreservesTheExistingFile) {
  const Game game({100, 100}, std::vector<double>(20000, 0.125));
  for (const char* name : {"a.nfg", "a.npy", "a.npz", "a.json"}) {
    const std::size_t size = write_game_to_bytes(name, game).size();
    const std::string path = directory.write(name, "earlier");
    for (const std::size_t byte_limit : {std::size_t{0}, size / 2, size - 100, size - 1}) {
      const auto write = [&] {
        const FileSizeLimit limit(byte_limit);
        write_game(game, path);
      };
      EXPECT_THAT(write, testing::ThrowsMessage<RunError>(testing::HasSubstr("free some space")));
      EXPECT_EQ(read_whole_file(path), "earlier");
    }
  }
  EXPECT_EQ(count_files(), 4);
}

TEST_F(AtomicFile, FollowsDanglingSymlinks) {
  fs::create_symlink("target", directory / "link");
  for (const char* text : {"first", "second"}) {
    write_text(text, directory / "link");
    EXPECT_TRUE(fs::is_symlink(directory / "link"));
    EXPECT_EQ(read_whole_file(directory / "target"), text);
  }
}

TEST_F(AtomicFile, PipeReceivesTheSameBytesAsAFile) {
  const Archive archive = {{{"a", {{2}, {1, 2}}}}, {}};
  write_npz(archive, directory / "file");
  const std::string pipe = directory / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  check_writable(pipe);  // Must not wait for a reader.

  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  write_npz(archive, pipe);
  std::string received(4096, '\0');
  received.resize(std::max<ssize_t>(read(reader, received.data(), received.size()), 0));
  close(reader);
  EXPECT_EQ(received, read_whole_file(directory / "file"));
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(AtomicFile, PreservesOrderOnRedirectedStdout) {
  fs::create_symlink("/proc/self/fd/1", directory / "stdout");
  testing::internal::CaptureStdout();
  fmt::print("one ");
  check_writable(directory / "stdout");
  write_text("two ", directory / "stdout");
  fmt::print("three");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "one two three");
}

TEST_F(AtomicFile, CheckWritableHasNoSideEffects) {
  check_writable(directory.write("old", "earlier"));
  check_writable(directory / "new");
  EXPECT_EQ(read_whole_file(directory / "old"), "earlier");
  EXPECT_EQ(count_files(), 1);
}

TEST_F(AtomicFile, CheckWritableAndWritersRejectTheSamePaths) {
  fs::create_symlink("loop", directory / "loop");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {directory / "missing/a", "does not exist"},
      {directory.write("file", "") + "/a", "does not exist"},
      {directory.path(), "it is a directory"},
      {directory / "loop", "symbolic links"},
      {directory / std::string(300, 'a'), "too long"},
      {"", "the file name is empty"}};
  for (const auto& test_case : cases) {
    EXPECT_THAT([&] { check_writable(test_case.first); }, throws_input_error(test_case.second));
    EXPECT_THAT([&] { write_text("", test_case.first); }, throws_input_error(test_case.second));
  }
}

TEST(AtomicFilePermissions, RejectsAReadOnlyFile) {
  const UnprivilegedUser user;
  const TempDirectory directory;
  const std::string path = directory.write("a", "");
  check_writable(path);
  fs::permissions(path, fs::perms::owner_read);
  EXPECT_THAT([&] { check_writable(path); }, throws_input_error("Permission denied"));
}

TEST(AtomicFileSync, SyncsTheFileBeforeTheRenameAndTheDirectoryAfterIt) {
  const TempDirectory directory;
  const std::string path = directory.write("result", "old");
  std::vector<std::string> events;
  fsync_observer = [&](int descriptor) {
    const bool is_directory =
        fs::equivalent(fmt::format("/proc/self/fd/{}", descriptor), directory.path());
    events.push_back((is_directory ? "directory, " : "file, ") + read_whole_file(path));
  };
  write_text("new", path);
  fsync_observer = nullptr;
  EXPECT_THAT(events, testing::ElementsAre("file, old", "directory, new"));
}

}  // namespace
}  // namespace ludyn::test
