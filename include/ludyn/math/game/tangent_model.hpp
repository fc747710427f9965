// A model over dual numbers. It reuses the primal model's payoff field. The choice map, which may
// iterate, is differentiated implicitly at its solution.
#pragma once

#include "ludyn/math/game/model.hpp"

namespace ludyn::math {

/// A proxy reference to a dual number whose components are in different columns.
template <class Wide>
struct DualReference {
  Wide& value;
  Columns<Wide> tangent;

  LUDYN_FN operator Dual<Wide>() const {
    return Dual<Wide>::from_components(value, [&](int d) { return tangent[d]; });
  }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): this is a proxy reference
  LUDYN_FN void operator=(const Dual<Wide>& x) const {
    value = x.value;
    for_each(Fixed<kDualDirections>{}, [&](int d) { tangent[d] = x.tangent[d]; });
  }
};

/// A view of a state and kDualDirections of its tangents as dual numbers.
template <class Wide>
struct DualColumns {
  Columns<Wide> values, tangents;
  int length;  ///< the column distance between consecutive tangents

  LUDYN_FN DualReference<Wide> operator[](Index k) const {
    return {values[k], {&tangents[k], tangents.stride * length}};
  }
  LUDYN_FN DualColumns operator+(Index k) const { return {values + k, tangents + k, length}; }
  LUDYN_FN DualColumns recompute_address() const {
    return {values.recompute_address(), tangents.recompute_address(), length};
  }
};

template <class PrimalModel, class Pointer>
class TangentModel : public PrimalModel {
 public:
  using Primal = typename PrimalModel::Number;
  using ThreadGroup = typename PrimalModel::ThreadGroup;
  using Number = Dual<Primal>;
  using Types = ModelTypes<Number, typename PrimalModel::Shape, Pointer>;
  using Wide = WideOf<Number>;
  using StateView = DualColumns<WideOf<Primal>>;
  using Scratch = typename Types::Scratch;
  using Vector = typename Types::Vector;
  using GlobalVector = typename Types::GlobalVector;
  using ReadOnlyVector = typename Types::ReadOnlyVector;
  using PerPlayer = typename Types::PerPlayer;

  /// The primal model allocates from `primal_scratch`.
  LUDYN_FN TangentModel(const PrimalModel& model, typename PrimalModel::Scratch primal_scratch)
      : PrimalModel(model), primal_scratch_(primal_scratch) {}

  LUDYN_FN auto get_f64_parameter(int i, Parameter parameter_id, const StateView& state) const {
    return PrimalModel::get_f64_parameter(i, parameter_id, state.values);
  }

  /// Tangents are relative to the pivot's.
  template <class Player, class Base>
  LUDYN_FN void set_base(Player i, const StateView& scores, Base& base) const {
    auto arena = primal_scratch_;
    auto values = arena.allocate(this->total_action_count());
    PrimalModel::set_base(i, scores.values, values);
    const Primal unit(get_score_unit(this->choice(i)));
    const Wide pivot = scores[this->pivot_index(i)];
    const Wide pivot_score = Wide::from_components(pivot.value, [&](int d) {
      return ThreadGroup::sum(this->is_action(i, this->pivot_index(i)) ? pivot.tangent[d]
                                                                       : WideOf<Primal>(0));
    });
    this->for_each_action(i, [&](int k) {
      const Wide score = scores[k];
      base[k] = Number::from_components(values[k], [&](int d) {
        return pin_in_register(unit * narrow<Primal>(score.tangent[d] - pivot_score.tangent[d]));
      });
    });
  }

  /// dx_a = g_a (dy_a - <g, dy> / sum g), with mobilities g.
  template <class Player, class Base>
  LUDYN_FN void compute_strategies(Player i, const Base& base, const Vector& score_increment,
                                   Vector& x, Number& level, Scratch) const {
    auto arena = primal_scratch_;
    auto primal_base = arena.allocate(this->total_action_count());
    auto values = arena.allocate(this->total_action_count());
    this->for_each_action(i, [&](int k) { primal_base[k] = base[k].value; });
    this->for_each_row(i, [&](int k) { values[k] = score_increment[k].value; });
    PrimalModel::compute_strategies(i, primal_base, values, values, level.value, arena);

    const bool entropic = this->choice(i) == kEntropy;
    const Primal rate = this->get_parameter(i, kRate);
    auto& g = primal_base;
    Primal sum(0);
    this->for_each_action(i, [&](int k) {
      g[k] = compute_mobility(this->choice(i), this->get_parameter(i, kQMinusOne), values[k]);
      sum = sum + g[k];
    });
    if (!entropic) sum = ThreadGroup::sum(sum);
    const int pivot_index = this->pivot_index(i);
    this->for_each_row(i, [&](int k) {
      x[k] = Number::from_components(values[k], [&](int d) {
        return fma(rate, score_increment[k].tangent[d], base[k].tangent[d]);
      });
    });
    x[pivot_index] = Number(values[pivot_index]);
    const Primal unit(entropic ? 1 / kLog2E : 1);
    for_each(Fixed<kDualDirections>{}, [&](int d) {
      Primal mean(0);
      this->for_each_row(i, [&](int k) { mean = fma(g[k], x[k].tangent[d], mean); });
      mean = ThreadGroup::sum(mean);
      if (!entropic) mean = mean * reciprocal(sum);
      this->for_each_action(
          i, [&](int k) { x[k].tangent[d] = unit * g[k] * (x[k].tangent[d] - mean); });
    });
  }

 private:
  typename PrimalModel::Scratch primal_scratch_;
};

}  // namespace ludyn::math
