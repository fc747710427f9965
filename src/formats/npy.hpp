// NumPy's .npy format for one array, as a file or as a member of a .npz archive.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "formats/axes.hpp"
#include "formats/input.hpp"
#include "ludyn/array.hpp"
#include "support/atomic_file.hpp"

namespace ludyn::formats {

inline constexpr std::string_view kNpySignature = "\x93NUMPY";

/// A numeric array, or the contents of a 0-d unicode array as UTF-8.
using NpyValue = std::variant<Array, std::string>;

/// Validates a numeric array's axes before its data is read. It may throw InputError.
using AxesCheck = std::function<void(const Axes&)>;

NpyValue decode_npy(ByteSource source, const AxesCheck& check = {});

/// Reads a .npy file that contains a numeric array.
Array read_npy_array(const std::filesystem::path& path, const AxesCheck& check = {});

/// Throws InputError if `value` is a string.
Array get_numeric_array(NpyValue value);

void encode_floats(const Axes& axes, std::span<const double> values, const ByteSink& sink);

/// Encodes as int64 if `array.integral` is set, and otherwise as float64.
void encode_array(const Array& array, const ByteSink& sink);

void encode_text(std::string_view text, const ByteSink& sink);

}  // namespace ludyn::formats
