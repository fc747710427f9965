#pragma once

namespace ludyn {

/// A process's global and node-local rank.
struct RankInfo {
  int rank = 0, rank_count = 1;
  int local_rank = 0, local_rank_count = 1;  ///< on its node
  int ranks_sharing_cores = 1;           ///< the ranks that may run on its cores, itself included
  int gpu_rank = 0, gpu_rank_count = 1;  ///< among the ranks on its machine that see the same GPUs
};

}  // namespace ludyn
