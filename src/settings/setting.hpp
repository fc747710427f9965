// Binds an option to a member of an options struct. The member's type determines how it is parsed.
#pragma once

#include <functional>

#include "settings/option_values.hpp"

namespace ludyn {

template <class T>
struct RemoveOptional : std::type_identity<T> {};
template <class T>
struct RemoveOptional<std::optional<T>> : std::type_identity<T> {};

template <class T>
constexpr OptionType get_option_type() {
  using enum OptionType;
  if (std::is_same_v<T, bool>) return flag;
  if (std::is_enum_v<T>) return choice;
  if (std::is_integral_v<T>) return integer;
  if (std::is_same_v<T, double>) return number;
  if (std::is_same_v<T, std::vector<double>>) return numbers;
  if (std::is_same_v<T, Profile>) return profile;
  return std::is_same_v<T, std::filesystem::path> ? file : strings;
}

template <class Target>
struct Setting {
  /// A value among `keywords` leaves the member at its default.
  template <class Member>
  Setting(Member Target::* member, std::string names, std::string placeholder, std::string help,
          std::vector<std::string> keywords = {})
      : option{std::move(names), {}, std::move(placeholder), std::move(help), keywords} {
    using Value = RemoveOptional<Member>::type;
    option.type = get_option_type<Value>();
    if constexpr (std::is_enum_v<Value>) option.choices = list_names<Value>();
    read = [member, name = option.get_long_name(), keywords = std::move(keywords)](
               const OptionValues& values, Target& target) {
      if (!values.has(name)) return;
      if constexpr (std::is_same_v<Value, bool>) {
        target.*member = true;
      } else if (!std::ranges::contains(keywords, values.get(name))) {
        const Value value = *values.get<Value>(name);
        target.*member = value;
      }
    };
  }

  template <class Member>
  Setting(Member Target::* member, const Option& shared)
      : Setting(member, shared.names, shared.placeholder, shared.help) {}

  Option option;
  std::function<void(const OptionValues&, Target&)> read;
};

template <class Target>
using SettingList = std::vector<Setting<Target>>;

template <class Target>
OptionList get_options(const SettingList<Target>& settings) {
  return settings | std::views::transform(&Setting<Target>::option) | std::ranges::to<OptionList>();
}

template <class Target>
Target read_settings(const SettingList<Target>& settings, const OptionValues& values) {
  Target target{};
  for (const Setting<Target>& setting : settings) setting.read(values, target);
  return target;
}

}  // namespace ludyn
