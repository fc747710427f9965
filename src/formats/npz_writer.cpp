#include "formats/npz.hpp"

#include <fmt/format.h>
#include <minizip/zip.h>

#include <memory>
#include <ranges>

#include "formats/text.hpp"
#include "ludyn/formats.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace formats {
namespace {

void check_zip_status(int status) {
  if (status != ZIP_OK) throw_errno();
}

struct ZipCloser {
  void operator()(zipFile zip) const { zipClose(zip, nullptr); }
};
using ZipHandle = std::unique_ptr<void, ZipCloser>;

/// Starts an archive in an open file. Closing the archive does not close the file.
ZipHandle open_zip_writer(std::FILE* file) {
  zlib_filefunc64_def functions;
  fill_fopen64_filefunc(&functions);
  functions.opaque = file;
  functions.zopen64_file = [](void* opaque, const void*, int) { return opaque; };
  functions.zclose_file = [](void*, void*) { return 0; };
  ZipHandle zip(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &functions));
  if (!zip) throw_errno();
  return zip;
}

void add_member(zipFile zip, const NpzMember& member) {
  // A fixed timestamp, the earliest that ZIP can represent, makes the output reproducible.
  zip_fileinfo info{};
  info.tmz_date.tm_year = 1980;
  info.tmz_date.tm_mday = 1;
  constexpr int kStored = 0;
  constexpr int kZip64 = 1;
  check_zip_status(zipOpenNewFileInZip64(zip, (member.name + ".npy").c_str(), &info, nullptr, 0,
                                         nullptr, 0, nullptr, kStored, Z_NO_COMPRESSION, kZip64));
  member.encode([zip](std::string_view bytes) {
    constexpr std::size_t kBlockSize = std::size_t{1} << 18;  // minizip takes 32-bit sizes.
    for (const auto block : bytes | std::views::chunk(kBlockSize))
      check_zip_status(zipWriteInFileInZip(zip, block.data(), block.size()));
  });
  check_zip_status(zipCloseFileInZip(zip));
}

}  // namespace

void write_npz_members(const std::vector<NpzMember>& members, const std::filesystem::path& path) {
  write_atomically(path, [&](std::FILE* file) {
    ZipHandle zip = open_zip_writer(file);
    for (const NpzMember& member : members) {
      with_error_context(fmt::format("{}: array {}", path.string(), quote_excerpt(member.name)),
                         [&] { add_member(zip.get(), member); });
    }
    check_zip_status(zipClose(zip.release(), nullptr));
    if (std::ferror(file) != 0) throw_errno();  // minizip ignores some write errors.
  });
}

}  // namespace formats

void write_npz(const Archive& archive, const std::filesystem::path& path) {
  using namespace formats;
  std::vector<NpzMember> members;
  members.reserve(archive.arrays.size() + archive.texts.size());
  for (const auto& [name, array] : archive.arrays) {
    require(!archive.texts.contains(name), "{}: {} names both an array and a string; rename one",
            path.string(), quote_excerpt(name));
    members.push_back({name, std::bind_front(encode_array, std::cref(array))});
  }
  for (const auto& [name, text] : archive.texts) {
    members.push_back({name, std::bind_front(encode_text, std::string_view(text))});
  }
  write_npz_members(members, path);
}

}  // namespace ludyn
