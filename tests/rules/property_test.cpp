// Compares the back ends with the reference on random written rules.

#include "cpu/backend.hpp"
#include "execution/audit.hpp"
#include "execution/backends.hpp"
#include "rules/rule_generator.hpp"
#include "rules/support.hpp"
#include "settings/resolve.hpp"

namespace ludyn::test {
namespace {

enum class RuleScenario { plain, exact_ties, tangents, mixed_rules, feedback, count };

bool is_flow_case(int seed, RuleScenario scenario) {
  return seed % 3 == 2 && scenario != RuleScenario::feedback;
}

Game select_rule_game(int seed, RuleScenario scenario) {
  const int variant = seed / static_cast<int>(RuleScenario::count);
  // At the barycenter of these games, each player's payoffs are tied.
  if (scenario == RuleScenario::exact_ties)
    return load_game(std::array{"shapley", "matching-pennies", "harmonic:3x4"}[variant / 2 % 3]);
  // Nested sums in a flow are slow on the reference, so flows have only the first four shapes.
  constexpr std::array kShapes{"2x3", "4x2", "3x1x2", "3", "5x5", "2x2x3", "23x2"};
  return make_offset_game(kShapes[variant % (is_flow_case(seed, scenario) ? 4 : kShapes.size())]);
}

Learning generate_rule_learning(int seed, RuleScenario scenario, int player_count) {
  const bool is_flow = is_flow_case(seed, scenario);
  const bool is_random = scenario != RuleScenario::tangents && seed % 4 == 0;
  RuleGenerator generator(seed, is_flow, is_random);
  Learning learning = make_written(generator.generate_rule(), is_flow ? 0.5 : 5);
  for (int i = 1; scenario == RuleScenario::mixed_rules && i < player_count; ++i)
    learning.rules.push_back(LearningRule::parse(generator.generate_rule()));
  learning.regularizer = {{std::array{1.0, 2.0, 1.0, 0.5, 1.0, 1.4, 0.0}[seed % 7]}};
  if (scenario == RuleScenario::feedback) {
    learning.feedback = std::array{Feedback::sampled, Feedback::bandit, Feedback::full}[seed % 3];
    if (learning.draws_actions()) learning.exploration = 0.5;
    if (learning.feedback == Feedback::full || seed % 2 == 0) learning.noise = {0.2};
  }
  learning.alternating = !is_flow && !learning.draws_actions() && seed % 4 == 1;
  return learning;
}

void expect_rule_agreement(int seed, Precision precision, engine::Backend& backend) {
  const auto scenario = static_cast<RuleScenario>(seed % static_cast<int>(RuleScenario::count));
  const Game game = select_rule_game(seed, scenario);
  const Array start{{1, static_cast<std::size_t>(game.total_actions())},
                    flatten(barycenter(game.shape()))};
  engine::RunSpec spec;
  spec.game = &game;
  spec.learning =
      resolve(generate_rule_learning(seed, scenario, game.players()), game.players(), precision);
  spec.precision = precision;
  spec.seed = seed;
  spec.observer = engine::RegretSpec{};
  if (scenario == RuleScenario::tangents) spec.observer = engine::TangentsSpec{2};
  if (scenario == RuleScenario::exact_ties) {
    spec.source = math::Source::strategies;
    spec.given.points = &start;
  }
  const double tolerance = precision == Precision::f32 ? 1e-4 : spec.is_flow() ? 1e-6 : 1e-10;
  const auto actual = experiment::compare_with_reference(
      backend, engine::KernelConfig(spec), {0, 2}, spec.learning.horizon(), tolerance, {});
  EXPECT_LE(actual.error, tolerance)
      << fmt::format("{} with seed {} in {}, where the first rule is\n{}", actual.quantity, seed,
                     get_name(precision), spec.learning.rules[0].text());
}

class RandomRules : public OnEachTarget {};
INSTANTIATE_TEST_SUITE_P(On, RandomRules,
                         testing::Values(Target{BackendChoice::cuda, Precision::f64},
                                         Target{BackendChoice::cuda, Precision::f32}),
                         testing::PrintToStringParamName());

TEST_P(RandomRules, AgreeWithTheReference) {
  for (int k = 0; k < (is_full_run() ? 30 : 3); ++k)
    expect_rule_agreement(2 * k + (is_f32() ? 1 : 0), GetParam().precision,
                          *experiment::open_gpu());
}

TEST(EachInstructionSet, AgreesWithTheReferenceOnRandomRules) {
  const int seed_count = is_small_run() ? 15 : is_full_run() ? 1000 : 70;
  const auto kernels = cpu::list_supported_kernels();
  for (int seed = 0; seed < seed_count; ++seed) {
    for (const Precision precision : {Precision::f64, Precision::f32}) {
      const cpu::Kernels& selected =
          *kernels[(seed / 3 + static_cast<int>(precision)) % kernels.size()];
      SCOPED_TRACE(selected.name);
      expect_rule_agreement(seed, precision, *cpu::open_backend(1, selected));
    }
  }
}

}  // namespace
}  // namespace ludyn::test
