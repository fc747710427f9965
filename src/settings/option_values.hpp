#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/input.hpp"
#include "ludyn/formats.hpp"
#include "ludyn/kernel.hpp"
#include "ludyn/volume.hpp"
#include "settings/option.hpp"
#include "support/require.hpp"

namespace ludyn {

/// The last enumerator of each enumeration that an option can hold.
constexpr Dynamics get_last_enumerator(Dynamics) { return Dynamics::ftrl_plus; }
constexpr Feedback get_last_enumerator(Feedback) { return Feedback::bandit; }
constexpr Precision get_last_enumerator(Precision) { return Precision::f32; }
constexpr BackendChoice get_last_enumerator(BackendChoice) { return BackendChoice::reference; }
constexpr Metric get_last_enumerator(Metric) { return Metric::shahshahani; }
constexpr VolumeMethod get_last_enumerator(VolumeMethod) { return VolumeMethod::membership; }
constexpr KernelUse get_last_enumerator(KernelUse) { return KernelUse::section; }
constexpr MatrixKind get_last_enumerator(MatrixKind) { return MatrixKind::symmetric; }

template <class Enum>
std::vector<std::string> list_names() {
  std::vector<std::string> names;
  for (int k = 0; k <= static_cast<int>(get_last_enumerator(Enum{})); ++k)
    names.emplace_back(get_name(static_cast<Enum>(k)));
  return names;
}

/// Splits at each `separator`, and trims the parts.
std::vector<std::string> split_list(std::string_view text, char separator = ',');
/// Parses an integer of magnitude below 2^53. Scientific notation, as in 1e6, is accepted.
std::int64_t parse_integer(const std::string& text);
std::uint64_t parse_seed(const std::string& text);
/// Returns the index of `text` in `names`, or throws InputError with the valid names.
int parse_choice(const std::string& text, const std::vector<std::string>& names);

template <class T>
T parse_value(const std::string& text) {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(parse_choice(text, list_names<T>()));
  } else if constexpr (std::is_same_v<T, double>) {
    return parse_number(text);
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    return parse_seed(text);
  } else if constexpr (std::is_integral_v<T>) {
    // A value that saturates fails its range check later.
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(
        std::clamp<std::int64_t>(parse_integer(text), Limits::min(), Limits::max()));
  } else if constexpr (std::is_same_v<T, Profile>) {
    return parse_profile(text);
  } else if constexpr (requires { T::parse(text); }) {
    return T::parse(text);
  } else if constexpr (std::is_convertible_v<std::string, T>) {
    return text;
  } else {
    return split_list(text) | std::views::transform(parse_value<typename T::value_type>) |
           std::ranges::to<T>();
  }
}

/// The options that were given, by long name. A value that cannot be parsed throws InputError with
/// the option's name.
class OptionValues {
 public:
  using Texts = std::map<std::string, std::vector<std::string>>;

  explicit OptionValues(Texts texts) : texts_(std::move(texts)) {}

  bool has(const std::string& option) const { return texts_.contains(option); }
  /// All the values of an option that was given.
  const std::vector<std::string>& get_texts(const std::string& option) const {
    return texts_.at(option);
  }

  template <class T = std::string>
  std::optional<T> get(const std::string& option) const {
    return parse(option, parse_value<T>);
  }

  /// Parses each value of a repeatable option.
  template <class T>
  std::vector<T> get_all(const std::string& option) const {
    const auto parse_all = [&](const std::string&) {
      return get_texts(option) | std::views::transform(parse_value<T>) |
             std::ranges::to<std::vector>();
    };
    return parse(option, parse_all).value_or(std::vector<T>());
  }

  /// Returns parser(first value), or nullopt if the option was not given.
  template <class Parser>
  auto parse(const std::string& option, const Parser& parser) const {
    std::optional<decltype(parser(std::string()))> result;
    if (has(option))
      result =
          formats::with_error_context(option, [&] { return parser(get_texts(option).front()); });
    return result;
  }

 private:
  Texts texts_;
};

}  // namespace ludyn
