
#include "ludyn/simulate.hpp"
#include "plan/progress.hpp"
#include "reproduce/claims.hpp"

namespace ludyn {

bool ReproduceResult::passed() const { return std::ranges::all_of(claims, &Claim::holds); }

ReproduceResult reproduce(const ReproduceOptions& options) {
  const Stopwatch stopwatch;
  // These runs are too short to benefit from a GPU.
  const bool is_automatic = options.backend == BackendChoice::automatic;
  const Batch batch{.seed = options.seed,
                    .backend = is_automatic ? BackendChoice::cpu : options.backend,
                    .threads = options.threads,
                    .monitor = {.stop = options.monitor.stop}};
  // A one-step run validates the options and identifies the device.
  const SimulateOptions probe{.learning = {.dynamics = Dynamics::ftrl, .steps = 1}, .batch = batch};
  const Run run = simulate(*named_game("matching-pennies"), probe).run;

  ReproduceResult result{{}, options.seed, run.batch.backend, run.device, 0};
  result.claims = claims::concatenate_claims({claims::evaluate_game_claims(options.seed),
                                              claims::evaluate_flow_claims(batch),
                                              claims::evaluate_discrete_claims(batch)});
  result.seconds = stopwatch.seconds();
  return result;
}

}  // namespace ludyn
