#include "support/spill.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <numeric>
#include <utility>

#include "ludyn/error.hpp"
#include "support/binary_serializer.hpp"

namespace ludyn {
namespace {

constexpr std::size_t kBufferValueCount = 1 << 15;

class SpillFile : public Spill {
 public:
  explicit SpillFile(const std::filesystem::path& directory) : directory_(directory) {
    std::string name = directory / ".ludyn-rows-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) throw_io_error();
    unlink(name.c_str());
  }
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile() override { close(descriptor_); }

  std::size_t size() const override { return size_; }
  int descriptor() const override { return descriptor_; }
  std::shared_ptr<Spill> create_sibling() const override { return create_spill(directory_); }

  void append(std::span<const double> values) override {
    transfer_all(pwrite, std::as_bytes(values), size_);
    size_ += values.size();
  }

  void read(std::size_t first, std::span<double> values) const override {
    transfer_all(pread, std::as_writable_bytes(values), first);
  }

 private:
  template <class Transfer, class Bytes>
  void transfer_all(const Transfer& transfer, Bytes bytes, std::size_t first) const {
    for (auto offset = static_cast<off_t>(first * sizeof(double)); !bytes.empty();) {
      const ssize_t byte_count = transfer(descriptor_, bytes.data(), bytes.size(), offset);
      if (byte_count <= 0) throw_io_error();
      bytes = bytes.subspan(byte_count);
      offset += byte_count;
    }
  }

  [[noreturn]] void throw_io_error() const {
    throw RunError(
        fmt::format("the temporary row file in '{}' failed: {}; free some space, or give --out "
                    "another directory",
                    directory_.string(), std::generic_category().message(errno)));
  }

  std::filesystem::path directory_;
  int descriptor_ = -1;
  std::size_t size_ = 0;
};

std::size_t compute_row_width(const std::vector<std::size_t>& shape) {
  return std::reduce(shape.begin() + 1, shape.end(), std::size_t{1}, std::multiplies());
}

std::size_t count_rows_per_block(std::size_t width) { return kBufferValueCount / (width + 1) + 1; }

}  // namespace

std::shared_ptr<Spill> create_spill(const std::filesystem::path& directory) {
  return std::make_shared<SpillFile>(directory);
}

RowReader::RowReader(const Array& array)
    : array_(array), width_(compute_row_width(array.shape)), unread_(array.values) {}

std::span<const double> RowReader::read_row() {
  if (unread_.empty()) {
    block_.resize(std::min(count_rows_per_block(width_) * width_, array_.size() - read_count_));
    array_.read(read_count_, block_);
    read_count_ += block_.size();
    unread_ = block_;
  }
  return std::exchange(unread_, unread_.subspan(width_)).first(width_);
}

void serialize_array_prefix(BinarySerializer& serializer, std::int64_t count, Array& array) {
  std::vector<double> block;
  for (std::int64_t offset = 0; offset < count; offset += std::ssize(block)) {
    block.resize(std::min(std::int64_t{kBufferValueCount}, count - offset));
    if (!serializer.is_reading()) array.read(offset, block);
    serializer.serialize_span(std::span(block));
    if (serializer.is_reading()) array.append(block);
  }
}

Array make_rows(const Array& prototype, std::vector<std::size_t> shape,
                const std::function<void(std::span<double>)>& make) {
  const std::size_t rows = shape.front();
  const std::size_t width = compute_row_width(shape);
  Array result{
      std::move(shape), {}, false, prototype.spill ? prototype.spill->create_sibling() : nullptr};
  if (!result.spill) result.values.reserve(rows * width);
  std::vector<double> block;
  for (std::size_t offset = 0; offset < rows;) {
    const std::size_t count = std::min(count_rows_per_block(width), rows - offset);
    block.resize(count * width);
    for (std::size_t k = 0; k < count; ++k) make(std::span(block).subspan(k * width, width));
    result.append(block);
    offset += count;
  }
  return result;
}

}  // namespace ludyn
