// The control flow of a PTX kernel: its basic blocks, and its loops.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace ludyn::test {

class PtxFlow {
 public:
  using Blocks = std::set<int>;

  struct Loop {
    int header;
    Blocks blocks;  ///< including nested loops
  };

  /// Parses the first kernel in `ptx`.
  explicit PtxFlow(const std::string& ptx) {
    const std::size_t open = ptx.find("\n{", ptx.find(".entry"));
    read_blocks(ptx.substr(open, ptx.find("\n}\n", open) - open));
    Blocks seen;
    Blocks path;
    find_loops(0, seen, path);
  }

  Blocks list_blocks() const {
    return find_reachable({0}, successors_, [](int) { return true; });
  }
  const std::vector<std::string>& opcodes(int block) const { return opcodes_[block]; }

  std::vector<Loop> list_loops() const {
    std::vector<Loop> found;
    for (const auto& [header, latches] : latches_) {
      const auto is_inside = [&](int block) { return block != header; };
      found.push_back({header, find_reachable(latches, predecessors_, is_inside)});
      found.back().blocks.insert(header);
    }
    return found;
  }

  /// The blocks on those cycles of `loop` that pass only through allowed blocks.
  Blocks find_cycle_blocks(const Loop& loop, const std::function<bool(int)>& is_allowed) const {
    const Blocks reachable = find_reachable({loop.header}, successors_, [&](int block) {
      return loop.blocks.contains(block) && is_allowed(block);
    });
    return find_reachable(latches_.at(loop.header), predecessors_,
                          [&](int block) { return reachable.contains(block); });
  }

 private:
  using Edges = std::map<int, Blocks>;

  /// The blocks reachable from `from` along `edges` through allowed blocks.
  static Blocks find_reachable(const Blocks& from, const Edges& edges,
                               const std::function<bool(int)>& is_allowed_block) {
    Blocks found;
    std::vector<int> pending(from.begin(), from.end());
    while (!pending.empty()) {
      const int block = pending.back();
      pending.pop_back();
      if (!is_allowed_block(block) || !found.insert(block).second || !edges.contains(block))
        continue;
      pending.insert(pending.end(), edges.at(block).begin(), edges.at(block).end());
    }
    return found;
  }

  // A line is a label, a directive, a comment, a brace, or "[@predicate] opcode operands;".
  void read_blocks(const std::string& body) {
    std::map<std::string, int> labels;
    std::vector<std::pair<int, std::string>> jumps;
    const auto current = [&] { return static_cast<int>(opcodes_.size()) - 1; };
    const auto begin_block = [&](bool falls_through) {
      if (falls_through) link(current(), current() + 1);
      opcodes_.emplace_back();
    };
    begin_block(false);
    std::istringstream lines(body);
    for (std::string line; std::getline(lines, line);) {
      std::ranges::replace(line, ';', ' ');
      std::istringstream words(line);
      std::string word;
      words >> word;
      const bool is_conditional = word.starts_with('@');
      if (is_conditional) words >> word;
      if (word.ends_with(':')) {
        begin_block(true);
        labels[word.substr(0, word.size() - 1)] = current();
      } else if (word.starts_with("bra")) {
        words >> word;
        jumps.emplace_back(current(), word);
        begin_block(is_conditional);
      } else if (word == "ret" || word == "exit") {
        begin_block(is_conditional);
      } else if (!word.empty() && word.front() >= 'a' && word.front() <= 'z') {
        opcodes_.back().push_back(word);
      }
    }
    for (const auto& [block, label] : jumps) link(block, labels.at(label));
  }

  void link(int from, int to) {
    successors_[from].insert(to);
    predecessors_[to].insert(from);
  }

  // Depth-first search: an edge to a block on the current path is a loop's back edge.
  void find_loops(int block, Blocks& seen, Blocks& path) {
    seen.insert(block);
    path.insert(block);
    for (const int next : successors_[block]) {
      if (path.contains(next)) latches_[next].insert(block);
      if (!seen.contains(next)) find_loops(next, seen, path);
    }
    path.erase(block);
  }

  std::vector<std::vector<std::string>> opcodes_;
  Edges successors_, predecessors_;
  Edges latches_;  // by header: the blocks that jump back to it
};

}  // namespace ludyn::test
