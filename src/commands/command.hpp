// A command is a table of options and a function. The command line and Python both call these.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "commands/arguments.hpp"
#include "report/report.hpp"

namespace ludyn::cli {

/// A command's output. No file is written until `save` is called.
struct CommandResult {
  report::Json json;
  std::string summary;
  bool passed = true;
  Archive archive{};    ///< the contents of --out; empty unless requested
  std::string table{};  ///< if not empty, it goes to stdout and the summary to stderr
  std::vector<std::function<void(const Archive&)>> writers{};

  void add_file(const std::string& path, std::string text) {
    writers.emplace_back(
        [path, text = std::move(text)](const Archive&) { write_text(text, path); });
  }
  void save() const {
    for (const auto& write : writers) write(archive);
  }
};

struct Command {
  std::string name;
  std::string help;
  OptionList options;
  std::function<CommandResult(Arguments&)> run;
};

const std::vector<Command>& get_commands();

Command make_sweep_command();
Command make_analyze_command();
Command make_games_command();
Command make_rules_command();
Command make_reproduce_command();
Command make_verify_command();
Command make_bench_command();
Command make_kernel_command();
Command make_devices_command();

}  // namespace ludyn::cli
