// MPI's default handler ends the job on any error, so no status is checked.
#include "runtime/transport.hpp"

#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <vector>

#include "gpu_visibility.hpp"

namespace ludyn::mpi {
namespace {

using engine::Message;
using engine::Tag;

// MPI counts are of type int, so message lengths are measured in pages.
constexpr int kPageBytes = 256;

int count_ranks_sharing_cores(MPI_Comm node, int rank_count) {
  cpu_set_t own_mask{};
  sched_getaffinity(0, sizeof own_mask, &own_mask);
  std::vector<cpu_set_t> masks(rank_count);
  MPI_Allgather(&own_mask, sizeof own_mask, MPI_BYTE, masks.data(), sizeof own_mask, MPI_BYTE,
                node);
  const auto overlap_count = std::ranges::count_if(masks, [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own_mask);
    return CPU_COUNT(&other) > 0;
  });
  return std::max(static_cast<int>(overlap_count), 1);
}

void group_by_visible_gpus(MPI_Comm node, RankInfo& rank_info) {
  const std::size_t hash =
      std::hash<std::string>{}(describe_visible_gpus(std::getenv("CUDA_VISIBLE_DEVICES"), "/dev"));
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(node, static_cast<int>(hash % INT_MAX), 0, &group);
  MPI_Comm_rank(group, &rank_info.gpu_rank);
  MPI_Comm_size(group, &rank_info.gpu_rank_count);
  MPI_Comm_free(&group);
}

class Transport : public engine::Transport {
 public:
  Transport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED) {
      std::fputs("ludyn: this MPI lacks MPI_THREAD_FUNNELED; use a threaded build\n", stderr);
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_info_.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_info_.rank_count);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_info_.local_rank);
    MPI_Comm_size(node, &rank_info_.local_rank_count);
    rank_info_.ranks_sharing_cores = count_ranks_sharing_cores(node, rank_info_.local_rank_count);
    group_by_visible_gpus(node, rank_info_);
    MPI_Comm_free(&node);
    MPI_Type_contiguous(kPageBytes, MPI_BYTE, &page_);
    MPI_Type_commit(&page_);
  }

  RankInfo rank_info() const override { return rank_info_; }

  void send(int to, Tag tag, std::string body) override {
    const auto pages = static_cast<int>((body.size() + kPageBytes - 1) / kPageBytes);
    PendingSend& pending =
        pending_sends_.emplace_back(PendingSend{std::move(body), MPI_REQUEST_NULL});
    pending.body.resize(static_cast<std::size_t>(pages) * kPageBytes);
    MPI_Isend(pending.body.data(), pages, page_, to, static_cast<int>(tag), MPI_COMM_WORLD,
              &pending.request);
  }

  std::optional<Message> poll() override {
    pending_sends_.remove_if([](PendingSend& pending) {
      int is_sent = 0;
      MPI_Test(&pending.request, &is_sent, MPI_STATUS_IGNORE);
      return is_sent != 0;
    });
    int has_message = 0;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &has_message, &handle, &status);
    if (has_message == 0) return std::nullopt;
    int pages = 0;
    MPI_Get_count(&status, page_, &pages);
    Message message{status.MPI_SOURCE, static_cast<Tag>(status.MPI_TAG),
                    std::string(static_cast<std::size_t>(pages) * kPageBytes, '\0')};
    MPI_Mrecv(message.body.data(), pages, page_, &handle, MPI_STATUS_IGNORE);
    return message;
  }

  void finalize() override {
    for (PendingSend& pending : pending_sends_) MPI_Wait(&pending.request, MPI_STATUS_IGNORE);
    MPI_Type_free(&page_);
    MPI_Finalize();
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  struct PendingSend {
    std::string body;
    MPI_Request request;
  };

  RankInfo rank_info_;
  MPI_Datatype page_ = MPI_DATATYPE_NULL;
  std::list<PendingSend> pending_sends_;
};

}  // namespace
}  // namespace ludyn::mpi

ludyn::engine::Transport* ludyn_mpi_transport() {
  static ludyn::mpi::Transport transport;
  return &transport;
}
