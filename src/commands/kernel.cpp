#include <charconv>

#include "bench/bench.hpp"
#include "bench/report.hpp"
#include "commands/settings.hpp"
#include "experiments/registry.hpp"

namespace ludyn::cli {
namespace {

int parse_architecture(const std::string& text) {
  const char* end = text.data() + text.size();
  int architecture = 0;
  const auto parsed =
      std::from_chars(text.data() + (text.starts_with("sm_") ? 3 : 0), end, architecture);
  require(parsed.ec == std::errc{} && parsed.ptr == end,
          "'{}' is not an architecture such as sm_90", text);
  return architecture;
}

SettingList<KernelOptions> list_kernel_settings() {
  const OptionList shared = get_options(experiment::kRecurrence.list_settings());
  return {{&KernelOptions::radii, shared[0]},
          {&KernelOptions::metric, shared[1]},
          {&KernelOptions::use, "--for", "COMMAND",
           "simulate, recurrence, volume, converge, lyapunov or section [simulate]"},
          {&KernelOptions::precision, "--precision", "NAME", "f64 or f32 [f64]"}};
}

CommandResult compile_kernel(Arguments& arguments) {
  const std::optional<Shape> known_shape = check_game_options(arguments);
  check_output_paths(arguments, {"--out"});
  check_extension(arguments, "--out", {".cubin", ".ptx"});
  KernelOptions options = read_settings(list_kernel_settings(), arguments);
  options.learning = read_learning(arguments);
  options.architecture =
      arguments.parse("--arch", parse_architecture).value_or(options.architecture);
  benchmark::check_kernel_options(options, known_shape ? &*known_shape : nullptr);
  const NamedGames named_games(arguments);
  const KernelResult result = kernel(named_games.games, options);
  CommandResult command_result{report::to_json(named_games.make_labels(), result),
                               report::to_text(result)};
  if (const auto path = arguments.get("--out"))
    command_result.add_file(*path, has_extension(*path, ".ptx") ? result.ptx : result.cubin);
  return command_result;
}

}  // namespace

Command make_kernel_command() {
  const OptionList command_options{
      {"--arch", OptionType::text, "NAME", "GPU architecture [sm_90]"},
      {"--out", OptionType::file, "FILE", "Save the machine code as .cubin, or the PTX as .ptx"},
      kJsonOption};
  return {"kernel", "Compile a run's CUDA kernel without a GPU, and report its resource usage",
          concatenate({list_game_options(), list_learning_options(),
                       get_options(list_kernel_settings()), command_options}),
          compile_kernel};
}

}  // namespace ludyn::cli
