#pragma once

#include <algorithm>
#include <atomic>
#include <future>

#include "commands/command.hpp"

namespace ludyn::python {

/// Runs a command on its own thread, so that the interpreter's thread can handle signals and draw a
/// progress bar.
class Job {
 public:
  struct Result {
    Archive archive;
    std::string save_error;  ///< the error message if its files could not be written
  };

  Job(const std::string& command, cli::Arguments::Texts option_texts,
      cli::EmbeddingContext context) {
    const auto found = std::ranges::find(cli::get_commands(), command, &cli::Command::name);
    require(found != cli::get_commands().end(), "unknown command '{}'", command);
    context.monitor = {.progress = [this](double fraction) { progress_ = fraction; },
                       .stop = &stop_};
    future_ = std::async(std::launch::async, &Job::run, this, std::cref(*found),
                         cli::Arguments(std::move(option_texts), std::move(context)));
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { cancel(); }

  /// Waits for at most `seconds`, and returns whether the command has finished.
  bool wait(double seconds) const {
    return !future_.valid() ||
           future_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  }
  double get_progress() const { return progress_; }
  /// Requests a stop, and waits for the thread.
  void cancel() {
    stop_ = true;
    if (future_.valid()) future_.wait();
  }
  /// Returns the result, or rethrows the command's exception.
  Result finish() { return future_.get(); }

 private:
  Result run(const cli::Command& command, cli::Arguments arguments) const {
    cli::CommandResult output = command.run(arguments);
    if (stop_) throw Interrupted();
    if (output.archive.texts.empty())
      output.archive = report::make_archive({}, output.json, output.summary);
    try {
      output.save();
    } catch (const std::exception& error) {
      return {std::move(output.archive), error.what()};
    }
    return {std::move(output.archive), {}};
  }

  std::atomic<double> progress_ = 0;
  std::atomic<bool> stop_ = false;
  std::future<Result> future_;
};

}  // namespace ludyn::python
