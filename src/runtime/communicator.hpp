// The processes of an MPI job. The root (rank 0) reads and writes all results and distributes work
// items. Worker ranks run the same command up to the current batch, and then process its items.
#pragma once

#include <memory>

#include "plan/progress.hpp"
#include "runtime/transport.hpp"

namespace ludyn::engine {

/// Unwinds a worker rank that has no more work. It is not an error.
struct ShutdownRequested {};

class Communicator {
 public:
  /// Returns null unless a launcher started several processes. If MPI cannot connect them, rank 0
  /// throws InputError and the others throw ShutdownRequested.
  static std::unique_ptr<Communicator> join();
  /// Whether this process is rank 0, or has no launcher. It does not start MPI.
  static bool is_root_process();

  explicit Communicator(Transport& transport)
      : transport_(transport), rank_info_(transport.rank_info()) {}

  const RankInfo& rank_info() const { return rank_info_; }
  int size() const { return rank_info_.rank_count; }
  bool is_root() const { return rank_info_.rank == 0; }

  void send(int to, Tag tag, std::string body) { transport_.send(to, tag, std::move(body)); }
  /// Throws RunError on a worker's failure message, and ShutdownRequested on the root's shutdown.
  std::optional<Message> poll();
  Message wait_for_message(const Progress& progress);

  /// Root only.
  void begin_batch(const std::string& description);
  void end_batch();
  /// Shuts down the workers, or aborts the job with `status` if a batch is in progress.
  void close(int status);

  /// Workers only. Waits for the next batch's description, which take_batch returns.
  void wait_for_batch(const Progress& progress);
  std::string take_batch(const Progress& progress);
  /// Sends `cause` to the root, which saves its checkpoint, prints it and ends the job. After a
  /// timeout of 60 s, this rank prints it and aborts the job itself.
  [[noreturn]] void fail(const std::string& cause);
  void finalize() { transport_.finalize(); }

 private:
  void broadcast(Tag tag, const std::string& body);

  Transport& transport_;
  RankInfo rank_info_;
  bool is_in_batch_ = false;
  std::optional<std::string> next_batch_;
};

}  // namespace ludyn::engine
