#include <fmt/format.h>

#include "ludyn/simulate.hpp"
#include "reproduce/claims.hpp"

namespace ludyn::claims {
namespace {

const Profile kOffCenterStart{{0.8, 0.2}, {0.5, 0.5}};

Claim evaluate_spiral_claim(const Game& pennies, const Batch& batch) {
  const auto compute_min_increase = [&](Dynamics dynamics) {
    const SimulateOptions options{.learning = {.dynamics = dynamics, .steps = 1000, .eta = {0.1}},
                                  .start = kOffCenterStart,
                                  .batch = batch,
                                  .record_every = 10,
                                  .energy = true};
    const std::vector<PathPoint> path = simulate(pennies, options).path;
    double increase = HUGE_VAL;
    for (std::size_t t = 1; t < path.size(); ++t)
      increase = std::min(increase, *path[t].energy - *path[t - 1].energy);
    return increase;
  };
  return expect_above(8, "FTRL spirals outward in matching pennies", "min energy increase",
                      {"every 10 of 1000 steps", compute_min_increase(Dynamics::ftrl)}, 0,
                      {"mirror-prox", compute_min_increase(Dynamics::ftrl_plus)});
}

std::vector<Claim> evaluate_convergence_claims(Batch batch) {
  batch.trajectories = 64;
  std::vector<Claim> claims;
  for (const std::string name : {"siege", "harmonic:2x2x2"}) {
    const Game game = *named_game(name);
    std::vector<double> mixed_lambda{0.3, 1, 0};
    mixed_lambda.resize(game.players());
    for (const auto& [label, lambda] :
         {std::pair{"0", std::vector{0.0}}, {"1", {1.0}}, {"mixed", mixed_lambda}}) {
      const Learning learning{
          .dynamics = Dynamics::ftrl_plus, .steps = 200'000, .theorem_eta = true, .lambda = lambda};
      const SimulateResult extrapolated = simulate(game, {.learning = learning, .batch = batch});
      const Learning plain{.dynamics = Dynamics::ftrl,
                           .steps = learning.steps,
                           .eta = extrapolated.run.learning.eta};
      claims.push_back(expect_below(
          9, fmt::format("FTRL+ converges with lambda {} and {} players", label, game.players()),
          "mean Nash gap", {name, extrapolated.nash_gap.mean.estimate}, 1e-3,
          {"FTRL", simulate(game, {.learning = plain, .batch = batch}).nash_gap.mean.estimate}));
    }
  }
  return claims;
}

Claim evaluate_regret_claim(const Game& pennies, const Batch& batch) {
  const auto simulate_path = [&](const Learning& learning) {
    return simulate(
        pennies,
        {.learning = learning, .start = kOffCenterStart, .batch = batch, .record_every = 1});
  };
  const auto compute_peak_regret = [](const SimulateResult& result) {
    return compute_max(result.path,
                       [](const PathPoint& point) { return std::ranges::max(point.regret); });
  };
  const SimulateResult extrapolated =
      simulate_path({.dynamics = Dynamics::ftrl_plus, .steps = 10'000, .theorem_eta = true});
  const SimulateResult plain = simulate_path(
      {.dynamics = Dynamics::ftrl, .steps = 10'000, .eta = extrapolated.run.learning.eta});
  const double bound =
      compute_min(extrapolated.regret_bound, [](const Distribution& d) { return d.min; });
  return expect_below(10, "The regret of FTRL+ is below the theorem's bound", "peak regret",
                      {"matching-pennies, eta 1/8", compute_peak_regret(extrapolated)}, bound,
                      {"FTRL", compute_peak_regret(plain)});
}

}  // namespace

std::vector<Claim> evaluate_discrete_claims(const Batch& batch) {
  const Game pennies = *named_game("matching-pennies");
  std::vector<Claim> claims = evaluate_convergence_claims(batch);
  claims.insert(claims.begin(), evaluate_spiral_claim(pennies, batch));
  claims.push_back(evaluate_regret_claim(pennies, batch));
  return claims;
}

}  // namespace ludyn::claims
