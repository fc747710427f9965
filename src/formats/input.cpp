#include "formats/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

#include "formats/limits.hpp"
#include "formats/text.hpp"
#include "support/require.hpp"
#include "support/utf8.hpp"

namespace ludyn::formats {

ByteSource open_byte_source(const std::filesystem::path& path, std::uint64_t offset) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  if (exists(status) && !is_regular_file(status)) {
    throw InputError(is_directory(status)
                         ? "the path is a directory; a regular file is required"
                         : "the path is a pipe or device; save its data to a regular file");
  }
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (!*file) {
    throw InputError(fmt::format("cannot be opened ({}); check the path and its permissions",
                                 std::generic_category().message(errno)));
  }
  const std::uint64_t size = std::filesystem::file_size(path);
  require(size != 0, "the file is empty; save or copy it again");
  offset = std::min(offset, size);
  file->seekg(static_cast<std::streamoff>(offset));
  return {size - offset, [file](std::span<char> bytes) {
            require(file->read(bytes.data(), std::ssize(bytes)).good(),
                    "unexpected end of file; save or copy it again");
          }};
}

std::uint64_t decode_little_endian(std::string_view bytes) {
  return std::ranges::fold_right(
      bytes, std::uint64_t{0},
      [](unsigned char byte, std::uint64_t high) { return high << 8 | byte; });
}

std::string read_text(const std::filesystem::path& path) {
  const ByteSource source = open_byte_source(path);
  require(source.size <= kMaxTextBytes,
          "the file has {} bytes, but the limit for text formats is {} MiB; save a game "
          "this large as .npy",
          source.size, kMaxTextMebibytes);
  std::string text(source.size, '\0');
  source.read(text);
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());

  // NUL is valid UTF-8, but indicates a UTF-16 or binary file.
  const std::size_t valid_size = std::min(get_valid_utf8_size(text), text.find('\0'));
  if (valid_size < text.size()) {
    SourceText{text}.throw_error_at(std::string_view(text).substr(valid_size),
                                    "invalid UTF-8 or a NUL character; save the file as UTF-8");
  }
  return text;
}

}  // namespace ludyn::formats
