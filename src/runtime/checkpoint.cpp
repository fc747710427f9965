#include "runtime/checkpoint.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include "ludyn/formats.hpp"
#include "support/atomic_file.hpp"

namespace ludyn::engine {
namespace {

constexpr std::string_view kMagic = "ludyn checkpoint";
constexpr const char* kHeaderSection = "run";

std::uint32_t update_checksum(std::uint32_t checksum, std::span<const char> bytes) {
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

/// Writes the name, size, checksum and contents. The checksum covers the name and the contents.
void write_section(std::FILE* file, std::string name,
                   const Checkpoint::SectionSerializer& contents) {
  const ByteSink sink = make_file_sink(file);
  const off_t start = ftello(file);
  std::uint64_t size = 0;
  std::uint32_t checksum = update_checksum(0, name);
  sink(serialize_to_bytes(name, size, checksum));
  BinarySerializer serializer = BinarySerializer::create_writer([&](std::span<char> bytes) {
    sink({bytes.data(), bytes.size()});
    size += bytes.size();
    checksum = update_checksum(checksum, bytes);
  });
  contents(serializer);
  if (fseeko(file, start, SEEK_SET) != 0) throw_errno();
  sink(serialize_to_bytes(name, size, checksum));
  if (fseeko(file, 0, SEEK_END) != 0) throw_errno();
}

void with_resume_context(const std::filesystem::path& path, const auto& action,
                         const std::string& context = "") {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("--checkpoint {} cannot be resumed: {}{}. The file is unchanged; to start a "
                    "new run, give another path",
                    path.string(), context, error.what()));
  }
}

}  // namespace

Checkpoint::Checkpoint(std::filesystem::path path, RunSignature signature, double interval)
    : path_(std::move(path)), signature_(std::move(signature)), interval_(interval) {
  check_writable(path_);
  if (std::filesystem::exists(path_)) with_resume_context(path_, [&] { read_index(true); });
  remove_stale_temporaries(path_);
}

bool Checkpoint::has_format_1(const std::filesystem::path& path) {
  std::uint64_t format = 1;
  const std::string expected = std::string(kMagic) + serialize_to_bytes(format);
  std::string actual(expected.size(), '\0');
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) &&
         std::ifstream(path, std::ios::binary).read(actual.data(), std::ssize(actual)) &&
         actual == expected;
}

BinarySerializer Checkpoint::make_reader(std::uint64_t offset, std::uint64_t size) {
  file_.seekg(static_cast<std::streamoff>(offset));
  return BinarySerializer::create_reader(
      [this](std::span<char> bytes) {
        require(!file_.read(bytes.data(), std::ssize(bytes)).fail(), "reading it failed");
      },
      size);
}

void Checkpoint::for_each_block(const Section& section, const BinarySerializer::Transfer& consume) {
  BinarySerializer serializer = make_reader(section.offset, section.size);
  std::vector<char> block;
  for (std::uint64_t remaining = section.size; remaining > 0; remaining -= block.size()) {
    block.resize(std::min<std::uint64_t>(remaining, 1 << 18));
    serializer.serialize_span(std::span(block));
    consume(block);
  }
}

void Checkpoint::read_index(bool is_first_read) {
  require(std::filesystem::is_regular_file(path_), "it is not a regular file");
  file_ = std::ifstream(path_, std::ios::binary);
  std::string magic(kMagic.size(), '\0');
  require(file_.read(magic.data(), std::ssize(magic)) && magic == kMagic,
          "it does not start with '{}'", kMagic);
  const std::uint64_t end = file_.seekg(0, std::ios::end).tellg();
  std::uint64_t format = 0;
  std::uint64_t count = 0;
  make_reader(kMagic.size(), end - kMagic.size())(format, count);
  require(format >= 1 && format <= kFormat,
          "its format version is {}, but this ludyn reads 1 to {}, so it is corrupt or a later "
          "ludyn wrote it",
          format, kFormat);

  sections_.clear();
  std::uint64_t offset = file_.tellg();
  while (offset < end) {
    std::string name;
    Section section;
    make_reader(offset, end - offset)(name, section.size, section.checksum);
    section.offset = file_.tellg();
    require(section.size <= end - section.offset,
            "corrupt section {:?}: it needs {} bytes, but {} remain", name.substr(0, 32),
            section.size, end - section.offset);
    std::uint32_t checksum = update_checksum(0, name);
    const auto add_block = [&](auto bytes) { checksum = update_checksum(checksum, bytes); };
    if (is_first_read) for_each_block(section, add_block);
    require(!is_first_read || checksum == section.checksum,
            "corrupt section {:?}: its checksum is {:08x}, but must be {:08x}", name, checksum,
            section.checksum);
    require(sections_.emplace(name, section).second, "corrupt section {:?}: a duplicate", name);
    offset = section.offset + section.size;
  }
  require(sections_.size() == count && sections_.contains(kHeaderSection),
          "corrupt file: it has {} sections, but needs {}, including '{}'", sections_.size(), count,
          kHeaderSection);

  RunSignature saved;
  Hardware hardware;
  make_reader(sections_[kHeaderSection].offset, sections_[kHeaderSection].size)(saved, hardware);
  using enum BackendChoice;
  require(hardware.backend == cpu || hardware.backend == cuda || hardware.backend == reference,
          "corrupt section '{}': the back end is unknown", kHeaderSection);
  if (format == 1 && signature_.supersedes(saved)) {
    sections_.clear();
    if (is_first_read) is_superseded_ = true;
  } else if (const auto differences = signature_.describe_differences(saved)) {
    throw InputError(*differences);
  }
  if (!is_first_read) return;
  hardware_ = hardware;
  format_ = format;
}

bool Checkpoint::is_due(Clock::time_point last) const {
  const Clock::duration elapsed = Clock::now() - last;
  return std::chrono::duration<double>(elapsed).count() >= interval_ &&
         elapsed >= 20 * last_save_duration_.load();
}

void Checkpoint::load(const std::string& name, const SectionSerializer& read) {
  const std::scoped_lock lock(mutex_);
  if (failure_ || !sections_.contains(name)) return;
  BinarySerializer serializer = make_reader(sections_[name].offset, sections_[name].size);
  with_resume_context(path_, [&] { read(serializer); }, fmt::format("section '{}': ", name));
}

void Checkpoint::save(const std::string& name, const SectionSerializer& write) {
  const std::scoped_lock lock(mutex_);
  if (failure_) return;
  const Clock::time_point start_time = Clock::now();
  // Another process may have replaced the file.
  if (std::filesystem::exists(path_)) with_resume_context(path_, [&] { read_index(false); });
  std::map<std::string, SectionSerializer> writers{
      {kHeaderSection, [&](BinarySerializer& serializer) { serializer(signature_, *hardware_); }},
      {name, write}};
  for (const auto& [other, section] : sections_) {
    writers.try_emplace(other, [this, stored = section](BinarySerializer& serializer) {
      for_each_block(stored, [&](std::span<char> bytes) { serializer.serialize_span(bytes); });
    });
  }
  write_atomically(path_, [&](std::FILE* file) {
    std::uint64_t format = format_;
    std::uint64_t count = writers.size();
    make_file_sink(file)(std::string(kMagic) + serialize_to_bytes(format, count));
    for (const auto& [section, contents] : writers) write_section(file, section, contents);
  });
  with_resume_context(path_, [&] { read_index(false); });
  last_save_duration_ = Clock::now() - start_time;
}

void Checkpoint::save_final(const std::string& name, const SectionSerializer& write) {
  try {
    save(name, write);
  } catch (const std::runtime_error& error) {
    const std::scoped_lock lock(mutex_);
    failure_ = error.what();
  }
}

std::optional<std::string> Checkpoint::get_failure() {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

double Checkpoint::estimate_disk_growth(const std::filesystem::path& directory,
                                        double bytes) const {
  const auto get_status = [](const std::filesystem::path& path) {
    struct stat status = {};
    stat(path.c_str(), &status);
    return status;
  };
  const bool shares_disk =
      get_status(directory).st_dev == get_status(absolute(path_).parent_path()).st_dev;
  return shares_disk ? bytes - static_cast<double>(get_status(path_).st_size) : 0;
}

}  // namespace ludyn::engine
