// The numbers of one table, whose decimal mark is a point or a comma.
#include <algorithm>
#include <string>

#include "formats/csv_document.hpp"
#include "formats/number.hpp"
#include "formats/table_cell.hpp"
#include "formats/text.hpp"

namespace ludyn::formats {
namespace {

/// Whether `mark` may separate thousands, as in "-12,345" but not in "0,345" or "1,25".
bool may_group_thousands(std::string_view text, char mark) {
  text = text.substr(text.find_first_of("0123456789.,"));
  const std::size_t index = text.find(mark);
  return index >= 1 && index <= 3 && text.size() == index + 4 && text.front() != '0' &&
         is_digits(text.substr(index + 1));
}

/// Replaces typographic minus signs by '-', and a decimal comma by a point.
std::string normalize_number(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t minus_size = get_typographic_minus_size(text);
    plain += minus_size > 0 ? '-' : text.front();
    text.remove_prefix(std::max<std::size_t>(minus_size, 1));
  }
  if (matches_decimal_comma(plain)) std::ranges::replace(plain, ',', '.');
  return plain;
}

/// Shifts the decimal exponent if possible, so that 33.3% is bit-identical to 0.333.
std::optional<double> parse_percentage(const std::string& text) {
  if (const auto shifted = try_parse_number(text + "e-2")) return shifted;
  return try_parse_number(text).transform([](double number) { return number / 100; });
}

/// The first number that contains a mark, and whether some number proves it a decimal mark.
struct MarkUsage {
  std::string_view first_number;
  bool is_decimal = false;

  void record_use(std::string_view text, char mark) {
    if (is_decimal || !text.contains(mark)) return;
    if (first_number.empty()) first_number = text;
    is_decimal = !may_group_thousands(text, mark);
  }
};

void check_decimal_marks(const CsvDocument& csv, const MarkUsage& points, const MarkUsage& commas) {
  if (!points.first_number.empty() && !commas.first_number.empty()) {
    csv.throw_error_at(commas.first_number,
                       "{} has a comma and {} a point; use one decimal mark throughout, and "
                       "no thousands separator",
                       quote_excerpt(commas.first_number), quote_excerpt(points.first_number));
  }
  // Spreadsheets use semicolons in the locales where a point is the thousands separator.
  const MarkUsage& usage = commas.first_number.empty() && csv.delimiter() == ';' ? points : commas;
  if (!usage.first_number.empty() && !usage.is_decimal) {
    csv.throw_error_at(usage.first_number,
                       "{} may be a decimal or thousands; write {}0 for the decimal, or "
                       "remove the thousands separator",
                       quote_excerpt(usage.first_number), usage.first_number);
  }
}

}  // namespace

std::vector<double> parse_table_numbers(
    const CsvDocument& csv, std::size_t count,
    const std::function<std::string_view(std::size_t)>& get_text) {
  MarkUsage points, commas;
  std::vector<double> numbers(count);
  for (std::size_t k = 0; k < count; ++k) {
    const std::string_view text = get_text(k);
    const bool is_percentage = text.ends_with('%');
    const std::string_view digits =
        is_percentage ? trim_cell(text.substr(0, text.size() - 1)) : text;
    auto number = is_percentage ? std::nullopt : try_parse_number(text);
    if (!number) {
      const std::string plain = normalize_number(digits);
      number = is_percentage ? parse_percentage(plain) : try_parse_number(plain);
    }
    if (!number) {
      const char* remedy = matches_grouped_number(text) ? ", with no thousands separator" : "";
      csv.throw_error_at(text, "{}{}", describe_number_error(text), remedy);
    }
    points.record_use(digits, '.');
    commas.record_use(digits, ',');
    numbers[k] = *number;
  }
  check_decimal_marks(csv, points, commas);
  return numbers;
}

}  // namespace ludyn::formats
