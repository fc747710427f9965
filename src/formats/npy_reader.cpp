#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <cstdint>
#include <ranges>
#include <utility>

#include "formats/limits.hpp"
#include "formats/npy.hpp"
#include "formats/text.hpp"
#include "game/families.hpp"
#include "ludyn/formats.hpp"
#include "support/memory_limit.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace formats {
namespace {

/// A header consists of a signature, a version and these entries of a Python dictionary literal.
struct NpyHeader {
  /// Byte order, kind and width, such as "<f8".
  std::string type;
  bool fortran_order = false;
  Axes axes;
};

[[noreturn]] void throw_invalid_header() {
  throw InputError(
      "the file is not a NumPy array, or its header is corrupt; save it with numpy.save");
}

std::string read_header_bytes(ByteSource& source, std::size_t size) {
  if (size > source.size) throw_invalid_header();
  std::string bytes(size, '\0');
  source.read(bytes);
  source.size -= size;
  return bytes;
}

/// Returns the suffix of `dictionary` that starts at the value of `key`.
std::string_view find_dictionary_value(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) throw_invalid_header();
  return trim_spaces(dictionary.substr(colon + 1));
}

/// Returns the text between the first character of `value` and the next `closing`.
std::string_view get_enclosed_text(std::string_view value, char closing) {
  const std::size_t end = value.find(closing, 1);
  if (end == std::string_view::npos) throw_invalid_header();
  return value.substr(1, end - 1);
}

std::string parse_dtype(std::string_view value) {
  require(!value.starts_with('['), "the array has a structured dtype; a numeric array is required");
  if (!value.starts_with('\'') && !value.starts_with('"')) throw_invalid_header();
  return std::string(get_enclosed_text(value, value.front()));
}

bool parse_boolean(std::string_view value) {
  if (!value.starts_with("True") && !value.starts_with("False")) throw_invalid_header();
  return value.starts_with("True");
}

Axes parse_axes(std::string_view value) {
  if (!value.starts_with('(')) throw_invalid_header();
  auto lengths =
      get_enclosed_text(value, ')') | std::views::split(',') |
      std::views::transform([](auto field) { return trim_spaces(std::string_view(field)); }) |
      std::ranges::to<std::vector>();
  if (!lengths.empty() && lengths.back().empty()) lengths.pop_back();  // The tuple (3,).
  Axes axes;
  for (const std::string_view digits : lengths) {
    const auto length = parse_parameter<std::size_t>(digits);
    if (!length) throw_invalid_header();
    axes.push_back(*length);
  }
  return axes;
}

/// Advances `source` to the array data, and subtracts the header from source.size.
NpyHeader read_npy_header(ByteSource& source) {
  if (read_header_bytes(source, kNpySignature.size()) != kNpySignature) throw_invalid_header();
  const char version = read_header_bytes(source, 2).front();
  if (version < 1 || version > 3) throw_invalid_header();

  const std::size_t size = decode_little_endian(read_header_bytes(source, version == 1 ? 2 : 4));
  // Only structured dtypes need a longer header than version 1 allows.
  if (size > 0xFFFF) throw_invalid_header();
  const std::string dictionary = read_header_bytes(source, size);
  return {parse_dtype(find_dictionary_value(dictionary, "descr")),
          parse_boolean(find_dictionary_value(dictionary, "fortran_order")),
          parse_axes(find_dictionary_value(dictionary, "shape"))};
}

/// Returns the element count. Throws InputError if it does not match `data_size` bytes.
std::size_t count_elements(const Axes& axes, std::size_t element_size, std::uint64_t data_size) {
  std::uint64_t size = element_size;
  bool has_overflow = false;
  for (const std::size_t length : axes) has_overflow |= __builtin_mul_overflow(size, length, &size);
  require(!has_overflow && size == data_size,
          "the header declares shape ({}) with {} bytes per element, but {} bytes "
          "follow; save or copy the file again, with one array in it",
          fmt::join(axes, ", "), element_size, data_size);
  return size / element_size;
}

/// Reads and converts elements in blocks, so that the raw data is never in memory all at once.
template <class Stored, class Container>
Container read_elements(ByteSource& source, std::size_t count, bool is_big_endian) {
  using Bytes = std::array<char, sizeof(Stored)>;
  const bool needs_byte_swap = is_big_endian != (std::endian::native == std::endian::big);
  constexpr std::size_t kBlockSize = 8192;
  Container elements;
  elements.reserve(count);
  std::vector<Bytes> block;
  while (elements.size() < count) {
    block.resize(std::min(kBlockSize, count - elements.size()));
    source.read({reinterpret_cast<char*>(block.data()), block.size() * sizeof(Stored)});
    for (Bytes bytes : block) {
      if (needs_byte_swap) std::ranges::reverse(bytes);
      elements.push_back(static_cast<Container::value_type>(std::bit_cast<Stored>(bytes)));
    }
  }
  return elements;
}

template <class Stored>
Array read_numeric_array(ByteSource& source, const NpyHeader& header, const AxesCheck& check) {
  const std::size_t count = count_elements(header.axes, sizeof(Stored), source.size);
  if (check) check(header.axes);
  require_memory(static_cast<double>(count) * sizeof(double), "the array's elements",
                 "split the array into smaller files");
  auto values = read_elements<Stored, std::vector<double>>(source, count, header.type[0] == '>');
  if (header.fortran_order) values = to_c_order(values, header.axes);
  return {header.axes, std::move(values), std::is_integral_v<Stored>};
}

std::string read_unicode(ByteSource& source, const NpyHeader& header) {
  require(header.type.substr(2) == std::to_string(source.size / 4) && source.size % 4 == 0,
          "the header declares dtype {}, but {} bytes follow; save or copy the file again",
          quote_excerpt(header.type), source.size);
  require(source.size / 4 <= kMaxTextBytes,
          "the string exceeds the limit of {} MiB; shorten or omit it", kMaxTextMebibytes);
  auto text =
      read_elements<char32_t, std::u32string>(source, source.size / 4, header.type[0] == '>');
  text.erase(text.find_last_not_of(U'\0') + 1);  // NumPy pads with zeros.
  try {
    return boost::locale::conv::utf_to_utf<char>(text, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    throw InputError("the string is not valid UTF-32; save the file again");
  }
}

}  // namespace

NpyValue decode_npy(ByteSource source, const AxesCheck& check) {
  const NpyHeader header = read_npy_header(source);
  const bool has_byte_order = header.type.find_first_of("<>|=") == 0;
  const std::string kind = has_byte_order ? header.type.substr(1) : "";
  if (kind == "f8") return read_numeric_array<double>(source, header, check);
  if (kind == "f4") return read_numeric_array<float>(source, header, check);
  if (kind == "i8") return read_numeric_array<std::int64_t>(source, header, check);
  if (kind == "i4") return read_numeric_array<std::int32_t>(source, header, check);
  if (kind == "i2") return read_numeric_array<std::int16_t>(source, header, check);
  if (kind == "i1") return read_numeric_array<std::int8_t>(source, header, check);
  if (kind == "u8") return read_numeric_array<std::uint64_t>(source, header, check);
  if (kind == "u4") return read_numeric_array<std::uint32_t>(source, header, check);
  if (kind == "u2") return read_numeric_array<std::uint16_t>(source, header, check);
  if (kind == "u1" || kind == "b1") return read_numeric_array<std::uint8_t>(source, header, check);
  if (kind.starts_with('U') && header.axes.empty()) return read_unicode(source, header);
  throw InputError(
      fmt::format("the array has dtype {}, but float64, float32, an integer type or bool is "
                  "required; convert it with .astype(float)",
                  quote_excerpt(header.type)));
}

Array get_numeric_array(NpyValue value) {
  if (Array* array = std::get_if<Array>(&value)) return std::move(*array);
  throw InputError("the array contains a string; a numeric array is required");
}

Array read_npy_array(const std::filesystem::path& path, const AxesCheck& check) {
  return get_numeric_array(decode_npy(open_byte_source(path), check));
}

}  // namespace formats

Array read_npy(const std::filesystem::path& path) {
  return formats::with_error_context(path, [&] { return formats::read_npy_array(path); });
}

}  // namespace ludyn
