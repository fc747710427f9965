// The commands reproduce, verify, bench and devices.

#include "bench/report.hpp"
#include "commands/check_reports.hpp"
#include "commands/common.hpp"
#include "settings/setting.hpp"

namespace ludyn::cli {
namespace {

template <class Options>
SettingList<Options> list_tested_backend_settings() {
  return {{&Options::backend, "--backend", "NAME",
           "auto (every available back end), cpu or cuda [auto]"},
          {&Options::precision, "--precision", "NAME", "f64 or f32 [both]"}};
}

/// A command that calls `check` with `settings` and --threads, and fails unless its result passes.
template <class Options, class Result>
Command make_check_command(const char* name, const char* help, Result (*check)(const Options&),
                           SettingList<Options> settings) {
  settings.emplace_back(&Options::threads, kThreadsOption);
  const auto run = [=](const Arguments& arguments) {
    Options options = read_settings(settings, arguments);
    const Result result =
        run_with_monitor(arguments, options.monitor, [&] { return check(options); });
    return CommandResult{report::to_json(result), report::to_text(result), result.passed()};
  };
  return {name, help, concatenate({get_options(settings), {kJsonOption}}), run};
}

}  // namespace

Command make_bench_command() {
  auto settings = list_tested_backend_settings<BenchOptions>();
  settings.emplace_back(&BenchOptions::seconds, "--seconds", "S",
                        "Approximate total duration, excluding compilation [60]");
  Command command = make_check_command(
      "bench", "Measure throughput on the CPU and the GPU against the roofline bound", bench,
      settings);
  const OptionList timing_options(command.options.begin(), command.options.end() - 1);
  command.options.insert(
      command.options.end() - 1,
      {"--compare", OptionType::file, "FILE", "Compare two reports that --json printed", {}, 2});
  command.run = [timing_options, run_timing = command.run](Arguments& arguments) {
    if (!arguments.has("--compare")) return run_timing(arguments);
    reject_options(arguments, timing_options, "does not apply to --compare");
    const std::vector<std::string>& paths = arguments.get_texts("--compare");
    const BenchResult first = load_bench(paths[0]);
    const BenchComparison comparison = compare(first, load_bench(paths[1]));
    return CommandResult{report::to_json(comparison), report::to_text(comparison)};
  };
  return command;
}

Command make_reproduce_command() {
  return make_check_command(
      "reproduce", "Test each claim of the talk against a control", reproduce,
      {{&ReproduceOptions::backend, "--backend", "NAME", "cpu, cuda or reference [cpu]"},
       {&ReproduceOptions::seed, kSeedOption}});
}

Command make_verify_command() {
  auto settings = list_tested_backend_settings<VerifyOptions>();
  settings.emplace_back(&VerifyOptions::trajectories, "-n,--trajectories", "N",
                        "Trajectories per row [8]");
  settings.emplace_back(&VerifyOptions::seed, kSeedOption);
  return make_check_command("verify", "Test the CPU and the GPU against the reference", verify,
                            settings);
}

Command make_devices_command() {
  return {"devices", "List the CPU and the available GPUs", {kJsonOption}, [](const Arguments&) {
            const Devices found = devices();
            return CommandResult{report::to_json(found), report::to_text(found)};
          }};
}

}  // namespace ludyn::cli
