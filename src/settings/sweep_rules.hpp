// Which settings and axes of a sweep apply to each of its rules.
#pragma once

#include <span>
#include <vector>

#include "formats/input.hpp"
#include "ludyn/sweep.hpp"

namespace ludyn {

/// One rule's part of a sweep, which runs as one batch.
struct RuleSweep {
  std::string name;  ///< empty unless the sweep is a comparison
  Learning learning;
  std::vector<SweepAxis> axes{};
  std::vector<std::size_t> axis_indices{};     ///< of `axes`, in the whole sweep
  std::vector<std::string> ignored_options{};  ///< those that only other rules have
};

/// Returns the axis of kind `dynamics`, or nullptr.
const SweepAxis* find_rule_axis(std::span<const SweepAxis> axes);

inline const std::string& get_rule_name(const SweepAxis& axis, double index) {
  return axis.rules[static_cast<std::size_t>(index)].name;
}

/// Gives each compared rule those of the `given` settings and `axes` that it has. Throws
/// InputError if no rule has one of them. Without a comparison, the one rule gets all.
std::vector<RuleSweep> split_by_rule(std::span<const SweepAxis> axes, const Learning& given);

/// Returns the axes as a result has them. One whose name a rule declares is of kind `parameter`,
/// and that of a comparison has the rules' names and indices.
std::vector<SweepAxis> resolve_axes(std::span<const SweepAxis> axes, const Learning& learning);

/// Throws InputError, with the valid names, if `axis` is unknown or a written rule lacks it.
void check_axis_name(const SweepAxis& axis, const Learning& learning);

/// The name under which an axis was given, which may be an alias.
std::string get_given_name(const SweepAxis& axis);

/// Returns function(). In a comparison, an error's message begins with the rule's name.
template <class Function>
auto with_rule_context(const RuleSweep& rule, const Function& function) {
  if (rule.name.empty()) return function();
  const std::string context = "--over dynamics, for " + rule.name;
  try {
    return formats::with_error_context(context, function);
  } catch (const Interrupted&) {
    throw;
  } catch (const RunError& error) {
    throw RunError(context + ": " + error.what());
  }
}

}  // namespace ludyn
