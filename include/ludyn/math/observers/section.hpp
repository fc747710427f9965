// A Poincare section: the points at which the height <normal, x> - level rises through 0.
#pragma once

#include "ludyn/math/core/root.hpp"
#include "ludyn/math/observers/dense_output.hpp"
#include "ludyn/math/observers/null_observer.hpp"

namespace ludyn::math {

/// A crossing counts only after the height has been below -kSectionMargin. Otherwise rounding would
/// cause spurious crossings for trajectories that start or stay in the plane.
inline constexpr double kSectionMargin = 1e-5;

template <class Model>
class SectionObserver : public NullObserver<Model> {
  using T = typename Model::Number;
  using Real = RealOf<T>;
  using Mask = MaskOf<T>;
  using Wide = typename Model::Wide;
  using GlobalVector = typename Model::GlobalVector;

 public:
  static constexpr bool kNeedsPath = true;
  static constexpr bool kCanFinish = true;

  LUDYN_OUT_OF_LINE SectionObserver(BlockState<Model>& current,
                                    const typename Model::StateView& state, const StepBlock& block)
      : current_(current),
        state_(state),
        first_step_(block.first_step),
        normal_(current.scratch.allocate_read_only(current.model.total_action_count())),
        previous_(current.scratch.allocate_global(current.model.total_action_count())),
        level_(pin_in_register(T(params().section.level))),
        is_below_(narrow<T>(state.recompute_address()[params().state.is_below]) > T(0)) {
    fill(current.model.total_action_count(), normal_, T(0));
    current.model.for_each_owned_action(
        [&](int k, int index) { normal_[k] = pin_in_register(T(params().section.normal[index])); });
    latest_ = compute_height(kStepEnd, current.x);
    is_below_ = is_below_ || latest_.value < T(-kSectionMargin);
    copy(current.model.total_action_count(), current.x, previous_);
  }

  /// For a discrete rule, crossings are interpolated linearly between steps.
  LUDYN_FN void on_discrete_step(int step_count) {
    const T from = latest_.value;
    latest_.value = dot_normal(current_.x) - level_;
    const Mask lanes = detect_crossing(latest_.value, T(0) < T(1));
    if (any(lanes)) {
      const T fraction = from * reciprocal(from - latest_.value);
      store_crossing(lanes, T(Real(step_count - 1)) + fraction, [&](int k) {
        return fma(fraction, current_.x[k] - previous_[k], previous_[k]);
      });
    }
    copy(current_.model.total_action_count(), current_.x, previous_);
  }

  /// Each step is split at the height's extremum into monotonic segments.
  LUDYN_OUT_OF_LINE void on_flow_step(const GlobalVector& before, const GlobalVector& middle,
                                      const T& time, const T& step_size, const Mask& accepted) {
    const auto per_step = [&](const ValueAndRate<T>& h) {
      return ValueAndRate<T>{h.value, step_size * h.rate};
    };
    const ValueAndRate<T> end_height = compute_height(kStepEnd, current_.x);
    const auto height = Quintic<T>::interpolate(
        per_step(latest_), per_step(compute_height(kStepMiddle, middle)), per_step(end_height));
    latest_ = {select(accepted, end_height.value, latest_.value),
               select(accepted, end_height.rate, latest_.rate)};

    T from(-1);
    LUDYN_NO_UNROLL
    for (int segment = 0; segment < 4; ++segment) {
      T to(Real(segment < 2 ? 0 : 1));
      if (segment % 2 == 0) {
        const ValueAndRate<T> first = height.evaluate(from);
        const ValueAndRate<T> last = height.evaluate(to);
        // An extremum matters only if it may lie on the other side of the plane or of the margin.
        const T max_change = abs(first.rate) + abs(last.rate) + T(kSectionMargin);
        const Mask is_near = min(abs(first.value), abs(last.value)) <= max_change;
        to = find_root([&](const T& s) { return height.evaluate(s).rate; }, from, first.rate, to,
                       last.rate, accepted && is_near && first.rate * last.rate < T(0));
      }
      const T end = height.evaluate(to).value;
      const Mask lanes = detect_crossing(end, accepted);
      if (any(lanes)) {
        const T s = find_root([&](const T& position) { return height.evaluate(position).value; },
                              from, height.evaluate(from).value, to, end, lanes);
        const DenseOutput<Model> dense_output(current_, before, middle, step_size);
        store_crossing(lanes, fma(T(0.5) * step_size, s + T(1), time),
                       [&](int k) { return max(dense_output.evaluate(k, s).value, T(0)); });
      }
      from = to;
    }
  }

  template <class Player>
  LUDYN_FN void on_block_end(Player i, const typename Model::Vector&, const Wide&) {
    if (i == 0)
      state_.recompute_address()[params().state.is_below] = widen(indicator<T>(is_below_));
  }

 private:
  LUDYN_FN const KernelParams& params() const { return current_.model.params(); }

  template <class Vector>
  LUDYN_FN T dot_normal(const Vector& vector) const {
    T sum(0);
    for_each(current_.model.total_action_count(),
             [&](int k) { sum = fma(normal_[k], vector[k], sum); });
    return Model::ThreadGroup::sum(sum);
  }

  /// Returns the height and, for the flow, its derivative per nominal step.
  template <class Strategies>
  LUDYN_FN ValueAndRate<T> compute_height(StepNode node, const Strategies& strategies) const {
    if (!params().is_continuous) return {dot_normal(strategies) - level_, T(0)};
    const ArenaScope scope(current_.scratch);
    auto x = current_.scratch.allocate(current_.model.total_action_count());
    auto velocity = current_.scratch.allocate(current_.model.total_action_count());
    copy(current_.model.total_action_count(), strategies, x);
    compute_velocity(current_, node, x, velocity);
    return {dot_normal(x) - level_, dot_normal(velocity)};
  }

  /// Returns the `lanes` that cross the plane in a monotonic change to `height`.
  LUDYN_FN Mask detect_crossing(const T& height, const Mask& lanes) {
    const Mask crosses = lanes && is_below_ && height >= T(0);
    is_below_ = (is_below_ && !crosses) || (lanes && height < T(-kSectionMargin));
    return crosses;
  }

  template <class Probability>
  LUDYN_OUT_OF_LINE void store_crossing(const Mask& lanes, const T& macro_steps,
                                        const Probability& probability) {
    constexpr int kLanes = Traits<T>::kLanes;
    const auto state = state_.recompute_address();
    const auto crossings = current_.model.get_global_field(state, &StateLayout::crossings);
    Wide count = state[params().state.crossings];
    Wide is_stored =
        widen(indicator<T>(lanes)) * indicator<Wide>(count < Wide(params().section.max_crossings));
    // Scatters, because each lane has its own crossing count.
    struct {
      int lane;
      Index column;
    } records[kLanes];
    int record_count = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto index = static_cast<Index>(Traits<Wide>::lane(count, lane));
      records[record_count] = {lane, 1 + index * (1 + params().total_action_count)};
      record_count += Traits<Wide>::lane(is_stored, lane) > 0 ? 1 : 0;
    }
    const auto store = [&](int offset, Wide value) {
      for (int k = 0; k < kLanes && k < record_count; ++k) {
        Traits<Wide>::lane(crossings[records[k].column + offset], records[k].lane) =
            Traits<Wide>::lane(value, records[k].lane);
      }
    };
    store(0, (Wide(static_cast<double>(first_step_)) + widen(macro_steps)) *
                 Wide(params().macro_step_duration));
    current_.model.for_each_owned_action([&](int k, int index) {
      const Wide x = widen(probability(k));
      store(1 + index, x);
      Wide& final_value = state[params().state.final_strategies + k];
      final_value = select(is_stored > Wide(0), x, final_value);
    });
    state[params().state.crossings] = count + is_stored;
    state[params().state.finished] =
        indicator<Wide>(count + is_stored >= Wide(params().section.max_crossings));
  }

  BlockState<Model>& current_;
  typename Model::StateView state_;
  Index first_step_;
  typename Model::ReadOnlyVector normal_;
  GlobalVector previous_;
  T level_;
  Mask is_below_;
  ValueAndRate<T> latest_{T(0), T(0)};
};

template <class T>
LUDYN_FN void initialize_section(const KernelParams& params, const Columns<T>& state) {
  const SectionStateLayout& layout = params.state;
  state[layout.is_below] = state[layout.crossings] = T(0);
  fill(params.section.max_crossings * (1 + params.total_action_count),
       state + (layout.crossings + 1), T(not_a_number()));
}

template <class T>
LUDYN_FN void measure_section(const KernelParams& params, const SectionOutputColumns& columns,
                              const Columns<T>& table, const Columns<T>& state) {
  table[columns.crossings] = state[params.state.crossings];
  for (int c = 0; c < params.section.max_crossings; ++c) {
    const Columns<T> crossing =
        state + (params.state.crossings + 1 + c * (1 + params.total_action_count));
    table[columns.crossing_times + c] = crossing[0];
    for_each_action_index(params, [&](const PlayerParams&, int game_index, int action_index) {
      table[columns.crossing_points + c * params.total_action_count + game_index] =
          crossing[1 + action_index];
    });
  }
}

}  // namespace ludyn::math
