// Finds the f64 instructions that an f32 kernel executes at each step. On a workstation GPU, each
// costs as much as 64 f32 instructions.
#pragma once

#include <string_view>

#include "cuda/ptx_flow.hpp"

namespace ludyn::test {

inline bool is_f64(std::string_view opcode) { return opcode.find(".f64") != opcode.npos; }

inline bool accesses_state(std::string_view opcode) {
  return is_f64(opcode) && (opcode.starts_with("ld.") || opcode.starts_with("st.")) &&
         !opcode.starts_with("ld.param");
}

/// Loads, stores, moves and selects need no f64 unit. A call is assumed to need one.
inline bool needs_f64_unit(std::string_view opcode) {
  const std::string_view name = opcode.substr(0, opcode.find('.'));
  return name == "call" ||
         (is_f64(opcode) && name != "ld" && name != "st" && name != "mov" && name != "selp");
}

/// Each step block ends by widening its f32 sums, so the block loop contains every widening. A step
/// loop is one that has f32 multiply-adds and excludes some widening.
///
/// If `stores_events`, loop paths that access the f64 state are exempt, but at least one path must
/// not access it.
inline std::vector<std::string> find_f64_instructions(const std::string& ptx, bool stores_events) {
  const PtxFlow flow(ptx);
  const auto find_opcodes = [&](const PtxFlow::Blocks& blocks, const auto& matches) {
    std::vector<std::string> found;
    for (const int block : blocks)
      std::ranges::copy_if(flow.opcodes(block), std::back_inserter(found), matches);
    return found;
  };
  const auto widens = [](std::string_view opcode) { return opcode.ends_with(".f64.f32"); };
  const auto multiplies = [](std::string_view opcode) {
    return opcode.starts_with("fma.") && opcode.ends_with(".f32");
  };
  const std::size_t widenings = find_opcodes(flow.list_blocks(), widens).size();
  std::vector<PtxFlow::Loop> stepping = flow.list_loops();
  std::erase_if(stepping, [&](const PtxFlow::Loop& loop) {
    return find_opcodes(loop.blocks, multiplies).empty() ||
           find_opcodes(loop.blocks, widens).size() == widenings;
  });
  if (stepping.empty()) return {"no step loop"};

  std::vector<std::string> instructions;
  for (const PtxFlow::Loop& loop : stepping) {
    const auto encloses = [&](const PtxFlow::Loop& other) {
      return other.header != loop.header && other.blocks.contains(loop.header);
    };
    if (std::ranges::any_of(stepping, encloses)) continue;
    const PtxFlow::Blocks common_path = flow.find_cycle_blocks(loop, [&](int block) {
      return !stores_events || std::ranges::none_of(flow.opcodes(block), accesses_state);
    });
    if (common_path.empty()) instructions.emplace_back("the state is accessed at every step");
    std::ranges::copy(find_opcodes(common_path, needs_f64_unit), std::back_inserter(instructions));
  }
  return instructions;
}

}  // namespace ludyn::test
