// Compares each shipped rule with a version in plain C++.

#include "rules/plain_rules.hpp"
#include "rules/support.hpp"

namespace ludyn::test {
namespace {

LUDYN_RULE_SUITE(ShippedRule, WrittenRuleTest);

struct PlainRule {
  const char* name;
  plain::Pair (*run)(const Game& game, plain::Pair start, int horizon);
};

constexpr auto kPlainRules = std::to_array<PlainRule>(
    {{"predictive-regret-matching+", plain::run_regret_matching<true, true>},
     {"smith", plain::run_revision_protocol<plain::compute_smith_rate>},
     {"projected-gradient", plain::run_projected_gradient},
     {"extragradient", plain::run_extragradient},
     {"regret-matching", plain::run_regret_matching<false, false>},
     {"regret-matching+", plain::run_regret_matching<true, false>},
     {"mutant-mwu", plain::run_mutant_mwu},
     {"fictitious-play", plain::run_fictitious_play},
     {"optimistic-gradient", plain::run_optimistic_gradient},
     {"magnetic-mirror-descent", plain::run_magnetic_mirror_descent},
     {"adaptive-dual-averaging", plain::run_adaptive_dual_averaging},
     {"bnn", plain::run_revision_protocol<plain::compute_bnn_rate>},
     {"logit", plain::run_revision_protocol<plain::compute_logit_rate>}});

TEST_P(ShippedRule, MatchesItsPlainVersion) {
  // A harmonic game keeps the strategies away from the vertices, where all rules agree.
  const Game game = rescale_payoffs(load_game("harmonic:3x4", 5), 1.5, 2);
  const Profile start{{0.5, 0.2, 0.3}, {0.1, 0.4, 0.35, 0.15}};
  for (int k = 0; k < std::ssize(kPlainRules); ++k) {
    if (!is_case_selected(k, 7)) continue;
    const auto& [name, run] = kPlainRules[k];
    const LearningRule rule = LearningRule::load(name);
    const bool is_flow = rule.definition().is_flow;
    const int horizon = is_flow ? 1 : 15;
    const plain::Pair plain_final = run(game, plain::map_players([&](int i) {
                                          return plain::Values(start[i].data(), start[i].size());
                                        }),
                                        horizon);
    std::vector<double> expected;
    for (const plain::Values& x : plain_final) expected.append_range(x);
    const auto result = simulate(
        game, {.learning = make_learning(rule, horizon), .start = start, .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"),
                is_near(expected, select_tolerance(is_flow ? 1e-6 : 1e-11, 1e-4)))
        << name;
  }
}

}  // namespace
}  // namespace ludyn::test
