#include <set>

#include "analysis/test_games.hpp"
#include "support/definitions.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Profiles = std::vector<std::size_t>;

/// Integer payoffs in [-2, 2], so that ties are frequent.
Game sample_game_with_ties(GameSampler& sampler) {
  return map_payoffs(sampler.sample_game("random", sampler.sample_shape()),
                     [](int, double u) { return std::round(2 * u); });
}

/// The profiles reached from `from` by a unilateral deviation with gain >= -max_loss.
Profiles list_deviations(const Game& game, std::size_t from, double max_loss = 0) {
  Profiles targets;
  for (int i = 0; i < game.players(); ++i) {
    for (int b = 0; b < game.actions(i); ++b) {
      const std::size_t to = apply_deviation(game, from, i, b);
      if (to != from && compute_deviation_gain(game, from, i, b) >= -max_loss)
        targets.push_back(to);
    }
  }
  return targets;
}

std::set<std::size_t> find_reachable(const Game& game, std::size_t from) {
  std::set<std::size_t> visited = {from};
  for (Profiles pending = {from}; !pending.empty();) {
    const Profiles next = list_deviations(game, pending.back());
    pending.pop_back();
    for (const std::size_t to : next) {
      if (visited.insert(to).second) pending.push_back(to);
    }
  }
  return visited;
}

TEST(PureEquilibria, HaveNoProfitableDeviation) {
  for_each_seed([](GameSampler& sampler) {
    const Game game = sample_game_with_ties(sampler);
    Equilibria expected;
    for (std::size_t a = 0; a < game.profiles(); ++a) {
      if (list_deviations(game, a, -0.5).empty()) expected.pure.push_back(a);
      if (list_deviations(game, a).empty()) expected.strict.push_back(a);
    }
    EXPECT_EQ(find_pure_equilibria(game).pure, expected.pure);
    EXPECT_EQ(find_pure_equilibria(game).strict, expected.strict);
  });
}

TEST(SinkComponents, AreMinimalClosedSets) {
  for (int seed = 0; seed < 40; ++seed) {
    const Game game = seed % 2 == 0 ? make_named("random:3x2x3", seed)
                                    : map_payoffs(make_named("random:2x4x3", seed),
                                                  [](int, double u) { return std::round(3 * u); });
    std::vector<std::set<std::size_t>> reachable(game.profiles());
    for (std::size_t a = 0; a < game.profiles(); ++a) reachable[a] = find_reachable(game, a);
    std::set<Profiles> expected;
    for (const std::set<std::size_t>& set : reachable) {
      if (std::ranges::all_of(set, [&](std::size_t b) { return reachable[b] == set; }))
        expected.emplace(set.begin(), set.end());
    }
    EXPECT_THAT(find_sink_components(game), testing::ElementsAreArray(expected)) << seed;
  }
}

TEST(SinkComponents, LongPathDoesNotOverflowStack) {
  std::vector<double> payoffs(500'000);
  for (std::size_t a = 0; a < payoffs.size(); ++a) payoffs[a] = static_cast<double>(a);
  EXPECT_THAT(find_sink_components(Game({500'000}, payoffs)), ElementsAre(ElementsAre(499'999)));
}

TEST(Dominance, DetectsPureDominance) {
  const Dominance actual = find_dominated_actions(make_named("twins"));
  EXPECT_EQ(actual.actions,
            (std::vector<DominatedAction>{{0, 1, 0}, {0, 3, 2}, {1, 1, 0}, {1, 3, 2}}));
  EXPECT_TRUE(actual.tested_pure && actual.tested_mixed);
  EXPECT_THAT(find_dominated_actions(Game({2, 2}, {1, 0, 0, 0, 0, 0, 0, 0})).actions, IsEmpty());
}

TEST(Dominance, DetectsOnlyStrictMixedDominance) {
  const auto find_dominated = [](double constant) {
    const Game game({3, 2}, {3, 0, 0, 3, constant, constant, 0, 0, 0, 0, 0, 0});
    return find_dominated_actions(scale_payoffs(game, {1e-200, 1})).actions;
  };
  EXPECT_THAT(find_dominated(1.499999), ElementsAre(DominatedAction{0, 2, std::nullopt}));
  EXPECT_THAT(find_dominated(1.5), IsEmpty());
}

TEST(Dominance, ReportsSkippedMixedTest) {
  EXPECT_FALSE(find_dominated_actions(make_named("random:100x100")).tested_mixed);
}

TEST(ResponseGraph, HasArcForEachNonnegativeGain) {
  const Game game({2, 2}, {1, 0, 3, 0, 0, 5, 2, 1});
  EXPECT_EQ(list_responses(game),
            (std::vector<Response>{
                {0, 2, 0, 2}, {0, 1, 1, 5}, {1, 3, 0, 0}, {3, 1, 0, 0}, {3, 2, 1, 1}}));
  EXPECT_THAT([] { list_responses(make_named("random:101x101")); },
              throws_input_error("1020100 edges"));
}

TEST(ResponseGraph, DotMarksTiesSinksAndEquilibria) {
  const std::string dot =
      format_response_graph(Game({3}, {0, 2, 2}, {"t", {"P"}, {{"a", "b", "c"}}}));
  EXPECT_THAT(dot, HasSubstr("  0 [label=\"a\"];\n"));
  EXPECT_THAT(dot, HasSubstr("  1 [label=\"b\", style=filled, color=red, peripheries=2];\n"));
  EXPECT_THAT(dot, HasSubstr("  0 -> 2 [label=\"P +2\"];\n"));
  EXPECT_THAT(dot, HasSubstr("  1 -> 2 [label=\"P +0\", dir=both, style=dashed];\n"));
  EXPECT_THAT(dot, testing::Not(HasSubstr("2 -> 1")));
}

TEST(ResponseGraph, DotEscapesNames) {
  const Game game({2}, {0, 1}, {"a\"b\nc", {"\\N"}, {{"x\\", "&lt;"}}});
  EXPECT_THAT(format_response_graph(game),
              testing::AllOf(HasSubstr(R"(label="a\"b c")"), HasSubstr(R"(label="x\\")"),
                             HasSubstr(R"(label="&amp;lt;")"), HasSubstr(R"(label="\\N +1")")));
}

}  // namespace
}  // namespace ludyn::test
