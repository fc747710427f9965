// Limits on the memory and time that an input file can consume. docs/formats.md lists them.
#pragma once

#include <cstddef>

namespace ludyn::formats {

inline constexpr std::size_t kMaxTextMebibytes = 256;
inline constexpr std::size_t kMaxTextBytes = kMaxTextMebibytes << 20;

/// A payoff occupies at most 26 bytes of text, so this count fits in kMaxTextBytes.
inline constexpr std::size_t kMaxWrittenTextPayoffs = std::size_t{1} << 23;

/// Exceeds the name count of any game within kMaxWrittenTextPayoffs.
inline constexpr std::size_t kMaxNames = 10'000'000;

/// The cost of exact division is quadratic in the digit count.
inline constexpr std::size_t kMaxFractionDigits = 10'000;

inline constexpr std::size_t kMaxJsonValues = std::size_t{1} << 26;
inline constexpr std::size_t kMaxJsonDepth = 100;
inline constexpr std::size_t kMaxJsonValueMebibytes = 16;

/// The limit on rows and on columns, which equals Excel's row limit.
inline constexpr std::size_t kMaxTableDimension = std::size_t{1} << 20;
inline constexpr std::size_t kMaxTableCells = std::size_t{1} << 24;
inline constexpr std::size_t kMaxCellBytes = std::size_t{1} << 16;

inline constexpr std::size_t kMaxZipDirectoryMebibytes = 4;

}  // namespace ludyn::formats
