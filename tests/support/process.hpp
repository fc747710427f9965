#pragma once

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>

#include "ludyn/formats.hpp"
#include "support/files.hpp"

namespace ludyn::test {

/// Runs a shell command in `directory`, with $ludyn set to the program's path. The last command
/// should use `exec`, so that signals reach it.
class Process {
 public:
  Process(const TempDirectory& directory, const std::string& command) : directory_(directory) {
    const std::string script =
        fmt::format("cd '{}'; exec >stdout 2>stderr; ludyn='{}'; {}", directory.path(),
                    (get_program_directory() / "ludyn").string(), command);
    pid_ = fork();
    if (pid_ != 0) return;
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    send_signal(SIGTERM);
    wait();
  }

  bool is_running() {
    int status = 0;
    if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_)
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    return !status_;
  }
  void send_signal(int signal_number) {
    if (is_running()) kill(pid_, signal_number);
  }

  /// Blocks until the contents of file `name` differ from `previous`, or the process exits.
  void wait_for_file_change(const std::string& name, const std::string& previous = "") {
    while (is_running() && read_whole_file(directory_ / name) == previous)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  /// Returns the exit status, or the negated number of the signal that killed the process.
  int wait() {
    while (is_running()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return *status_;
  }

  std::string read_stdout() const { return read_whole_file(directory_ / "stdout"); }
  std::string read_stderr() const { return read_whole_file(directory_ / "stderr"); }

 private:
  const TempDirectory& directory_;
  pid_t pid_;
  std::optional<int> status_;
};

/// Reads a result archive without the report keys that depend on the invocation.
inline Archive read_comparable_result(const std::string& path) {
  Archive archive = read_npz(path);
  auto report = nlohmann::json::parse(archive.texts.at("report"));
  for (const char* key : {"seconds", "threads", "ranks", "notes", "audit", "device"})
    report.erase(key);
  archive.texts = {{"report", report.dump()}};
  // Replace NaN by a sentinel, so that equal archives compare equal.
  for (auto& [name, array] : archive.arrays)
    std::ranges::replace_if(array.values, [](double x) { return x != x; }, -1e300);
  return archive;
}

}  // namespace ludyn::test
