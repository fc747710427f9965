// Arrays that may be too large for memory.
#pragma once

#include <filesystem>
#include <functional>

#include "ludyn/array.hpp"

namespace ludyn {

/// Creates an unlinked file in `directory`, which is freed however the process exits.
std::shared_ptr<Spill> create_spill(const std::filesystem::path& directory);

/// Reads an array's rows sequentially.
class RowReader {
 public:
  explicit RowReader(const Array& array);
  std::span<const double> read_row();

 private:
  const Array& array_;
  std::size_t width_;
  std::size_t read_count_ = 0;
  std::vector<double> block_;
  std::span<const double> unread_;
};

class BinarySerializer;

/// Writes the first `count` values of `array`, or reads `count` values and appends them.
void serialize_array_prefix(BinarySerializer& serializer, std::int64_t count, Array& array);

/// Creates an array with the same storage kind as `prototype`. make(row) fills each row in order.
Array make_rows(const Array& prototype, std::vector<std::size_t> shape,
                const std::function<void(std::span<double>)>& make);

}  // namespace ludyn
