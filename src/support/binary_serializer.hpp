// Binary serialization for checkpoints and for messages between ranks.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "support/require.hpp"

namespace ludyn {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

/// Writes or reads values, so that one `serialize` member per type defines both directions.
class BinarySerializer {
 public:
  using Transfer = std::function<void(std::span<char>)>;

  static BinarySerializer create_writer(Transfer write) { return {std::move(write), false, 0}; }
  /// `read` can supply at most `size` bytes.
  static BinarySerializer create_reader(Transfer read, std::uint64_t size) {
    return {std::move(read), true, size};
  }

  bool is_reading() const { return is_reading_; }

  /// Throws InputError, with `violation` as the reason, unless the deserialized data is valid.
  static void require(bool is_valid, const char* violation = "the stored values are inconsistent") {
    if (!is_valid) throw InputError(std::string("corrupt data: ") + violation);
  }

  template <class... Values>
  void operator()(Values&... values) {
    (serialize(values), ...);
  }

  /// Transfers the elements without a length prefix.
  template <class T>
  void serialize_span(std::span<T> values) {
    static_assert(std::is_trivially_copyable_v<T>);
    require_remaining(values.size(), sizeof(T));
    remaining_ -= values.size_bytes();
    if (!values.empty()) transfer_({reinterpret_cast<char*>(values.data()), values.size_bytes()});
  }

 private:
  BinarySerializer(Transfer transfer, bool is_reading, std::uint64_t size)
      : transfer_(std::move(transfer)), is_reading_(is_reading), remaining_(size) {}

  void require_remaining(std::uint64_t count, std::size_t item_size) const {
    ludyn::require(!is_reading_ || count <= remaining_ / item_size,
                   "corrupt data: a field needs {} x {} bytes, but {} remain", count, item_size,
                   remaining_);
  }

  template <class T>
  void serialize(T& value) {
    if constexpr (requires { value.serialize(*this); }) {
      value.serialize(*this);
    } else if constexpr (requires { value.resize(0); }) {
      using Item = typename T::value_type;
      constexpr bool kIsTrivial = std::is_trivially_copyable_v<Item>;
      std::uint64_t size = value.size();
      serialize(size);
      require_remaining(size, kIsTrivial ? sizeof(Item) : sizeof size);
      value.resize(size);
      if constexpr (kIsTrivial) {
        serialize_span(std::span(value));
      } else {
        for (Item& item : value) serialize(item);
      }
    } else {
      serialize_span(std::span(&value, 1));
    }
  }

  Transfer transfer_;
  bool is_reading_;
  std::uint64_t remaining_;
};

template <class... Values>
std::string serialize_to_bytes(Values&... values) {
  std::string bytes;
  BinarySerializer::create_writer(
      [&](std::span<char> chunk) { bytes.append(chunk.data(), chunk.size()); })(values...);
  return bytes;
}

template <class... Values>
void deserialize_from_bytes(std::string_view bytes, Values&... values) {
  const auto read = [&](std::span<char> destination) {
    bytes.remove_prefix(bytes.copy(destination.data(), destination.size()));
  };
  BinarySerializer::create_reader(read, bytes.size())(values...);
}

}  // namespace ludyn
