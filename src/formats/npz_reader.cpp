#include "formats/npz.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "formats/text.hpp"
#include "ludyn/formats.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace formats {
namespace {

/// Decompresses a raw DEFLATE stream incrementally.
class Inflater {
 public:
  explicit Inflater(ByteSource compressed) : compressed_(std::move(compressed)) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  void read(std::span<char> bytes) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_out = bytes.size();
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) refill_input();
      const int status = inflate(&stream_, Z_NO_FLUSH);
      check_zip_integrity(status == Z_OK || (status == Z_STREAM_END && stream_.avail_out == 0),
                          "invalid DEFLATE data");
    }
  }

 private:
  void refill_input() {
    block_.resize(std::min<std::uint64_t>(compressed_.size, 1 << 16));
    compressed_.read(block_);
    compressed_.size -= block_.size();
    stream_.next_in = reinterpret_cast<Bytef*>(block_.data());
    stream_.avail_in = block_.size();
  }

  ByteSource compressed_;
  std::string block_;
  z_stream stream_{};
};

NpyValue decode_entry(const std::filesystem::path& path, const ZipEntry& entry,
                      const AxesCheck& check) {
  const bool is_deflated = entry.method == Z_DEFLATED;
  require(!entry.is_encrypted && (is_deflated || entry.method == 0),
          "the entry is encrypted, or uses a compression method other than DEFLATE; save it with "
          "numpy.savez");
  // Memory is reserved for the declared size, so bound it by what the compressed data can yield.
  constexpr std::uint64_t kMaxDeflateRatio = 1032;
  check_zip_integrity(entry.size <= entry.compressed_size * (is_deflated ? kMaxDeflateRatio : 1),
                      "the declared size exceeds the stored data");

  const ByteSource compressed = {entry.compressed_size, open_byte_source(path, entry.offset).read};
  Inflater inflater(compressed);
  uLong checksum = 0;
  const auto read = [&](std::span<char> bytes) {
    is_deflated ? inflater.read(bytes) : compressed.read(bytes);
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  NpyValue value = decode_npy({entry.size, read}, check);
  check_zip_integrity(checksum == entry.checksum, "CRC-32 mismatch");
  return value;
}

}  // namespace

NpzReader::NpzReader(const std::filesystem::path& path) : path_(path) {
  constexpr std::string_view kSuffix = ".npy";
  for (const ZipEntry& entry : read_zip_directory(path)) {
    if (!entry.name.ends_with(kSuffix)) continue;
    entries_[entry.name.substr(0, entry.name.size() - kSuffix.size())] = entry;
  }
}

NpyValue NpzReader::read(const std::string& name, const AxesCheck& check) const {
  return with_error_context("array " + quote_excerpt(name),
                            [&] { return decode_entry(path_, entries_.at(name), check); });
}

}  // namespace formats

Archive read_npz(const std::filesystem::path& path) {
  return formats::with_error_context(path, [&] {
    const formats::NpzReader reader(path);
    Archive archive;
    for (const std::string& name : reader.list_names()) {
      formats::NpyValue value = reader.read(name);
      if (auto* text = std::get_if<std::string>(&value)) {
        archive.texts[name] = std::move(*text);
      } else {
        archive.arrays[name] = formats::get_numeric_array(std::move(value));
      }
    }
    return archive;
  });
}

}  // namespace ludyn
