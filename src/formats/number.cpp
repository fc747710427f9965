#include "formats/number.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>
#include <expected>
#include <system_error>

#include "formats/limits.hpp"
#include "formats/text.hpp"
#include "ludyn/error.hpp"
#include "ludyn/formats.hpp"

namespace ludyn {
namespace formats {
namespace {

using BigInteger = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                                 boost::multiprecision::et_off>;

enum class NumberError { malformed, zero_denominator, out_of_range, too_long };
using ParsedNumber = std::expected<double, NumberError>;

ParsedNumber parse_decimal(std::string_view text) {
  // from_chars would also accept "inf", "nan" and a second sign.
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.'))
    return std::unexpected(NumberError::malformed);
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size()) return std::unexpected(NumberError::malformed);
  if (status != std::errc()) return std::unexpected(NumberError::out_of_range);
  return value;
}

std::string_view strip_leading_zeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
}

ParsedNumber parse_fraction(std::string_view numerator, std::string_view denominator) {
  if (!is_digits(numerator) || !is_digits(denominator))
    return std::unexpected(NumberError::malformed);
  // Boost reads a leading zero as octal.
  numerator = strip_leading_zeros(numerator);
  denominator = strip_leading_zeros(denominator);
  if (denominator == "0") return std::unexpected(NumberError::zero_denominator);
  if (std::max(numerator.size(), denominator.size()) > kMaxFractionDigits)
    return std::unexpected(NumberError::too_long);

  // Both parts are exact as doubles, so the division is the only rounding.
  constexpr std::size_t kExactDigits = 15;
  if (numerator.size() <= kExactDigits && denominator.size() <= kExactDigits) {
    return *parse_decimal(numerator) / *parse_decimal(denominator);
  }

  // Every midpoint between doubles is a multiple of 2^-1075, so has at most 1075 decimal places.
  // The quotient to that many places, plus a sticky digit for the remainder, rounds correctly.
  constexpr unsigned kDecimalPlaces = 1075;
  static const BigInteger scale = pow(BigInteger(10), kDecimalPlaces);
  BigInteger quotient;
  BigInteger remainder;
  divide_qr(BigInteger(std::string(numerator)) * scale, BigInteger(std::string(denominator)),
            quotient, remainder);
  return parse_decimal(
      fmt::format("{}{}e-{}", quotient.str(), remainder == 0 ? 0 : 1, kDecimalPlaces + 1));
}

ParsedNumber parse_signed_number(std::string_view text) {
  text = trim_spaces(text);
  const std::string_view magnitude = strip_sign(text);
  const std::size_t slash_index = magnitude.find('/');
  ParsedNumber parsed = slash_index == std::string_view::npos
                            ? parse_decimal(magnitude)
                            : parse_fraction(trim_spaces(magnitude.substr(0, slash_index)),
                                             trim_spaces(magnitude.substr(slash_index + 1)));
  return text.starts_with('-') ? parsed.transform(std::negate{}) : parsed;
}

}  // namespace

std::optional<double> try_parse_number(std::string_view text) {
  const ParsedNumber parsed = parse_signed_number(text);
  return parsed ? std::optional(*parsed) : std::nullopt;
}

std::string describe_number_error(std::string_view text) {
  const std::string quoted_text = quote_excerpt(trim_spaces(text));
  switch (parse_signed_number(text).error_or(NumberError::malformed)) {
    case NumberError::zero_denominator:
      return quoted_text + " divides by zero; give a denominator above 0";
    case NumberError::out_of_range:
      return quoted_text + " is out of range; give 0 or a magnitude between 5e-324 and 1.7e308";
    case NumberError::too_long:
      return fmt::format(
          "{} exceeds the limit of {} digits in a numerator or denominator; write it as a decimal",
          quoted_text, kMaxFractionDigits);
    default:
      return (trim_spaces(text).empty() ? "a number is missing"
                                        : quoted_text + " is not a number") +
             "; write a decimal such as -1.5 or 2e-3, or a fraction such as 1/3";
  }
}

}  // namespace formats

double parse_number(std::string_view text) {
  if (const auto number = formats::try_parse_number(text)) return *number;
  throw InputError(formats::describe_number_error(text));
}

Profile parse_profile(std::string_view text) {
  Profile profile;
  // Unlike std::views::split, boost::split yields one field for an empty string.
  std::vector<std::string_view> strategies, entries;
  for (const std::string_view strategy : boost::split(strategies, text, boost::is_any_of(";"))) {
    std::vector<double>& numbers = profile.emplace_back();
    for (const std::string_view entry : boost::split(entries, strategy, boost::is_any_of(","))) {
      const auto number = formats::try_parse_number(entry);
      if (!number) {
        throw InputError(
            fmt::format("in the profile {}, player {}, action {}: {} (a profile has the form "
                        "\"0.8,0.2;0.5,0.5\")",
                        formats::quote_excerpt(text), profile.size(), numbers.size() + 1,
                        formats::describe_number_error(entry)));
      }
      numbers.push_back(*number);
    }
  }
  return profile;
}

}  // namespace ludyn
