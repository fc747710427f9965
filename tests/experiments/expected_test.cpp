// The cases of data/expected.json, which were computed with SciPy.

#include <nlohmann/json.hpp>

#include "ludyn/recurrence.hpp"
#include "ludyn/simulate.hpp"
#include "ludyn/volume.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

using Json = nlohmann::json;

LUDYN_SUITE_ON_EACH_TARGET(Expected);

std::vector<Json> load_cases(const std::string& command, std::size_t expected_count) {
  std::vector<Json> cases = Json::parse(read_whole_file(get_data_path("expected.json")));
  std::erase_if(cases, [&](const Json& test_case) { return test_case["command"] != command; });
  EXPECT_EQ(cases.size(), expected_count);
  return cases;
}

Learning parse_case_learning(const Json& test_case) {
  Learning learning{
      .regularizer = {Regularizer::parse(test_case["regularizer"].get<std::string>())}};
  if (test_case.contains("time")) {
    learning.time = test_case["time"];
    return learning;
  }
  learning.dynamics = test_case["dynamics"] == "ftrl" ? Dynamics::ftrl : Dynamics::ftrl_plus;
  learning.steps = test_case["steps"];
  learning.eta = {test_case["eta"].get<double>()};
  if (test_case.contains("lambda"))
    (test_case["lambda"].is_array() ? test_case["lambda"] : Json::array({test_case["lambda"]}))
        .get_to(learning.lambda);
  return learning;
}

TEST_P(Expected, Simulations) {
  for (const Json& test_case : load_cases("simulate", 24)) {
    SCOPED_TRACE(test_case.dump());
    const auto result =
        simulate(load_game(test_case["game"]), {.learning = parse_case_learning(test_case),
                                                .start = test_case["start"].get<Profile>(),
                                                .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"),
                is_near(flatten(test_case["final"]),
                        select_tolerance(test_case.contains("time") ? 1e-6 : 1e-7, 1e-4)));
    if (test_case.contains("regret")) {
      EXPECT_THAT(get_values(result, "regret"),
                  is_near(test_case["regret"], select_tolerance(1e-7, 1e-3)));
    }
  }
}

TEST_P(Expected, Returns) {
  for (const Json& test_case : load_cases("recurrence", 6)) {
    SCOPED_TRACE(test_case.dump());
    const auto result =
        recurrence(load_game(test_case["game"]), {.learning = parse_case_learning(test_case),
                                                  .start = test_case["start"].get<Profile>(),
                                                  .batch = make_batch(),
                                                  .radii = {test_case["radius"].get<double>()}});
    const std::vector<double> times = test_case["return_times"];
    EXPECT_EQ(get_values(result, "returns")[0], times.size());
    EXPECT_THAT(get_values(result, "first_return")[0],
                testing::NanSensitiveDoubleNear(times.empty() ? NAN : times[0],
                                                select_tolerance(1e-4, 1e-3)));
  }
}

TEST_P(Expected, Volumes) {
  for (const Json& test_case : load_cases("volume", 5)) {
    SCOPED_TRACE(test_case.dump());
    const auto result =
        volume(load_game(test_case["game"]), {.learning = parse_case_learning(test_case),
                                              .batch = make_batch(select_batch_size(100'000, 8000)),
                                              .center = test_case["center"].get<Profile>(),
                                              .radius = test_case["radius"],
                                              .record = {2}});
    for (const auto& method : {result.series.back().jacobian, result.series.back().membership}) {
      ASSERT_TRUE(method->ratio) << method->doubt;
      EXPECT_NEAR(method->ratio->estimate, test_case["ratio"],
                  method->ratio->high - method->ratio->low + 1e-5);
    }
    if (GetParam().backend == BackendChoice::reference && !is_full_run()) break;
  }
}

// 45.3% of 60000 starts returned in SciPy's run, with a standard error of 0.2%.
TEST_P(Expected, ChaoticEnsemble) {
  const std::int64_t row_count = select_batch_size(20'000, 200);
  const auto result = recurrence(load_game("sato-0.5.nfg"), {.learning = make_flow(100),
                                                             .start = RandomStart::shahshahani,
                                                             .batch = make_batch(row_count),
                                                             .radii = {0.1}});
  EXPECT_NEAR(result.by_radius[0].returned.estimate, 0.453,
              3.5 * std::hypot(0.002, 0.5 / std::sqrt(row_count)));
}

}  // namespace
}  // namespace ludyn::test
