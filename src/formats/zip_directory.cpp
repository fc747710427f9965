#include "formats/zip_directory.hpp"

#include <algorithm>
#include <string_view>

#include "formats/input.hpp"
#include "formats/limits.hpp"
#include "support/require.hpp"

namespace ludyn::formats {
namespace {

using Path = std::filesystem::path;

/// Returns a field of a ZIP record, with a bounds check. PKWARE's APPNOTE.TXT gives the offsets.
std::string_view get_field(std::string_view record, std::size_t offset, std::size_t size) {
  check_zip_integrity(offset + size <= record.size(), "truncated record");
  return record.substr(offset, size);
}

std::uint64_t get_integer(std::string_view record, std::size_t offset, std::size_t size) {
  return decode_little_endian(get_field(record, offset, size));
}

void check_signature(std::string_view record, std::string_view signature) {
  check_zip_integrity(get_field(record, 0, 4) == signature, "invalid record signature");
}

std::string read_file_range(const Path& path, std::uint64_t offset, std::uint64_t size) {
  ByteSource source = open_byte_source(path, offset);
  check_zip_integrity(size <= source.size, "a record extends past the end of the file");
  std::string bytes(size, '\0');
  source.read(bytes);
  return bytes;
}

/// Returns the central directory, which the end-of-central-directory record locates.
std::string read_central_directory(const Path& path) {
  constexpr std::size_t kLocatorSize = 20;
  constexpr std::uint64_t kMaxTailSize = kLocatorSize + 22 + 0xFFFF;  // record and comment
  const std::uint64_t file_size = open_byte_source(path).size;
  const std::uint64_t tail_size = std::min(file_size, kMaxTailSize);
  const std::string tail = read_file_range(path, file_size - tail_size, tail_size);
  const std::size_t end_offset = tail.rfind("PK\5\6");
  require(end_offset != std::string::npos,
          "the file is not a .npz archive, or it is truncated; save it with numpy.savez");

  // In a ZIP64 archive, a locator precedes that record and points to its 64-bit version.
  const bool is_zip64 =
      end_offset >= kLocatorSize && tail.compare(end_offset - kLocatorSize, 4, "PK\6\7") == 0;
  const std::string record = is_zip64
                                 ? read_file_range(path, get_integer(tail, end_offset - 12, 8), 56)
                                 : tail.substr(end_offset);
  check_signature(record, is_zip64 ? "PK\6\6" : "PK\5\6");
  const std::uint64_t size = is_zip64 ? get_integer(record, 40, 8) : get_integer(record, 12, 4);
  const std::uint64_t offset = is_zip64 ? get_integer(record, 48, 8) : get_integer(record, 16, 4);
  check_zip_integrity(size <= file_size, "the central directory is larger than the file");
  require(size <= kMaxZipDirectoryMebibytes << 20,
          "the archive's central directory has {} bytes, but the limit is {} MiB; save "
          "fewer arrays in it",
          size, kMaxZipDirectoryMebibytes);
  return read_file_range(path, offset, size);
}

/// Replaces each field that equals 0xFFFFFFFF by its value in the ZIP64 extra field (tag 1).
void apply_zip64_fields(ZipEntry& entry, std::string_view extra_fields) {
  while (!extra_fields.empty()) {
    const std::uint64_t tag = get_integer(extra_fields, 0, 2);
    std::string_view block = get_field(extra_fields, 4, get_integer(extra_fields, 2, 2));
    extra_fields.remove_prefix(4 + block.size());
    for (std::uint64_t* field : {&entry.size, &entry.compressed_size, &entry.offset}) {
      if (tag != 1 || *field != 0xFFFFFFFF) continue;
      *field = get_integer(block, 0, 8);
      block.remove_prefix(8);
    }
  }
}

/// Removes the first record from `directory`.
ZipEntry pop_entry(std::string_view& directory) {
  constexpr std::size_t kFixedSize = 46;
  check_signature(directory, "PK\1\2");
  const std::size_t name_size = get_integer(directory, 28, 2);
  const std::size_t extra_size = get_integer(directory, 30, 2);
  const std::size_t comment_size = get_integer(directory, 32, 2);
  const auto record = get_field(directory, 0, kFixedSize + name_size + extra_size + comment_size);
  directory.remove_prefix(record.size());
  ZipEntry entry{.name = std::string(record.substr(kFixedSize, name_size)),
                 .is_encrypted = (get_integer(record, 8, 2) & 1) != 0,
                 .method = get_integer(record, 10, 2),
                 .checksum = get_integer(record, 16, 4),
                 .size = get_integer(record, 24, 4),
                 .compressed_size = get_integer(record, 20, 4),
                 .offset = get_integer(record, 42, 4)};
  apply_zip64_fields(entry, record.substr(kFixedSize + name_size, extra_size));
  return entry;
}

/// Advances entry.offset past the local file header, whose name and extra field vary in size.
void skip_local_header(const Path& path, ZipEntry& entry) {
  const std::string header = read_file_range(path, entry.offset, 30);
  check_signature(header, "PK\3\4");
  entry.offset += header.size() + get_integer(header, 26, 2) + get_integer(header, 28, 2);
  check_zip_integrity(entry.compressed_size <= open_byte_source(path, entry.offset).size,
                      "an entry extends past the end of the file");
}

}  // namespace

void check_zip_integrity(bool is_valid, std::string_view cause) {
  require(is_valid, "the archive is corrupt ({}); save or copy it again", cause);
}

std::vector<ZipEntry> read_zip_directory(const Path& path) {
  const std::string bytes = read_central_directory(path);
  std::vector<ZipEntry> entries;
  for (std::string_view directory = bytes; !directory.empty();)
    skip_local_header(path, entries.emplace_back(pop_entry(directory)));
  return entries;
}

}  // namespace ludyn::formats
