// The command table, with one command per experiment descriptor.

#include "commands/experiment_options.hpp"
#include "report/csv.hpp"

namespace ludyn::cli {
namespace {

template <class Descriptor>
CommandResult run_experiment(const Descriptor& descriptor, Arguments& arguments) {
  check_extension(arguments, "--out", {".npz"});
  check_output_paths(arguments, {"--out", "--csv", "--checkpoint"});
  const auto csv = arguments.get("--csv");
  require(!csv || arguments.has("--games"),
          "--csv writes one row per game of a population; give --games");
  auto [options, named_games] = load_experiment(descriptor, arguments);
  const report::RunLabels labels = named_games.make_labels(get_start_name<Descriptor>(arguments));
  auto result = run_with_monitor(arguments, options.batch.monitor, [&] {
    return descriptor(named_games.games, options, {nullptr, {}, arguments.get_communicator()});
  });
  CommandResult command_result{report::to_json(labels, result), report::to_text(labels, result)};
  attach_arrays(command_result, arguments, named_games.games, std::move(result.arrays));
  if (csv) command_result.add_file(*csv, report::format_games_csv(result.run));
  return command_result;
}

std::vector<Command> make_commands() {
  std::vector<Command> list;
  experiment::for_each_descriptor([&]<class Descriptor>(const Descriptor& descriptor) {
    const std::string default_count =
        fmt::format("{}; with --games {}", descriptor.default_counts.single_game,
                    descriptor.default_counts.per_game);
    const OptionList options = concatenate(
        {list_game_options(),
         get_options(descriptor.list_all_settings()),
         list_learning_options(descriptor.requires_tangent_map),
         HasStart<typename Descriptor::Options> ? list_start_options() : OptionList{},
         get_options(list_batch_settings(default_count)),
         list_output_options(),
         {{"--csv", OptionType::file, "FILE", "With --games: save a row of estimates per game"}}});
    list.push_back({descriptor.name, descriptor.help, options, [&descriptor](Arguments& arguments) {
                      return run_experiment(descriptor, arguments);
                    }});
  });
  list.insert(list.end(), {make_sweep_command(), make_analyze_command(), make_games_command(),
                           make_rules_command(), make_reproduce_command(), make_verify_command(),
                           make_bench_command(), make_kernel_command(), make_devices_command()});
  return list;
}

}  // namespace

const std::vector<Command>& get_commands() {
  static const std::vector<Command> commands = make_commands();
  return commands;
}

}  // namespace ludyn::cli
