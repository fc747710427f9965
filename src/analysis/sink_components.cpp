#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>

#include "analysis/payoff_tables.hpp"
#include "ludyn/analysis/responses.hpp"

namespace ludyn {
namespace {

using namespace detail;

/// A profile index, which is below 2^28.
using Node = std::uint32_t;
constexpr Node kNone = ~Node{0};

/// A graph with the response graph's reachability and at most two arcs per profile and player: one
/// to the action with the next higher payoff, and one to the previous action if they are tied.
/// Returns the arcs' targets, indexed by [node, 2 x player + is_tie], with kNone for a missing arc.
std::vector<Node> list_arc_targets(const Game& game) {
  const std::size_t max_degree = 2 * game.players();
  std::vector<Node> targets(game.profiles() * max_degree, kNone);
  for (int i = 0; i < game.players(); ++i) {
    const math::Axis axis = make_axis(game, i);
    const std::span<const double> payoffs = game.payoffs(i);
    std::vector<std::pair<double, Node>> line(axis.action_count);
    for_each_line(axis, [&](Index first) {
      for (int a = 0; a < axis.action_count; ++a)
        line[a] = {payoffs[first + a * axis.stride], first + a * axis.stride};
      std::ranges::sort(line, {}, &std::pair<double, Node>::first);
      for (const auto& [lower, higher] : std::views::pairwise(line)) {
        targets[lower.second * max_degree + 2 * i] = higher.second;
        if (lower.first == higher.first)
          targets[higher.second * max_degree + 2 * i + 1] = lower.second;
      }
    });
  }
  return targets;
}

/// Tarjan's strongly connected components algorithm. It uses an explicit call stack, because a path
/// may contain millions of profiles.
class SinkSearch {
 public:
  explicit SinkSearch(const Game& game)
      : max_degree_(2 * game.players()),
        targets_(list_arc_targets(game)),
        stack_index_(game.profiles(), kNone) {}

  std::vector<std::vector<std::size_t>> find_sinks() && {
    for (Node root = 0; root < stack_index_.size(); ++root) {
      if (stack_index_[root] == kNone) push_node(root);
      while (!call_stack_.empty()) visit_arcs();
    }
    return std::move(sinks_);
  }

 private:
  static constexpr Node kCompleted = kNone - 1;

  struct Frame {
    Node node;
    /// The lowest index in `node_stack_` that is known to be reachable from the node.
    Node low_link;
    int next_arc = 0;
    /// Whether an arc from the node or one of its descendants leaves its component.
    bool has_outgoing_edge = false;
  };

  void push_node(Node node) {
    stack_index_[node] = node_stack_.size();
    node_stack_.push_back(node);
    call_stack_.push_back({node, stack_index_[node]});
  }

  void visit_arcs() {
    Frame& frame = call_stack_.back();
    while (frame.next_arc < max_degree_) {
      const Node target = targets_[std::size_t{frame.node} * max_degree_ + frame.next_arc++];
      if (target == kNone) continue;
      if (stack_index_[target] == kNone) return push_node(target);
      frame.has_outgoing_edge |= stack_index_[target] == kCompleted;
      frame.low_link = std::min(frame.low_link, stack_index_[target]);
    }
    pop_node();
  }

  void pop_node() {
    const Frame frame = call_stack_.back();
    call_stack_.pop_back();
    const bool is_component_root = frame.low_link == stack_index_[frame.node];
    if (is_component_root) pop_component(frame);
    if (call_stack_.empty()) return;
    call_stack_.back().has_outgoing_edge |= is_component_root || frame.has_outgoing_edge;
    call_stack_.back().low_link = std::min(call_stack_.back().low_link, frame.low_link);
  }

  void pop_component(const Frame& root) {
    const std::span<const Node> members = std::span(node_stack_).subspan(root.low_link);
    if (!root.has_outgoing_edge) sinks_.emplace_back(members.begin(), members.end());
    for (const Node member : members) stack_index_[member] = kCompleted;
    node_stack_.resize(root.low_link);
  }

  int max_degree_;
  std::vector<Node> targets_;
  /// Each node's index in `node_stack_`: kNone if unvisited, kCompleted once its component is
  /// popped.
  std::vector<Node> stack_index_;
  std::vector<Node> node_stack_;
  std::vector<Frame> call_stack_;
  std::vector<std::vector<std::size_t>> sinks_;
};

}  // namespace

std::vector<std::vector<std::size_t>> find_sink_components(const Game& game) {
  std::vector<std::vector<std::size_t>> sinks = SinkSearch(game).find_sinks();
  for (std::vector<std::size_t>& sink : sinks) std::ranges::sort(sink);
  std::ranges::sort(sinks);
  return sinks;
}

}  // namespace ludyn
