// The reference follows another back end's branch only where rounding could have selected it.

#include "execution/backends.hpp"
#include "rules/support.hpp"
#include "settings/resolve.hpp"

namespace ludyn::test {
namespace {

/// Runs one step from the start (0.5 + offset, 0.5 - offset), in which the state `z` becomes
/// `expression`. Its one branch has the recorded value `recorded`. Returns z.
std::vector<double> follow_recorded_branch(const std::string& expression, double offset,
                                           const std::array<double, 2>& recorded) {
  const Game game({2}, {1, 0});
  const Array start{{1, 2}, {0.5 + offset, 0.5 - offset}};
  engine::RunSpec spec;
  spec.game = &game;
  // The observation keeps z from being shift-free, so that the output is not shifted.
  const std::string prefix = R"(
state x = start
state z = start
strategy = x
step:
    observe total = sum(z)
    z = )";
  spec.learning = resolve(make_written(prefix + expression, 1), 1, Precision::f64);
  spec.observer = engine::RegretSpec{};
  spec.source = math::Source::strategies;
  spec.given.points = &start;
  const engine::KernelConfig config(spec);
  engine::OutputLayout output_layout(config, {1}, true);
  output_layout.add(&math::OutputColumns::rule_state, "states", {4});
  output_layout.add(&math::OutputColumns::branches, "branches", {2});
  const Array branches{{1, 2, 1, 2}, {0, 0, recorded[0], recorded[1]}};
  const Monitor monitor;
  engine::Progress progress(monitor);
  const Arrays arrays =
      engine::run_batch(*experiment::open_reference(1, {.margin = 1e-6, .branches = &branches}),
                        experiment::make_batch_spec(config, output_layout, {0, 1}), progress)
          .arrays;
  const auto& states = arrays.at("states").values;
  std::vector z(states.begin() + 2, states.end());
  EXPECT_EQ(arrays.at("branches").values, z) << expression;
  return z;
}

TEST(BranchFollowing, AdoptsTheRecordOnlyWithinTheMargin) {
  using testing::ElementsAre;
  for (const char* expression :
       {"best_response(x)", "x > uniform", "normalize(max(x - uniform, 0))"}) {
    EXPECT_THAT(follow_recorded_branch(expression, 1e-8, {0, 1}), ElementsAre(0, 1)) << expression;
    EXPECT_THAT(follow_recorded_branch(expression, 1e-4, {0, 1}), ElementsAre(1, 0)) << expression;
  }
}

TEST(BranchFollowing, AdoptsASumOnlyIfAnInnerComparisonIsWithinTheMargin) {
  const char* expression = "sum(b: (x[b] > 0.5) * uniform)";
  EXPECT_THAT(follow_recorded_branch(expression, 1e-8, {0, 0}), testing::Each(0));
  EXPECT_THAT(follow_recorded_branch(expression, 1e-4, {0, 0}), testing::Each(0.5));
}

}  // namespace
}  // namespace ludyn::test
