#include "ludyn/cli.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <ostream>
#include <sstream>
#include <utility>

#include "commands/command.hpp"
#include "commands/terminal.hpp"
#include "ludyn/result.hpp"
#include "runtime/communicator.hpp"

namespace ludyn {
namespace {

enum ExitStatus : int { kSuccess = 0, kFailure = 1, kBadInput = 2, kSignalled = 128 };

// These commands need matplotlib, so the Python package's `ludyn-draw` implements them.
using PlotCommand = std::pair<std::string_view, const char*>;
constexpr PlotCommand kPlotCommands[] = {{"plot", "Plot a saved result as PNG, SVG or PDF"},
                                         {"figures", "Plot the talk's figures"}};

/// Replaces the process by `ludyn-draw`, from this program's directory or else from the PATH.
[[noreturn]] void exec_plot_command(std::vector<std::string> arguments) {
  std::string name = "ludyn-draw";
  std::vector<char*> argv{name.data()};
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  execv(std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).c_str(),
        argv.data());
  execvp(name.c_str(), argv.data());
  throw RunError("`ludyn " + arguments[0] +
                 "` requires the Python package; run `make python` or `pip install .`");
}

void add_subcommand(CLI::App& app, const cli::Command& command) {
  CLI::App* subcommand = app.add_subcommand(command.name, command.help);
  for (const Option& option : command.options) {
    if (option.type == OptionType::flag) {
      subcommand->add_flag(option.names)->description(option.help)->disable_flag_override();
    } else {
      subcommand->add_option(option.names)
          ->description(option.help)
          ->type_name(option.placeholder)
          ->expected(option.value_count)
          ->required(option.names[0] != '-' && !option.placeholder.starts_with('['))
          ->multi_option_policy(option.is_repeatable ? CLI::MultiOptionPolicy::TakeAll
                                                     : CLI::MultiOptionPolicy::Throw);
    }
  }
}

cli::Arguments collect_arguments(const CLI::App& subcommand, const cli::Command& command,
                                 engine::Communicator* communicator) {
  cli::Arguments::Texts texts;
  for (const Option& option : command.options) {
    const auto& values = subcommand.get_option(option.get_long_name())->results();
    require(std::ssize(values) <= option.value_count || option.type == OptionType::flag ||
                option.is_repeatable,
            "{} is given twice; give it once", option.get_long_name());
    if (!values.empty()) texts[option.get_long_name()] = values;
  }
  return cli::Arguments(texts, {}, communicator);
}

class InterruptedWithCheckpoint : public Interrupted {};

cli::CommandResult run_command(const cli::Command& command, cli::Arguments& arguments) {
  try {
    return command.run(arguments);
  } catch (const Interrupted&) {
    if (std::filesystem::exists(arguments.get("--checkpoint").value_or("")))
      throw InterruptedWithCheckpoint();
    throw;
  }
}

/// Runs the command, saves its files and prints its result, even if saving fails.
ExitStatus run_and_print(const cli::Command& command, cli::Arguments arguments, std::ostream& out,
                         std::ostream& err) {
  const cli::CommandResult command_result = run_command(command, arguments);
  const auto print = [&] {
    if (arguments.has("--json")) {
      out << report::dump_json(command_result.json) << '\n';
    } else {
      out << command_result.table << std::flush;
      (command_result.table.empty() ? out : err) << command_result.summary;
    }
    if (!out.flush()) throw RunError("the result could not be written to standard output");
  };
  // Save first, because SIGPIPE from a closed stdout would end the process.
  try {
    command_result.save();
  } catch (const std::exception&) {
    print();
    throw;
  }
  print();
  return command_result.passed ? kSuccess : kFailure;
}

int dispatch_command(const std::vector<std::string>& arguments, engine::Communicator* communicator,
                     std::ostream& out, std::ostream& err) {
  CLI::App app("A batch simulator of learning in finite games.", "ludyn");
  app.set_version_flag("--version", "ludyn " + std::string(version()));
  app.require_subcommand(0, 1);
  for (const cli::Command& command : cli::get_commands()) add_subcommand(app, command);
  for (const auto& [name, help] : kPlotCommands) app.add_subcommand(std::string(name), help);
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request, out, err);
  } catch (const CLI::ParseError& error) {
    const auto subcommands = app.get_subcommands();
    const std::string name = subcommands.empty() ? "" : subcommands.front()->get_name() + " ";
    throw InputError(error.what() + std::string("; `ludyn ") + name + "--help` lists the options");
  }
  for (const cli::Command& command : cli::get_commands()) {
    const CLI::App& subcommand = *app.get_subcommand(command.name);
    if (subcommand.parsed())
      return run_and_print(command, collect_arguments(subcommand, command, communicator), out, err);
  }
  err << app.help();
  return kBadInput;
}

struct Failure {
  std::string message;
  int status;
};

Failure describe_current_exception() {
  try {
    throw;
  } catch (const InputError& error) {
    return {error.what(), kBadInput};
  } catch (const InterruptedWithCheckpoint&) {
    return {"interrupted; the same command resumes from the checkpoint",
            kSignalled + cli::Terminal::get_caught_signal()};
  } catch (const Interrupted&) {
    return {"interrupted; nothing was written", kSignalled + cli::Terminal::get_caught_signal()};
  } catch (const std::bad_alloc&) {
    return {"out of memory; use a smaller -n or --chunk, or omit --out", kFailure};
  } catch (const std::exception& error) {
    return {error.what(), kFailure};
  }
}

/// Whether the command only prints the usage or the version, which needs no MPI.
bool requests_help(const std::vector<std::string>& arguments) {
  return arguments.empty() || std::ranges::any_of(arguments, [](const std::string& argument) {
           return argument == "--help" || argument == "-h" || argument == "--version";
         });
}

/// A worker rank runs the command only after the root announces a batch, so that input errors are
/// reported once and commands without a batch run once.
void run_worker_rank(const std::vector<std::string>& arguments,
                     engine::Communicator& communicator) {
  try {
    try {
      const Monitor null_monitor;
      communicator.wait_for_batch(engine::Progress(null_monitor));
      std::ostringstream discarded_output;
      dispatch_command(arguments, &communicator, discarded_output, discarded_output);
      throw RunError("its command is not rank 0's");
    } catch (const std::exception&) {
      communicator.fail(describe_current_exception().message);
    }
  } catch (const engine::ShutdownRequested&) {
    communicator.finalize();
  }
}

}  // namespace

int run_cli(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
  std::unique_ptr<engine::Communicator> communicator;
  int status = kSuccess;
  try {
    if (!requests_help(arguments)) {
      communicator = engine::Communicator::join();
    } else if (!engine::Communicator::is_root_process()) {
      return kSuccess;
    }
    if (communicator && !communicator->is_root()) {
      run_worker_rank(arguments, *communicator);
      return kSuccess;
    }
    if (!arguments.empty() &&
        std::ranges::contains(kPlotCommands, arguments[0], &PlotCommand::first)) {
      if (communicator) std::exchange(communicator, nullptr)->close(kSuccess);
      exec_plot_command(arguments);
    }
    status = dispatch_command(arguments, communicator.get(), out, err);
  } catch (const engine::ShutdownRequested&) {
    return kSuccess;
  } catch (const std::exception&) {
    const Failure failure = describe_current_exception();
    // One write, so that a launcher's own messages cannot split the line.
    err << "ludyn: " + failure.message + '\n' << std::flush;
    status = failure.status;
  }
  if (communicator) communicator->close(status);
  return status;
}

}  // namespace ludyn
