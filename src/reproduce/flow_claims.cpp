#include "ludyn/analysis.hpp"
#include "ludyn/recurrence.hpp"
#include "ludyn/simulate.hpp"
#include "ludyn/volume.hpp"
#include "reproduce/claims.hpp"

namespace ludyn::claims {
namespace {

Batch resize_batch(Batch batch, std::int64_t trajectory_count) {
  batch.trajectories = trajectory_count;
  return batch;
}

/// The fraction that returned, among the trajectories that exited the neighborhood of their start.
double compute_return_fraction(const Game& game, double q, double time, double radius,
                               const Batch& batch) {
  const Returns returns = recurrence(game, {.learning = {.regularizer = {{q}}, .time = time},
                                            .batch = resize_batch(batch, 128),
                                            .radii = {radius}})
                              .by_radius[0];
  return returns.returned.estimate / (1 - returns.never_left.estimate);
}

// The seed changes the starts but not the games, because a random game's period is unbounded.
std::vector<Claim> evaluate_orbit_claims(const Batch& batch) {
  const auto measure_returns = [&](const std::string& name) {
    return Figure{name, compute_return_fraction(*named_game(name), 1, 500, 1e-4, batch)};
  };
  const Figure control = measure_returns("sato");
  std::vector<Claim> claims;
  for (const std::string shape : {"2x2", "2x3", "2x2x2"}) {
    claims.push_back(expect_above(5, "Harmonic " + shape + " orbits are closed",
                                  "fraction returned to 1e-4", measure_returns("harmonic:" + shape),
                                  0.95, control));
  }
  return claims;
}

/// The divergence is multilinear, so its maximum absolute value is attained at a pure profile.
double compute_max_divergence(const Game& game) {
  double max_divergence = 0;
  for (std::size_t profile = 0; profile < game.profiles(); ++profile) {
    Profile x = make_uniform_measure(game.shape());
    for (int i = 0; i < game.players(); ++i) {
      std::ranges::fill(x[i], 0);
      x[i][game.action_in(profile, i)] = 1;
    }
    max_divergence = std::max(max_divergence, std::abs(compute_shahshahani_divergence(game, x)));
  }
  return max_divergence;
}

std::vector<Claim> evaluate_volume_claims(const Batch& batch) {
  const auto uniform =
      make_games({"harmonic:2x3", "harmonic:3x3", "harmonic:2x3x4"}, *batch.seed, 10);
  const auto others =
      make_games({"weighted-harmonic:2x3", "potential:3x3", "random:2x3x4"}, *batch.seed, 10);
  const auto measure_volume_change = [&](const std::string& name, VolumeMethod method,
                                         std::int64_t point_count) {
    const Game game = *named_game(name);
    const VolumeOptions options{.learning = {.time = 2},
                                .batch = resize_batch(batch, point_count),
                                .radius = 0.6,
                                .method = method,
                                .record = {2}};
    const auto ratio = volume(game, options).series.back().ratio;
    return Figure{name, ratio ? std::abs(ratio->estimate - 1) : NAN};
  };
  const auto make_claim = [&](VolumeMethod method, std::int64_t point_count, double threshold) {
    return expect_below(
        6, "Uniform harmonic games preserve volume (" + std::string(get_name(method)) + ")",
        "|ratio - 1|", measure_volume_change("harmonic:2x3", method, point_count), threshold,
        measure_volume_change("siege", method, point_count));
  };
  return {expect_below(6, "The field is incompressible iff the game is uniform harmonic",
                       "|divergence|",
                       {"30 uniform harmonic games", compute_max(uniform, compute_max_divergence)},
                       1e-10, {"30 other games", compute_min(others, compute_max_divergence)}),
          make_claim(VolumeMethod::jacobian, 10'000, 1e-6),
          make_claim(VolumeMethod::membership, 1'000'000, 0.02)};
}

std::vector<Claim> evaluate_recurrence_claims(const Batch& batch) {
  const std::vector<Game> harmonic = make_games({"siege", "weighted-harmonic:2x3"});
  const Game potential = *named_game("coordination");
  const auto run_simulation = [&](const Game& game, double q, double time,
                                  std::optional<Profile> measure) {
    return simulate(game, {.learning = {.regularizer = {{q}}, .time = time},
                           .batch = resize_batch(batch, 64),
                           .measure = std::move(measure)});
  };
  const std::vector<double> q_values{0, 0.5, 1, 1.5, 2};
  std::vector<Claim> claims;
  for (const double q : q_values) {
    const auto compute_fraction = [&](const Game& game) {
      return compute_return_fraction(game, q, q < 1 ? 2000 : 200, 0.02, batch);
    };
    claims.push_back(
        expect_above(7, "The flow is recurrent with " + Regularizer{q}.name(), "fraction returned",
                     {"siege, weighted-harmonic:2x3", compute_min(harmonic, compute_fraction)}, 0.9,
                     {"coordination", compute_fraction(potential)}));
  }
  const auto measure_drift = [&](double q, const Profile& measure) {
    const Distribution change = *run_simulation(harmonic[0], q, 100, measure).energy_drift;
    return std::max(-change.min, change.max);
  };
  claims.push_back(
      expect_below(7, "The constant of motion is conserved", "drift by t = 100",
                   {"siege, every regularizer",
                    compute_max(q_values, measure_drift, *find_harmonic_measure(harmonic[0]))},
                   1e-4,
                   {"with the uniform measure",
                    compute_min(q_values, measure_drift, make_uniform_measure({2, 2}))}));
  const auto compute_gap = [&](const Game& game) {
    return run_simulation(game, 1, 2000, {}).nash_gap.mean.estimate;
  };
  claims.push_back(expect_below(
      7, "The flow converges in potential games", "mean Nash gap",
      {"3 potential games",
       compute_max(make_games({"coordination", "potential:3x3", "potential:2x3x4"}), compute_gap)},
      1e-3, {"siege, weighted-harmonic:2x3", compute_min(harmonic, compute_gap)}));
  return claims;
}

}  // namespace

std::vector<Claim> evaluate_flow_claims(const Batch& batch) {
  return concatenate_claims({evaluate_orbit_claims(batch), evaluate_volume_claims(batch),
                             evaluate_recurrence_claims(batch)});
}

}  // namespace ludyn::claims
