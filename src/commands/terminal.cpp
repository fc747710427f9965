#include "commands/terminal.hpp"

#include <unistd.h>

#include <cstdio>

namespace ludyn::cli {
namespace {

std::atomic<bool> is_interrupted = false;
std::atomic<int> caught_signal = SIGINT;
constexpr const char* kClearLine = "\r\033[K";

std::string format_duration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

std::string format_progress_line(double fraction, double seconds) {
  constexpr int kWidth = 30;
  if (seconds < 0.5 || fraction <= 0) return "";
  return fmt::format("[{:<{}}] {:.0f}%, about {} left",
                     std::string(static_cast<int>(fraction * kWidth), '='), kWidth, 100 * fraction,
                     format_duration(seconds * (1 - fraction) / fraction));
}

Terminal::Terminal(bool has_checkpoint) {
  is_interrupted = false;
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    caught_signal = signal;
    is_interrupted = true;
  };
  action.sa_flags = has_checkpoint ? SA_RESTART : SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction previous{};
    sigaction(signal, nullptr, &previous);
    // nohup ignores SIGHUP so that the run outlives its terminal.
    if (signal != SIGINT && (!has_checkpoint || previous.sa_handler == SIG_IGN)) continue;
    previous_actions_.emplace_back(signal, previous);
    sigaction(signal, &action, nullptr);
  }
}

int Terminal::get_caught_signal() { return caught_signal; }

Terminal::~Terminal() {
  for (const auto& [signal, action] : previous_actions_) sigaction(signal, &action, nullptr);
  if (has_shown_progress_) std::fputs(kClearLine, stderr);
}

Monitor Terminal::make_monitor() {
  Monitor monitor{.stop = &is_interrupted};
  if (isatty(STDERR_FILENO) != 0)
    monitor.progress = [this](double fraction) { show_progress(fraction); };
  return monitor;
}

void Terminal::show_progress(double fraction) {
  const std::string line = format_progress_line(fraction, stopwatch_.seconds());
  if (line.empty()) return;
  has_shown_progress_ = true;
  // fmt::print would throw after the terminal closes, which would abort the run.
  std::fputs((kClearLine + line).c_str(), stderr);
}

}  // namespace ludyn::cli
