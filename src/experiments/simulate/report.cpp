#include "experiments/registry.hpp"
#include "report/json_parts.hpp"
#include "report/text_parts.hpp"

namespace ludyn::report {
namespace {

Json encode_means(const PathPoint& point) {
  Json json = LUDYN_ENCODE_MEMBERS(point, time, strategies, regret, nash_gap);
  if (point.energy) json["energy"] = *point.energy;
  return json;
}

Json encode_by_player(std::span<const Distribution> distributions, const Shape& shape) {
  Json players = Json::array();
  for (const int actions : shape) {
    players.push_back(encode(distributions.first(actions)));
    distributions = distributions.subspan(actions);
  }
  return players;
}

std::string format_path(const std::vector<PathPoint>& path) {
  if (path.empty()) return "";
  if (path.size() > kMaxRowCount || flatten(path[0].strategies).size() > kMaxRowCount / 2) {
    return fmt::format(
        "\n{} times were recorded: --json has the mean path, and --out every path.\n", path.size());
  }
  std::vector<Cells> rows{{"time", "Nash gap", "strategies"}};
  for (const PathPoint& point : path) {
    rows.push_back({format_number(point.time), format_number(point.nash_gap),
                    format_strategies(point.strategies)});
  }
  return "\nMean path\n" + format_table(rows);
}

}  // namespace

Json to_json(const RunLabels& labels, const SimulateResult& result) {
  Json json = encode_run("simulate", labels, result.run);
  json["elapsed"] = result.elapsed;
  json["final"] = encode_by_player(result.final, labels.game().shape());
  json["average"] = encode_by_player(result.average, labels.game().shape());
  json.update(LUDYN_ENCODE_MEMBERS(result, regret, nash_gap, coarse_correlated_gap));
  for (const auto& [name, players] : result.observed) json[name] = encode(players);
  if (!result.frequencies.empty()) {
    json["realized_regret"] = encode(result.realized_regret);
    json["frequencies"] = encode_by_player(result.frequencies, labels.game().shape());
  }
  if (!result.step_size.empty()) json["step_size"] = encode(result.step_size);
  if (result.run.learning.theorem_eta) {
    const bool has_bound = !result.regret_bound.empty() && result.regret_bound[0].count > 0;
    json["regret_bound"] = has_bound ? encode(result.regret_bound) : Json();
  }
  if (result.measure) {
    json["measure"] = *result.measure;
    json["energy"] = encode(result.energy);
    json["energy_drift"] = encode(result.energy_drift);
  }
  if (!result.path.empty()) json["path"] = encode_all(result.path, encode_means);
  return json;
}

std::string to_text(const RunLabels& labels, const SimulateResult& result) {
  const Names& names = labels.game().names();
  std::vector<std::string> actions;
  for (int i = 0; i < labels.game().players(); ++i) {
    for (const std::string& action : names.actions[i])
      actions.push_back(names.players[i] + ": " + action);
  }
  DistributionTable table(result.run);
  table.add("Final strategies", actions, result.final);
  table.add("Time averages", actions, result.average);
  table.add("Frequencies of play", actions, result.frequencies);
  table.add(result.realized_regret.empty() ? "Regret" : "Expected regret", names.players,
            result.regret);
  table.add("Realized regret", names.players, result.realized_regret);
  table.add("Final step size", names.players, result.step_size);
  if (!result.regret_bound.empty() && result.regret_bound[0].count > 0) {
    table.add("Regret bound", names.players, result.regret_bound);
  }
  for (const auto& [name, players] : result.observed)
    table.add("Time average of " + name, names.players, players);
  table.add("Nash gap", result.nash_gap);
  table.add("Coarse correlated gap", result.coarse_correlated_gap);
  if (result.energy) {
    table.add("Energy", *result.energy);
    table.add("  change during this run", *result.energy_drift);
  }
  std::string text = format_header(labels, result.run);
  if (result.elapsed > result.run.learning.horizon()) {
    text += fmt::format("Regret and averages include the earlier runs; the total horizon is {}.\n",
                        result.elapsed);
  }
  return text + '\n' + table.to_string() + format_path(result.path) + format_footer(result.run);
}

}  // namespace ludyn::report
