// JSON encoders shared by the experiments' reports.
#pragma once

#include <boost/preprocessor.hpp>
#include <nlohmann/json.hpp>

#include "report/report.hpp"

namespace ludyn::report {

/// Encodes a number, string, enumerator, optional or range.
template <class T>
Json encode(const T& value);
Json encode(const Estimate& estimate);
Json encode(const Quantiles& quantiles);
Json encode(const QuantileEstimates& quantiles);
Json encode(const Distribution& distribution);
Json encode(const SurvivalPoint& point);

/// An array of encode_one(value).
template <class Values, class Encode>
Json encode_all(const Values& values, const Encode& encode_one) {
  Json list = Json::array();
  for (const auto& value : values) list.push_back(encode_one(value));
  return list;
}

/// Null if `value` is empty.
template <class T, class Encode>
Json encode_optional(const std::optional<T>& value, const Encode& encode_one) {
  return value ? Json(encode_one(*value)) : Json();
}

template <class T>
Json encode(const T& value) {
  const auto encode_one = [](const auto& element) { return encode(element); };
  if constexpr (std::is_enum_v<T>) {
    return get_name(value);
  } else if constexpr (requires { value.has_value(); }) {
    return encode_optional(value, encode_one);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_convertible_v<T, std::string_view>) {
    return value;
  } else {
    return encode_all(value, encode_one);
  }
}

/// A JSON object of the listed members. Their names are its keys, and so are part of the format.
#define LUDYN_ENCODE_MEMBERS(source, ...) \
  Json::object(                           \
      {BOOST_PP_SEQ_FOR_EACH(LUDYN_ENCODE_MEMBER, source, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))})
#define LUDYN_ENCODE_MEMBER(r, source, member) \
  {BOOST_PP_STRINGIZE(member), encode((source).member)},

inline Json encode_unless_empty(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

/// The settings that are set and apply to the learning rule.
Json encode_learning(const Learning& learning);
Learning decode_learning(const Json& json);

/// The header, the resolved settings, the machine, and the error estimates.
Json encode_run(const std::string& command, const RunLabels& labels, const Run& run);
/// The back end, thread and rank counts, elapsed time, and audit.
Json encode_execution(const Run& run);

}  // namespace ludyn::report
