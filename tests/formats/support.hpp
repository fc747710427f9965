#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ludyn/formats.hpp"
#include "support/files.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {

/// Writes `bytes` to a temporary file called `name`, and reads it as a game.
inline Game read_game_from_bytes(const std::string& name, const std::string& bytes,
                                 std::optional<MatrixKind> matrix = {}) {
  return read_game(TempDirectory().write(name, bytes), matrix);
}

/// Returns a callable that calls read_game_from_bytes, for exception matchers.
inline auto make_read_call(const std::string& name, const std::string& bytes,
                           std::optional<MatrixKind> matrix = {}) {
  return [=] { read_game_from_bytes(name, bytes, matrix); };
}

/// The contents of a file in tests/data/faults.
inline std::string read_fault_fixture(const std::string& name) {
  return read_whole_file(get_data_path("faults/" + name));
}

inline constexpr MatrixKind kZeroSum = MatrixKind::zero_sum;
inline constexpr MatrixKind kSymmetric = MatrixKind::symmetric;

inline std::vector<double> get_row_payoffs(const Game& game) {
  return {std::from_range, game.payoffs(0)};
}

inline std::string write_game_to_bytes(const std::string& name, const Game& game) {
  const TempDirectory directory;
  write_game(game, directory / name);
  return read_whole_file(directory / name);
}

/// Builds a version 1 .npy file independently of the library.
inline std::string make_npy_bytes(const std::string& type, const std::string& shape,
                                  const std::string& data,
                                  const std::string& fortran_order = "False") {
  const std::string header =
      fmt::format("{:117}\n", fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}",
                                          type, fortran_order, shape));
  return "\x93NUMPY" + std::string{1, 0, 118, 0} + header + data;
}

/// Returns the bit patterns, for comparisons that distinguish -0 from 0 and equate NaNs.
inline std::vector<std::uint64_t> to_bit_patterns(std::span<const double> values) {
  std::vector<std::uint64_t> bits;
  for (const double value : values) bits.push_back(std::bit_cast<std::uint64_t>(value));
  return bits;
}

}  // namespace ludyn::test
