// The interface of libludyn_mpi.so. It is loaded only under a launcher, so one build starts quickly
// and also runs without MPI.
#pragma once

#include <optional>
#include <string>

#include "support/rank_info.hpp"

namespace ludyn::engine {

enum class Tag : int { batch, ready, work_item, end_of_batch, failure, shutdown };

struct Message {
  int from = 0;
  Tag tag = Tag::batch;
  std::string body;  ///< may be zero-padded on receipt
};

/// Usable only from the thread that created it. Only `finalize` blocks on other ranks.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual RankInfo rank_info() const = 0;
  virtual void send(int to, Tag tag, std::string body) = 0;
  virtual std::optional<Message> poll() = 0;
  virtual void finalize() = 0;
  /// Terminates all ranks.
  virtual void abort(int status) = 0;
};

}  // namespace ludyn::engine

extern "C" [[gnu::visibility("default")]] ludyn::engine::Transport* ludyn_mpi_transport();
