// The payoff field of a few trajectories, vectorized over actions, for the instruction set
// LUDYN_ISA. Each row has the same multiply-adds in the same order as in a pack of trajectories, so
// the results are bit-identical.
#pragma once

#include "cpu/kernels.hpp"
#include "cpu/pack.hpp"
#include "ludyn/math/game/field.hpp"

namespace ludyn::cpu::LUDYN_ISA {

/// The table interface of math::compute_payoff_field, with one panel of RowPanels as a row.
template <class Real>
struct PanelTable {
  using Panel = Pack<Real, 1>;

  math::DynamicShape layout;
  const Panel* panels;
  math::Index column_count;

  const math::DynamicShape& shape() const { return layout; }
  int row_count(int i) const {
    return (layout.action_count(i) - 1 + Panel::kLanes - 1) / Panel::kLanes;
  }
  const Panel& payoff(int, int row, math::Index column) const {
    return panels[row * column_count + column];
  }
};

/// Writes player i's payoffs in the first `tile.active_lanes` lanes. `x` and `payoffs` have
/// `lane_count` values per action.
template <class Real>
[[gnu::noinline, gnu::flatten]] void multiply_row_panels(const math::KernelParams& params,
                                                         const Tile& tile, int i, int lane_count,
                                                         const Real* x, Real* payoffs,
                                                         void* memory) {
  using Panel = Pack<Real, 1>;
  const math::PlayerParams& player = params.player[i];
  const PanelTable<Real> table{math::DynamicShape(params),
                               static_cast<const Panel*>(tile.row_panels[i]),
                               math::Index{player.inner_size} * player.outer_size};
  math::Arena<Panel, Panel*> scratch(static_cast<Panel*>(memory));
  Panel* const broadcast_x = scratch.allocate(params.total_action_count);
  // The field does not read the player's own strategy, so its entries receive the payoffs.
  Panel* rows = broadcast_x + player.action_offset;
  for (int lane = 0; lane < tile.active_lanes; ++lane) {
    const auto broadcast = [&](int first, int end) {
      for (int k = first; k < end; ++k) broadcast_x[k] = Panel(x[k * lane_count + lane]);
    };
    broadcast(0, player.action_offset);
    broadcast(player.action_offset + player.action_count, params.total_action_count);
    math::compute_payoff_field<Panel>(table, i, broadcast_x, math::StorePayoff<Panel, Panel*>{rows},
                                      scratch);
    for (int row = 0; row < player.action_count - 1; ++row)
      payoffs[(player.action_offset + row) * lane_count + lane] =
          reinterpret_cast<Real*>(rows)[row];
  }
}

}  // namespace ludyn::cpu::LUDYN_ISA
