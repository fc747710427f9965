// List scheduling on a model of a core. Each cycle issues the earliest ready nodes, so a later copy
// starts only to fill a stall in an earlier one. Lookahead is bounded, because values that are
// computed too early would be spilled.

#include "cpu/jit/schedule.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <set>
#include <utility>

namespace ludyn::cpu::jit {
namespace {

enum Unit : int { kMultiplier, kAdder, kDivider, kStore, kUnitCount };

struct Timing {
  Unit unit;
  int latency;  ///< in half cycles, like all times in this file
};

/// The reciprocal throughput of each unit.
constexpr std::array<int, kUnitCount> kIssueTime{1, 1, 6, 2};

/// The maximum distance ahead of a copy's cursor, and the ready nodes examined per cycle.
constexpr int kMaxLookahead = 250;
constexpr int kMaxCandidates = 32;

Timing get_timing(Op op) {
  switch (op) {
    case Op::multiply:
      return {kMultiplier, 6};
    case Op::multiply_add:
      return {kMultiplier, 8};
    case Op::divide:
    case Op::sqrt:
      return {kDivider, 24};
    case Op::table_fraction:
    case Op::table_entry:
    case Op::select_less:
      return {kAdder, 12};
    case Op::output:
      return {kStore, 0};
    default:
      return {kAdder, 4};
  }
}

/// One copy of a node. Tasks compare in priority order.
struct Task {
  int copy;
  Value node;
  auto operator<=>(const Task&) const = default;
};

class Scheduler {
 public:
  Scheduler(const std::vector<Node>& trace, int copy_count)
      : trace_(trace),
        successors_(trace.size()),
        states_(copy_count, std::vector<State>(trace.size())),
        remaining_guards_(copy_count * std::ranges::count_if(trace, &Node::is_guard)) {
    std::map<std::pair<int, int>, Value> outputs;
    for (Value k = 0; k < std::ssize(trace); ++k) {
      if (trace[k].op == Op::output) outputs[{trace[k].array, trace[k].cell}] = k;
    }
    for (Value k = 0; k < std::ssize(trace); ++k) {
      for (const Value operand : trace[k].operands) {
        if (operand == kNoValue) continue;
        const Node& source = trace[operand];
        if (!source.is_in_memory()) add_dependency(operand, k);

        // A cell is overwritten only after its last reader.
        const auto writer = outputs.find({source.array, source.cell});
        if (source.op == Op::input && writer != outputs.end()) add_dependency(k, writer->second);
      }
    }
  }

  std::vector<Node> run() && {
    Value first = 0;
    for (Value k = 0; k < std::ssize(trace_); ++k) {
      if (trace_[k].op != Op::loop && trace_[k].op != Op::repeat) continue;
      schedule_range(std::exchange(first, k + 1), k);
      for (int copy = 0; copy < std::ssize(states_); ++copy) issue({copy, k});
    }
    schedule_range(first, static_cast<Value>(trace_.size()));
    return std::move(ordered_);
  }

 private:
  struct State {
    int pending_count = 0;  ///< unscheduled predecessors

    int ready_at = 0;
    Value scheduled = kNoValue;
  };

  State& state(Task task) { return states_[task.copy][task.node]; }

  void add_dependency(Value first, Value second) {
    successors_[first].push_back(second);
    for (auto& copy : states_) ++copy[second].pending_count;
  }

  /// Schedules the nodes in [first, end), which contain no loop boundary.
  void schedule_range(Value first, Value end) {
    end_ = end;
    cursors_.assign(states_.size(), first);
    int remaining = 0;
    for (int copy = 0; copy < std::ssize(states_); ++copy) {
      for (Value k = first; k < end; ++k) {
        if (trace_[k].is_in_memory()) continue;
        ++remaining;
        if (state({copy, k}).pending_count == 0) pending_.emplace(time_, Task{copy, k});
      }
      advance_cursor(copy);
    }
    std::array<std::set<Task>, kUnitCount> ready;
    std::array<int, kUnitCount> free_at{};
    for (; remaining > 0; ++time_) {
      for (; !pending_.empty() && pending_.top().first <= time_; pending_.pop()) {
        const Task task = pending_.top().second;
        ready[get_timing(trace_[task.node].op).unit].insert(task);
      }
      for (int unit = 0; unit < kUnitCount; ++unit) {
        if (free_at[unit] > time_ || (unit == kStore && remaining_guards_ > 0)) continue;
        auto task = ready[unit].begin();
        for (int examined = 1; task != ready[unit].end() && !may_issue(*task); ++examined)
          task = examined < kMaxCandidates ? std::next(task) : ready[unit].end();
        if (task == ready[unit].end()) continue;
        issue(ready[unit].extract(task).value());
        free_at[unit] = time_ + kIssueTime[unit];
        --remaining;
      }
    }
    end_ = 0;
  }

  /// Advances a copy's cursor to its first unscheduled arithmetic node.
  void advance_cursor(int copy) {
    Value& cursor = cursors_[copy];
    while (cursor < end_ && (trace_[cursor].is_in_memory() || trace_[cursor].op == Op::output ||
                             state({copy, cursor}).scheduled != kNoValue)) {
      ++cursor;
    }
  }

  bool may_issue(Task task) const {
    return task.node <= cursors_[task.copy] + kMaxLookahead || trace_[task.node].op == Op::output;
  }

  void issue(Task task) {
    const Node& node = trace_[task.node];
    append_node(task);
    advance_cursor(task.copy);
    if (node.is_guard()) --remaining_guards_;
    for (const Value successor : successors_[task.node]) {
      State& next = state({task.copy, successor});
      next.ready_at = std::max(next.ready_at, time_ + get_timing(node.op).latency);
      if (--next.pending_count == 0 && successor < end_)
        pending_.emplace(next.ready_at, Task{task.copy, successor});
    }
  }

  /// Appends a node after its in-memory operands. All copies share the constants.
  Value append_node(Task task) {
    Node node = trace_[task.node];
    node.vector = task.copy;
    for (Value& operand : node.operands) {
      if (operand == kNoValue) continue;
      const Task source{trace_[operand].op == Op::constant ? 0 : task.copy, operand};
      operand = state(source).scheduled != kNoValue ? state(source).scheduled : append_node(source);
    }
    ordered_.push_back(node);
    return state(task).scheduled = static_cast<Value>(ordered_.size() - 1);
  }

  using Pending = std::pair<int, Task>;  // ordered by ready time

  const std::vector<Node>& trace_;

  std::vector<std::vector<Value>> successors_;
  std::vector<std::vector<State>> states_;
  std::ptrdiff_t remaining_guards_;
  std::priority_queue<Pending, std::vector<Pending>, std::greater<>> pending_;
  std::vector<Value> cursors_;
  std::vector<Node> ordered_;
  Value end_ = 0;

  int time_ = 0;
};

}  // namespace

std::vector<Node> schedule(const std::vector<Node>& trace, int copy_count) {
  return Scheduler(trace, copy_count).run();
}

}  // namespace ludyn::cpu::jit
