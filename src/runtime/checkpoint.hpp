// A run's state in one file, which is replaced atomically. docs/formats.md gives the layout.
#pragma once

#include <chrono>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include "ludyn/settings.hpp"
#include "runtime/run_signature.hpp"

namespace ludyn::engine {

/// Stores one section per batch. Thread-safe.
class Checkpoint {
 public:
  using SectionSerializer = std::function<void(BinarySerializer&)>;
  using Clock = std::chrono::steady_clock;

  struct Hardware {
    BackendChoice backend = BackendChoice::automatic;
    std::vector<std::string> models;  ///< of every device that the run has used

    void serialize(BinarySerializer& serializer) { serializer(backend, models); }
  };

  /// Throws InputError if the file exists and is corrupt or has a different signature.
  Checkpoint(std::filesystem::path path, RunSignature signature, double interval);

  /// Such a run continues with its original flow integrator, so the file keeps its format number.
  static bool has_format_1(const std::filesystem::path& path);

  /// Empty if the run has not started.
  const std::optional<Hardware>& hardware() const { return hardware_; }
  void set_hardware(Hardware hardware) { hardware_ = std::move(hardware); }

  /// Whether the file has this run's settings, but an older format that lacks some of the current
  /// outputs. The trajectories are then recomputed.
  bool is_superseded() const { return is_superseded_; }

  double interval() const { return interval_; }
  /// The interval is extended so that saving takes at most 5% of the time.
  bool is_due(Clock::time_point last) const;
  /// Whether the last save took less time than `work_duration`.
  bool is_cheaper_than_recomputing(Clock::duration work_duration) const {
    return work_duration >= last_save_duration_.load();
  }

  /// Does nothing if there is no such section.
  void load(const std::string& name, const SectionSerializer& read);
  void save(const std::string& name, const SectionSerializer& write);
  /// Saves a completed batch. An error goes to get_failure() instead of being thrown, so that the
  /// results survive it, and disables further saves.
  void save_final(const std::string& name, const SectionSerializer& write);
  std::optional<std::string> get_failure();

  /// Returns the extra bytes used on the disk of `directory` if the file grows to `bytes`.
  double estimate_disk_growth(const std::filesystem::path& directory, double bytes) const;

 private:
  static constexpr std::uint64_t kFormat = 2;

  struct Section {
    std::uint64_t offset = 0, size = 0;
    std::uint32_t checksum = 0;
  };

  /// Reads the section index and validates the signature. The first read also verifies checksums.
  void read_index(bool is_first_read);
  BinarySerializer make_reader(std::uint64_t offset, std::uint64_t size);
  void for_each_block(const Section& section, const BinarySerializer::Transfer& consume);

  std::filesystem::path path_;
  RunSignature signature_;
  double interval_;
  std::uint64_t format_ = kFormat;
  bool is_superseded_ = false;
  std::optional<Hardware> hardware_;
  std::optional<std::string> failure_;
  std::atomic<Clock::duration> last_save_duration_{};
  std::mutex mutex_;
  std::ifstream file_;
  std::map<std::string, Section> sections_;
};

}  // namespace ludyn::engine
