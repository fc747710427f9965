#include <fmt/format.h>

#include <cstdint>
#include <string_view>

#include "analysis/payoff_tables.hpp"
#include "game/names.hpp"
#include "ludyn/analysis/responses.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace {

using namespace detail;

constexpr std::size_t kMaxEdgeCount = 1'000'000;

/// Ordered, so that a profile's kind is the minimum over the players of their actions' kinds.
enum class ResponseKind : std::uint8_t { not_best, tied_best, unique_best };

void classify_responses(const Game& game, int player, std::vector<ResponseKind>& kinds) {
  const math::Axis axis = make_axis(game, player);
  const std::span<const double> payoffs = game.payoffs(player);
  for_each_line(axis, [&](Index first) {
    const double best = LineRange(payoffs, axis, first).max;
    int best_count = 0;
    for (int a = 0; a < axis.action_count; ++a)
      best_count += payoffs[first + a * axis.stride] == best ? 1 : 0;
    const ResponseKind best_kind =
        best_count == 1 ? ResponseKind::unique_best : ResponseKind::tied_best;
    for (int a = 0; a < axis.action_count; ++a) {
      const Index profile = first + a * axis.stride;
      kinds[profile] =
          std::min(kinds[profile], payoffs[profile] == best ? best_kind : ResponseKind::not_best);
    }
  });
}

/// Quotes `text` for DOT, escaping the backslashes and entities that Graphviz interprets.
std::string quote_dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : to_printable(text)) {
    if (character == '"' || character == '\\') quoted += '\\';
    quoted += character;
    if (character == '&') quoted += "amp;";
  }
  return quoted + '"';
}

std::string format_dot_nodes(const Game& game) {
  std::vector<std::string> styles(game.profiles());
  for (const std::vector<std::size_t>& sink : find_sink_components(game)) {
    for (const std::size_t profile : sink) styles[profile] = ", style=filled";
  }
  for (const std::size_t profile : find_pure_equilibria(game).pure)
    styles[profile] += ", color=red, peripheries=2";
  std::string text;
  for (std::size_t profile = 0; profile < styles.size(); ++profile) {
    text += fmt::format("  {} [label={}{}];\n", profile,
                        quote_dot_string(format_profile(game, profile)), styles[profile]);
  }
  return text;
}

}  // namespace

std::vector<int> decode_profile(const Game& game, std::size_t profile) {
  std::vector<int> actions(game.players());
  for (int i = 0; i < game.players(); ++i) actions[i] = game.action_in(profile, i);
  return actions;
}

Equilibria find_pure_equilibria(const Game& game) {
  std::vector<ResponseKind> kinds(game.profiles(), ResponseKind::unique_best);
  for (int i = 0; i < game.players(); ++i) classify_responses(game, i, kinds);
  Equilibria equilibria;
  for (std::size_t profile = 0; profile < kinds.size(); ++profile) {
    if (kinds[profile] != ResponseKind::not_best) equilibria.pure.push_back(profile);
    if (kinds[profile] == ResponseKind::unique_best) equilibria.strict.push_back(profile);
  }
  return equilibria;
}

std::vector<Response> list_responses(const Game& game) {
  const std::size_t edge_count = game.profiles() * (game.total_actions() - game.players()) / 2;
  require(edge_count <= kMaxEdgeCount,
          "the response graph of a {} game has {} edges, but at most {} can be listed",
          format_shape(game.shape()), edge_count, kMaxEdgeCount);
  std::vector<Response> arcs;
  for (std::size_t from = 0; from < game.profiles(); ++from) {
    for (int i = 0; i < game.players(); ++i) {
      for (int action = 0; action < game.actions(i); ++action) {
        const std::size_t to = from + (action - game.action_in(from, i)) * game.stride(i);
        const double gain = game.payoffs(i)[to] - game.payoffs(i)[from];
        if (to != from && gain >= 0) arcs.push_back({from, to, i, gain});
      }
    }
  }
  return arcs;
}

std::string format_response_graph(const Game& game) {
  const std::vector<Response> arcs = list_responses(game);
  std::string text = fmt::format("digraph {{\n  label={};\n  node [fillcolor=lightgrey];\n{}",
                                 quote_dot_string(game.names().title), format_dot_nodes(game));
  for (const auto& [from, to, player, gain] : arcs) {
    if (gain == 0 && to < from) continue;  // A tie is drawn once.
    const std::string label = fmt::format("{} {:+.4g}", game.names().players[player], gain);
    text += fmt::format("  {} -> {} [label={}{}];\n", from, to, quote_dot_string(label),
                        gain == 0 ? ", dir=both, style=dashed" : "");
  }
  return text + "}\n";
}

}  // namespace ludyn
