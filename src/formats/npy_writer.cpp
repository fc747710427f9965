#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <cstdint>
#include <functional>

#include "formats/npy.hpp"
#include "formats/text.hpp"
#include "support/require.hpp"
#include "support/utf8.hpp"

namespace ludyn::formats {
namespace {

static_assert(std::endian::native == std::endian::little,
              "elements are written without byte swapping");

/// Returns the header of an array in C order.
std::string format_npy_header(const std::string& type, const Axes& axes) {
  std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                  fmt::join(axes, ", "), axes.size() == 1 ? "," : "");
  // Spaces and a newline make the data start at a multiple of 64 bytes.
  constexpr std::size_t kAlignment = 64;
  const std::size_t unpadded_size = kNpySignature.size() + 4 + dictionary.size() + 1;
  dictionary.append((kAlignment - unpadded_size % kAlignment) % kAlignment, ' ') += '\n';
  const std::string version_and_size = {1, 0, static_cast<char>(dictionary.size() % 256),
                                        static_cast<char>(dictionary.size() / 256)};
  return std::string(kNpySignature) + version_and_size + dictionary;
}

template <class Range>
std::string_view view_bytes(const Range& elements) {
  const auto bytes = std::as_bytes(std::span(elements));
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::int64_t to_int64(double value) {
  require(value == std::trunc(value) && value >= -0x1p63 && value < 0x1p63,
          "int64 cannot represent {}; do not mark the array integral", value);
  return static_cast<std::int64_t>(value);
}

}  // namespace

void encode_floats(const Axes& axes, std::span<const double> values, const ByteSink& sink) {
  sink(format_npy_header("<f8", axes));
  sink(view_bytes(values));
}

void encode_array(const Array& array, const ByteSink& sink) {
  const Axes& axes = array.shape;
  require(array.size() == std::ranges::fold_left(axes, 1UZ, std::multiplies()),
          "{} values do not match shape ({})", array.size(), fmt::join(axes, ", "));
  sink(format_npy_header(array.integral ? "<i8" : "<f8", array.shape));
  constexpr std::size_t kBlockSize = 1 << 15;
  std::vector<double> block;
  for (std::size_t offset = 0; offset < array.size(); offset += block.size()) {
    block.resize(std::min(kBlockSize, array.size() - offset));
    array.read(offset, block);
    if (array.integral) {
      for (double& value : block) value = std::bit_cast<double>(to_int64(value));
    }
    sink(view_bytes(block));
  }
}

void encode_text(std::string_view text, const ByteSink& sink) {
  require(is_valid_utf8(text), "the string {} is not valid UTF-8; convert it", quote_excerpt(text));
  std::u32string code_points = boost::locale::conv::utf_to_utf<char32_t>(std::string(text));
  if (code_points.empty()) code_points.push_back(0);  // NumPy stores the empty string as one NUL.
  sink(format_npy_header(fmt::format("<U{}", code_points.size()), {}));
  sink(view_bytes(code_points));
}

}  // namespace ludyn::formats
