// The table of the settings of a learning rule. It drives parsing, help, Python's signatures,
// applicability checks, JSON, continuation and the checkpoint signature.
#pragma once

#include <span>
#include <variant>

#include "settings/setting.hpp"

namespace ludyn {

/// The rules to which a setting applies.
enum class Scope { all, flow, discrete, ftrl, ftrl_plus, sampling, sampling_ftrl_plus };

struct LearningSetting {
  enum Trait {
    kDuration = 1,    ///< not inherited by a continuation
    kFraction = 2,    ///< from 0 to 1, and 0 by default
    kNonsmooth = 4,   ///< the rule has no tangent map if this is set
    kBuiltInOnly = 8  ///< does not apply to written rules
  };
  template <class... Types>
  using Members = std::variant<Types Learning::*...>;
  using Member =
      Members<Dynamics, std::vector<Regularizer>, std::optional<double>,
              std::optional<std::int64_t>, std::vector<double>, std::optional<Feedback>, bool>;

  std::string_view key;  ///< the JSON key; with dashes for underscores, the option's name
  Member member;
  Scope scope;
  std::string_view placeholder, help;
  int traits = 0;
  std::optional<Member> default_source{};  ///< the setting whose value is this one's default

  std::string get_option_name() const;
  bool applies_to(const Learning& learning) const;
};

std::span<const LearningSetting> get_learning_settings();

/// Calls visit(setting, pointer to its member) in the table's order.
template <class Visit>
void for_each_learning_setting(const Visit& visit) {
  for (const LearningSetting& setting : get_learning_settings())
    std::visit([&](auto member) { visit(setting, member); }, setting.member);
}

/// Includes the aliases. `is_smooth` omits the settings that have the trait kNonsmooth.
OptionList list_learning_options(bool is_smooth = false);

/// Without --dynamics, a continuation keeps its rule.
Learning read_learning(const OptionValues& values, const Start& start = {});

/// Error messages use canonical names. This appends the aliases that `values` gave for them.
std::string append_alias_notes(const std::string& message, const OptionValues& values,
                               const Learning& learning);

/// Throws InputError if a setting is given outside its scope.
void check_scopes(const Learning& learning);

/// Fills the unset settings of `learning` from the run that `start` continues, if any. Another rule
/// inherits only the regularizer.
Learning inherit_settings(Learning learning, const Start& start);

}  // namespace ludyn
