#pragma once

#include <csignal>

#include "commands/arguments.hpp"

namespace ludyn::cli {

/// Returns a progress bar with the estimated remaining time, or "" during the first 0.5 s.
std::string format_progress_line(double fraction, double seconds);

/// Installs signal handlers for its lifetime, and shows a progress bar if stderr is a terminal.
/// SIGINT stops the monitored run. Without a checkpoint, a second SIGINT kills the process. With
/// one, the handler stays installed because MPI launchers repeat signals, and SIGTERM, SIGHUP,
/// SIGUSR1, SIGUSR2 and SIGXCPU also stop the run unless they are ignored.
class Terminal {
 public:
  explicit Terminal(bool has_checkpoint);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  Monitor make_monitor();
  /// The signal that stopped the last run.
  static int get_caught_signal();

 private:
  void show_progress(double fraction);

  std::vector<std::pair<int, struct sigaction>> previous_actions_;
  Stopwatch stopwatch_;
  bool has_shown_progress_ = false;
};

/// Sets `monitor` to the host program's, or else to a Terminal's, and returns run().
template <class Run>
auto run_with_monitor(const Arguments& arguments, Monitor& monitor, const Run& run) {
  std::optional<Terminal> terminal;
  monitor = arguments.get_context()
                ? arguments.get_context()->monitor
                : terminal.emplace(arguments.has("--checkpoint")).make_monitor();
  return run();
}

}  // namespace ludyn::cli
