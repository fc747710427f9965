// Serialization of an Analysis to JSON and to arrays.
#include "analysis/report.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "ludyn/games.hpp"

namespace ludyn {
namespace {

using Json = nlohmann::ordered_json;

// A table with more profiles is omitted from the JSON, and appears only in the arrays.
constexpr std::size_t kMaxJsonProfileCount = 4096;
// The `responses` array is omitted for a game with more profiles.
constexpr std::size_t kMaxGraphProfileCount = 256;

constexpr std::array kVerdictNames{"uniform", "weighted", "nearly", "zero_weight", "no"};

template <class T>
Json serialize_optional(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json serialize_profiles(const Game& game, const std::vector<std::size_t>& profiles) {
  Json list = Json::array();
  for (const std::size_t profile : profiles) list.push_back(decode_profile(game, profile));
  return list;
}

Json serialize_sinks(const Analysis& analysis) {
  Json list = Json::array();
  for (const std::vector<std::size_t>& sink : analysis.sink_components) {
    list.push_back(
        {{"size", sink.size()},
         {"profiles",
          sink.size() <= kMaxJsonProfileCount ? serialize_profiles(analysis.game, sink) : Json()}});
  }
  return list;
}

Json serialize_dominance(const Dominance& dominance) {
  Json list = Json::array();
  for (const auto& [player, action, by] : dominance.actions)
    list.push_back({{"player", player}, {"action", action}, {"by", by ? Json(*by) : "mixture"}});
  return list;
}

Json serialize_guarantee(const Guarantee& guarantee) {
  return {{"eta", guarantee.eta},
          {"lipschitz", guarantee.lipschitz},
          {"convexity", guarantee.convexity}};
}

Json serialize_point(const PointAnalysis& at) {
  return {{"point", at.point},
          {"payoff_vectors", at.payoff_vectors},
          {"field", at.field},
          {"irrotational", at.split.irrotational},
          {"incompressible", at.split.incompressible},
          {"divergence", at.divergence}};
}

Json serialize_equilibria(const std::optional<std::vector<Equilibrium>>& equilibria) {
  if (!equilibria) return nullptr;
  Json list = Json::array();
  for (const auto& [strategies, is_isolated, component] : *equilibria)
    list.push_back({{"strategies", Json::array_t(strategies.begin(), strategies.end())},
                    {"isolated", is_isolated},
                    {"component", serialize_optional(component)}});
  return list;
}

Array make_arc_array(const Game& game) {
  Array arcs{{0, 4}, {}};
  for (const auto& [from, to, player, gain] : list_responses(game)) {
    arcs.values.insert(arcs.values.end(), {static_cast<double>(from), static_cast<double>(to),
                                           static_cast<double>(player), gain});
    ++arcs.shape[0];
  }
  return arcs;
}

}  // namespace

Json to_json(const Analysis& analysis) {
  const Game& game = analysis.game;
  const Harmonicity& harmonic = analysis.harmonicity;
  const bool lists_potential = analysis.is_potential && game.profiles() <= kMaxJsonProfileCount;
  return {
      {"title", game.names().title},
      {"players", game.names().players},
      {"actions", Json::array_t(game.names().actions.begin(), game.names().actions.end())},
      {"shape", game.shape()},
      {"potentialness", serialize_optional(analysis.potentialness)},
      {"is_potential", analysis.is_potential},
      {"potential_function", lists_potential ? Json(analysis.parts.potential_function) : Json()},
      {"is_harmonic", harmonic.measure.has_value()},
      {"harmonic_verdict", kVerdictNames.at(std::to_underlying(harmonic.verdict))},
      {"measure", serialize_optional(harmonic.measure)},
      {"miss", harmonic.miss.is_exact() ? Json(harmonic.miss.high) : Json()},
      {"miss_bounds", {harmonic.miss.low, harmonic.miss.high}},
      {"near_measure", serialize_optional(harmonic.near_measure)},
      {"decomposition_measure", analysis.parts.measure},
      {"pure_equilibria", serialize_profiles(game, analysis.equilibria.pure)},
      {"strict_equilibria", serialize_profiles(game, analysis.equilibria.strict)},
      {"mixed_equilibrium", serialize_optional(analysis.mixed_equilibrium)},
      {"equilibria", serialize_equilibria(analysis.found_equilibria)},
      {"equilibria_complete",
       analysis.found_equilibria ? Json(analysis.are_equilibria_complete) : Json()},
      {"dominated_actions", serialize_dominance(analysis.dominance)},
      {"dominance_tested",
       {{"pure", analysis.dominance.tested_pure}, {"mixed", analysis.dominance.tested_mixed}}},
      {"sink_components", serialize_sinks(analysis)},
      {"theorem", analysis.guarantee ? serialize_guarantee(*analysis.guarantee) : Json()},
      {"predictions",
       {{"recurrence", analysis.predictions.recurrence},
        {"volume", analysis.predictions.volume},
        {"ftrl_plus", analysis.predictions.ftrl_plus}}},
      {"at", analysis.at ? serialize_point(*analysis.at) : Json()},
      {"coarse_correlated_gap", serialize_optional(analysis.coarse_correlated_gap)},
  };
}

Arrays to_arrays(const Analysis& analysis) {
  const Game& game = analysis.game;
  const std::vector<std::size_t> shape(game.shape().begin(), game.shape().end());
  Arrays arrays;
  arrays["payoffs"] = make_payoff_array(game);
  arrays["potential"] = make_payoff_array(analysis.parts.potential);
  arrays["harmonic"] = make_payoff_array(analysis.parts.harmonic);
  arrays["nonstrategic"] = make_payoff_array(analysis.parts.nonstrategic);
  arrays["potential_function"] = {shape, analysis.parts.potential_function};
  if (game.profiles() <= kMaxGraphProfileCount) arrays["responses"] = make_arc_array(game);
  Array& sinks = arrays["sink_component"] = {shape, std::vector(game.profiles(), -1.0), true};
  for (std::size_t k = 0; k < analysis.sink_components.size(); ++k) {
    for (const std::size_t profile : analysis.sink_components[k]) sinks.values[profile] = k;
  }
  return arrays;
}

}  // namespace ludyn
