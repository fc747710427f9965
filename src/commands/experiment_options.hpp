// Reads an experiment's options, for its own command and for a sweep.
#pragma once

#include "commands/settings.hpp"
#include "execution/backends.hpp"
#include "experiments/registry.hpp"

namespace ludyn::cli {

template <class ExperimentOptions>
concept HasStart = requires(ExperimentOptions options) { options.start; };

/// Parses and validates every option before it builds the games, which may be slow or large.
template <class Descriptor>
std::pair<typename Descriptor::Options, NamedGames> load_experiment(
    const Descriptor& descriptor, Arguments& arguments, std::span<const SweepAxis> axes = {}) {
  constexpr bool kHasStart = HasStart<typename Descriptor::Options>;
  const auto settings = descriptor.list_all_settings();
  for (const Option& option : get_options(settings)) {
    if (descriptor.required_option != nullptr && option.names == descriptor.required_option)
      require(arguments.has(option.names), "{} requires {} ({})", descriptor.name, option.names,
              option.help);
  }
  auto options = read_settings(settings, arguments);
  const std::optional<Shape> shape = check_game_options(arguments);
  options.batch = read_batch(arguments);
  if constexpr (kHasStart) {
    if (auto start = read_start(arguments)) options.start = *std::move(start);
    if (shape) options.start = fit_start(std::move(options.start), arguments, *shape);
  }
  options.learning = read_learning(arguments, descriptor.get_start(options));
  try {
    descriptor.check_all(options, shape ? &*shape : nullptr, axes);
  } catch (const InputError& error) {
    throw InputError(append_alias_notes(error.what(), arguments, options.learning));
  }
  experiment::require_backend(options.batch.backend);
  NamedGames named_games(arguments);
  if constexpr (kHasStart) {
    if (!shape)
      options.start =
          fit_start(std::move(options.start), arguments, named_games.games.front().shape());
  }
  return {std::move(options), std::move(named_games)};
}

/// Empty for an experiment that has no start.
template <class Descriptor>
std::string get_start_name(const Arguments& arguments) {
  return HasStart<typename Descriptor::Options> ? arguments.get("--start").value_or("random") : "";
}

}  // namespace ludyn::cli
