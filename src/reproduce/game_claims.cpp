#include <array>
#include <numeric>
#include <utility>

#include "ludyn/analysis.hpp"
#include "ludyn/math/core/philox.hpp"
#include "reproduce/claims.hpp"

namespace ludyn::claims {
namespace {

constexpr double kRoundingTolerance = 1e-10;

std::vector<Game> sample_family(const std::string& name, std::uint64_t seed) {
  return make_games({name + ":2x3", name + ":4x4", name + ":2x3x4", name + ":2x2x2x2"}, seed, 10);
}

/// Weights 1, 2, 3, ... for each player.
Profile make_increasing_measure(const Game& game) {
  Profile measure = make_uniform_measure(game.shape());
  for (auto& weights : measure) std::iota(weights.begin(), weights.end(), 1.0);
  return measure;
}

/// The largest entry of |game - the sum of parts|.
double compute_remainder(const Game& game, std::initializer_list<const Game*> parts) {
  std::vector<double> differences = game.payoffs();
  for (const Game* part : parts)
    std::ranges::transform(differences, part->payoffs(), differences.begin(), std::minus{});
  return compute_max(differences, [](double u) { return std::abs(u); });
}

/// The cosine of the angle between two games, under <u, w> = sum_i m_i E_p[u_i w_i].
double compute_cosine(const Game& a, const Game& b, const Profile& measure) {
  const Profile center = normalize_measure(measure);
  const auto compute_inner_product = [&](const Game& u, const Game& w) {
    double sum = 0;
    for (std::size_t profile = 0; profile < u.profiles(); ++profile) {
      double probability = 1;
      for (int j = 0; j < u.players(); ++j) probability *= center[j][u.action_in(profile, j)];
      for (int i = 0; i < u.players(); ++i) {
        sum += std::reduce(measure[i].begin(), measure[i].end()) * probability *
               u.payoffs(i)[profile] * w.payoffs(i)[profile];
      }
    }
    return sum;
  };
  return std::abs(compute_inner_product(a, b)) /
         std::sqrt(compute_inner_product(a, a) * compute_inner_product(b, b));
}

std::vector<Claim> evaluate_decomposition_claims(std::uint64_t seed) {
  const std::vector<Game> games = sample_family("random", seed);
  const auto compute_parts = [](const Game& game) {
    return decompose(game, make_increasing_measure(game));
  };
  const auto measure_remainder = [&](const Game& game, bool with_harmonic) {
    const Decomposition d = compute_parts(game);
    return with_harmonic ? compute_remainder(game, {&d.potential, &d.harmonic, &d.nonstrategic})
                         : compute_remainder(game, {&d.potential, &d.nonstrategic});
  };
  const auto measure_cosine = [&](const Game& game, auto make_measure) {
    const Decomposition d = compute_parts(game);
    return compute_cosine(d.potential, d.harmonic, make_measure(game));
  };
  const auto measure_change = [&](const Game& game, double factor, auto make_measure) {
    Profile other = make_measure(game);
    for (double& weight : other | std::views::join) weight *= factor;
    const Game potential = decompose(game, other).potential;
    return compute_remainder(compute_parts(game).potential, {&potential});
  };
  const auto make_uniform = [](const Game& game) { return make_uniform_measure(game.shape()); };
  return {
      expect_below(1, "The parts sum to the game", "max remainder",
                   {"40 random games", compute_max(games, measure_remainder, true)},
                   kRoundingTolerance,
                   {"without the harmonic part", compute_min(games, measure_remainder, false)}),
      expect_below(
          1, "The parts are orthogonal", "cosine",
          {"in their own measure", compute_max(games, measure_cosine, make_increasing_measure)},
          kRoundingTolerance,
          {"in the uniform measure", compute_min(games, measure_cosine, make_uniform)}),
      expect_above(
          1, "The parts depend on the measure", "max difference",
          {"another measure", compute_min(games, measure_change, 1, make_uniform)}, 1e-4,
          {"the measure times 3", compute_max(games, measure_change, 3, make_increasing_measure)})};
}

/// Counts the profiles from which an infinite improvement path exists, by repeatedly removing every
/// profile that has no improving arc to a remaining one.
double count_nonterminating_profiles(const Game& game) {
  const std::vector<Response> arcs = list_responses(game);
  std::vector<bool> remaining(game.profiles(), true);
  for (std::vector<bool> previous; previous != remaining;) {
    previous = std::exchange(remaining, std::vector<bool>(game.profiles()));
    for (const Response& arc : arcs) {
      if (arc.gain > 0 && previous[arc.to]) remaining[arc.from] = true;
    }
  }
  return static_cast<double>(std::ranges::count(remaining, true));
}

std::vector<Claim> evaluate_potential_claims(std::uint64_t seed) {
  const std::vector<Game> potential = sample_family("potential", seed);
  const std::vector<Game> harmonic = sample_family("weighted-harmonic", seed);
  const auto count_equilibria = [](const Game& game) {
    return static_cast<double>(find_pure_equilibria(game).pure.size());
  };
  const auto compute_fraction = [](const Game& game) {
    return count_nonterminating_profiles(game) / static_cast<double>(game.profiles());
  };
  const Figure measured{"40 potential games", compute_max(potential, compute_fraction)};
  const Figure control{"40 harmonic games", compute_min(harmonic, compute_fraction)};
  return {expect_above(2, "Potential games have pure equilibria", "equilibrium count",
                       {"40 potential games", compute_min(potential, count_equilibria)}, 0.5,
                       {"40 harmonic games", compute_max(harmonic, count_equilibria)}),
          expect_below(2, "Potential games have finite improvement paths",
                       "nonterminating fraction", measured, 0.01, control)};
}

/// A zero-sum game derived from `random`, in which a random fully mixed profile is an equilibrium.
Game make_zero_sum_with_mixed_equilibrium(const Game& random, std::uint64_t seed,
                                          std::uint64_t index) {
  const auto stream = math::make_random_stream(seed, 0, math::Purpose::start, index);
  Profile weights = make_uniform_measure(random.shape());
  std::uint64_t position = 0;
  for (double& weight : weights | std::views::join)
    weight = 0.1 + stream.generate_uniforms(position++).first;
  const Profile x = normalize_measure(weights);
  std::vector<double> payoffs(random.payoffs(0).begin(), random.payoffs(0).end());
  payoffs.insert(payoffs.end(), random.payoffs(0).begin(), random.payoffs(0).end());
  const Profile v = compute_payoff_vectors(Game(random.shape(), payoffs), x);
  for (std::size_t k = 0; k < random.profiles(); ++k) {
    payoffs[k] -= v[0][random.action_in(k, 0)] + v[1][random.action_in(k, 1)];
    payoffs[random.profiles() + k] = -payoffs[k];
  }
  return {random.shape(), payoffs};
}

/// A 2x2 game with payoff magnitudes from `random`. Player 1 prefers to match. Player 2 prefers to
/// mismatch if `is_cyclic`, and otherwise to match.
Game make_two_by_two(const Game& random, bool is_cyclic) {
  std::vector<double> payoffs = random.payoffs();
  for (std::size_t k = 0; k < payoffs.size(); ++k) {
    const bool is_matched = k % 4 == 0 || k % 4 == 3;
    payoffs[k] = (0.1 + std::abs(payoffs[k])) * (is_matched == (k < 4 || !is_cyclic) ? 1 : -1);
  }
  return {random.shape(), payoffs};
}

std::vector<Claim> evaluate_harmonic_claims(std::uint64_t seed) {
  std::vector<Game> zero_sum;
  for (const Game& game : make_games({"random:3x3", "random:2x5", "random:6x4"}, seed, 10))
    zero_sum.push_back(make_zero_sum_with_mixed_equilibrium(game, seed, zero_sum.size()));
  std::vector<Game> cyclic;
  std::vector<Game> coordinating;
  for (const Game& game : make_games({"random:2x2"}, seed, 30)) {
    cyclic.push_back(make_two_by_two(game, true));
    coordinating.push_back(make_two_by_two(game, false));
  }
  const auto compute_harmonic_fraction = [](const std::vector<Game>& games) {
    const auto harmonic = std::ranges::count_if(
        games, [](const Game& game) { return find_harmonic_measure(game).has_value(); });
    return static_cast<double>(harmonic) / static_cast<double>(games.size());
  };
  const auto measure_residual = [](const std::string& name) {
    return Figure{name, classify_harmonicity(*named_game(name)).miss.low};
  };
  const auto measure_potentialness = [](const std::string& name) {
    return Figure{name, compute_potentialness(*named_game(name)).value_or(NAN)};
  };
  const std::string quantity = "harmonic fraction";
  return {expect_above(3, "A zero-sum game can be potential", "potentialness",
                       measure_potentialness("zero-sum-potential"), 0.999,
                       measure_potentialness("matching-pennies")),
          expect_above(3, "Zero-sum games with a fully mixed equilibrium are harmonic", quantity,
                       {"30 such games", compute_harmonic_fraction(zero_sum)}, 0.99,
                       {"zero-sum-potential",
                        compute_harmonic_fraction(make_games({"zero-sum-potential"}))}),
          expect_above(
              3, "The talk's examples are harmonic", quantity,
              {"pennies, RPS, dawkins, siege",
               compute_harmonic_fraction(
                   make_games({"matching-pennies", "rock-paper-scissors", "dawkins", "siege"}))},
              0.99,
              {"prisoners-dilemma", compute_harmonic_fraction(make_games({"prisoners-dilemma"}))}),
          expect_above(3, "2x2 games with a best-response cycle are harmonic", quantity,
                       {"30 such games", compute_harmonic_fraction(cyclic)}, 0.99,
                       {"30 coordination games", compute_harmonic_fraction(coordinating)}),
          expect_above(3, "Shapley's game is not harmonic", "harmonic residual",
                       measure_residual("shapley"), 0.33, measure_residual("rock-paper-scissors"))};
}

std::vector<Claim> evaluate_twin_claims() {
  const Game game = *named_game("twins");
  constexpr int kA = 0, kDominatedA = 1, kB = 2, kDominatedB = 3;
  const auto measure_gap_error = [&](const std::string& name, std::array<int, 2> first,
                                     std::array<int, 2> second) {
    std::vector<double> joint(game.profiles());
    for (const auto& [row, column] : {first, second}) joint[row * game.stride(0) + column] = 0.5;
    return Figure{name, std::abs(compute_coarse_correlated_gap(game, joint) + 1.0 / 6)};
  };
  const Dominance dominance = find_dominated_actions(game);
  const auto measure_dominated = [&](const std::string& name, int first, int second) {
    const auto count = std::ranges::count_if(dominance.actions, [&](const DominatedAction& d) {
      return d.action == first || d.action == second;
    });
    return Figure{name, static_cast<double>(count) / 4};
  };
  return {expect_above(4, "A- and B- are strictly dominated in twins", "dominated fraction",
                       measure_dominated("A- and B-", kDominatedA, kDominatedB), 0.99,
                       measure_dominated("A and B", kA, kB)),
          expect_below(4, "A- and B- support a coarse correlated equilibrium", "|gap + 1/6|",
                       measure_gap_error("(A-,A-) and (B-,B-)", {kDominatedA, kDominatedA},
                                         {kDominatedB, kDominatedB}),
                       kRoundingTolerance,
                       measure_gap_error("(A-,B-) and (B-,A-)", {kDominatedA, kDominatedB},
                                         {kDominatedB, kDominatedA}))};
}

}  // namespace

std::vector<Claim> evaluate_game_claims(std::uint64_t seed) {
  return concatenate_claims({evaluate_decomposition_claims(seed), evaluate_potential_claims(seed),
                             evaluate_harmonic_claims(seed), evaluate_twin_claims()});
}

}  // namespace ludyn::claims
