#include <nlohmann/json.hpp>

#include "analysis/report.hpp"
#include "analysis/test_games.hpp"
#include "ludyn/formats.hpp"
#include "support/files.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Json = nlohmann::ordered_json;

std::vector<double> flatten_payoffs(const Json& tables) {
  return flatten({flatten(tables[0].get<Profile>()), flatten(tables[1].get<Profile>())});
}

TEST(Analyze, MatchesReferenceValues) {
  int case_count = 0;
  for (const Json& expected : Json::parse(read_whole_file(get_data_path("expected.json")))) {
    if (expected["command"] != "analyze") continue;
    SCOPED_TRACE(expected["game"].dump());
    AnalyzeOptions options;
    if (expected.contains("measure")) options.measure = expected["measure"].get<Profile>();
    const Analysis analysis = analyze(read_game(get_data_path(expected["game"])), options);
    for (const char* part : {"potential", "harmonic"}) {
      EXPECT_THAT(to_arrays(analysis).at(part).values,
                  is_near(flatten_payoffs(expected[part]), 1e-8));
    }
    if (expected.contains("potentialness")) {
      EXPECT_NEAR(*analysis.potentialness, expected["potentialness"].get<double>(), 1e-8);
    }
    ++case_count;
  }
  EXPECT_EQ(case_count, 7);
}

TEST(Analyze, MeasureAffectsOnlyDecomposition) {
  const Profile point = {{0.8, 0.2}, {0.3, 0.7}};
  const Analysis uniform = analyze(make_named("siege"), {{}, point, {}});
  const Analysis weighted = analyze(make_named("siege"), {Profile{{1, 5}, {2, 3}}, point, {}});
  EXPECT_THAT(weighted.parts.potential.payoffs(), is_near(std::vector(8, 0.0), 0));
  Json expected = to_json(uniform);
  expected["decomposition_measure"] = {{1, 5}, {2, 3}};
  EXPECT_EQ(to_json(weighted), expected);
}

TEST(Analyze, ValidatesJointDistributionShape) {
  const Game game({2, 3}, {0, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0, 0});
  const auto compute_gap = [&](const std::vector<std::size_t>& shape) {
    return analyze(game, {{}, {}, Array{shape, {0, 1, 0, 0, 0, 0}}}).coarse_correlated_gap;
  };
  EXPECT_EQ(compute_gap({2, 3}), 2);
  EXPECT_EQ(compute_gap({6}), 2);
  const auto transposed = [&] { compute_gap({3, 2}); };
  EXPECT_THAT(transposed, throws_input_error("3x2", "2x3"));
}

TEST(Predictions, MatchGameClassification) {
  const auto expect_predictions = [](const Game& game, const char* recurrence, const char* volume,
                                     const char* ftrl_plus) {
    const Predictions predictions = analyze(game).predictions;
    EXPECT_THAT(predictions.recurrence, HasSubstr(recurrence));
    EXPECT_THAT(predictions.volume, HasSubstr(volume));
    EXPECT_THAT(predictions.ftrl_plus, HasSubstr(ftrl_plus));
  };
  expect_predictions(make_named("matching-pennies"), "is recurrent", "dynamics preserve",
                     "converges");
  expect_predictions(make_named("siege"), "is recurrent", "do not preserve", "converges");
  expect_predictions(make_named("coordination"), "potential increases", "do not preserve",
                     "does not apply");
  expect_predictions(make_named("shapley"), "does not apply", "do not preserve", "does not apply");
  expect_predictions(Game({2, 2}, {1, 2, 0, 0, 1, 0, 0, 2}), "extinct", "do not preserve",
                     "does not apply");
  expect_predictions(Game({2, 2}, {1, 0, 0, 1, 2, 0, 0, 2}), "attracts", "do not preserve",
                     "does not apply");
  expect_predictions(Game({2}, {1, 1}), "stationary", "field is zero", "stays");
}

TEST(Report, JsonContainsDocumentedKeysAndNames) {
  const Json json = to_json(analyze(make_named("hawk-dove")));
  EXPECT_EQ(json["shape"].dump(), "[2,2]");
  EXPECT_EQ(json["players"].dump(), R"(["Row","Column"])");
  EXPECT_EQ(json["actions"].dump(), R"([["Hawk","Dove"],["Hawk","Dove"]])");
  EXPECT_EQ(json["potentialness"], 1);
  EXPECT_EQ(json["is_potential"], true);
  EXPECT_EQ(json["potential_function"].dump(), "[-0.5,0.5,0.5,-0.5]");
  EXPECT_EQ(json["is_harmonic"], false);
  EXPECT_TRUE(json["measure"].is_null());
  EXPECT_EQ(json["pure_equilibria"].dump(), "[[0,1],[1,0]]");
  EXPECT_EQ(to_json(analyze(make_named("matching-pennies")))["measure"].dump(),
            "[[1.0,1.0],[1.0,1.0]]");
  EXPECT_EQ(to_json(analyze(make_named("prisoners-dilemma")))["dominated_actions"][1].dump(),
            R"({"player":1,"action":0,"by":1})");
  EXPECT_TRUE(to_json(analyze(Game({1}, {0})))["potentialness"].is_null());
}

TEST(Report, ArraysHaveOneAxisPerPlayer) {
  const Arrays arrays = to_arrays(analyze(Game({2, 1}, {3, 5, 7, 9})));
  EXPECT_EQ(arrays.at("payoffs"), (Array{{2, 2, 1}, {3, 5, 7, 9}}));
  EXPECT_EQ(arrays.at("potential"), (Array{{2, 2, 1}, {-1, 1, 0, 0}}));
  EXPECT_EQ(arrays.at("nonstrategic"), (Array{{2, 2, 1}, {4, 4, 7, 9}}));
  EXPECT_EQ(arrays.at("potential_function"), (Array{{2, 1}, {-1, 1}}));
  EXPECT_EQ(arrays.at("sink_component"), (Array{{2, 1}, {-1, 0}, true}));
}

TEST(Report, TextUsesNamesAndTruncatesLists) {
  EXPECT_THAT(to_text(analyze(make_named("prisoners-dilemma"))),
              AllOf(HasSubstr("(Defect, Defect)"), HasSubstr("Row: Cooperate by Defect")));
  EXPECT_THAT(to_text(analyze(make_named("shapley"))), HasSubstr("harmonic residual is 0.3333"));
  const std::string large = to_text(analyze(Game({100, 100}, std::vector<double>(20'000))));
  EXPECT_THAT(large, HasSubstr("9994 more"));
  EXPECT_LT(std::ranges::count(large, '\n'), 30);
}

}  // namespace
}  // namespace ludyn::test
