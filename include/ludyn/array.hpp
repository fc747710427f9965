#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ludyn {

/// An array's values in a temporary file. See Storage.
class Spill {
 public:
  virtual ~Spill() = default;
  virtual std::size_t size() const = 0;
  virtual void append(std::span<const double> values) = 0;
  virtual void read(std::size_t first, std::span<double> values) const = 0;
  /// The descriptor of a file that contains only the values, for mmap.
  virtual int descriptor() const = 0;
  /// Creates an empty Spill in the same directory.
  virtual std::shared_ptr<Spill> create_sibling() const = 0;
};

/// A multidimensional array in C order.
struct Array {
  std::vector<std::size_t> shape;
  std::vector<double> values;
  /// Whether the values are integers, which files store as int64.
  bool integral = false;
  /// If set, it holds the data and `values` is empty. Copies of the array share it.
  std::shared_ptr<Spill> spill{};

  /// `size`, `read` and `append` work both in memory and on a spill.
  std::size_t size() const { return spill ? spill->size() : values.size(); }
  void read(std::size_t first, std::span<double> destination) const {
    if (spill) return spill->read(first, destination);
    std::copy_n(values.data() + first, destination.size(), destination.begin());
  }
  void append(std::span<const double> suffix) {
    if (spill) return spill->append(suffix);
    values.insert(values.end(), suffix.begin(), suffix.end());
  }

  /// The slice of `values` at `index` along the first axis.
  std::span<const double> row(std::size_t index) const {
    const std::size_t width = values.size() / shape.front();
    return std::span(values).subspan(index * width, width);
  }

  bool operator==(const Array&) const = default;
};

using Arrays = std::map<std::string, Array>;

}  // namespace ludyn
