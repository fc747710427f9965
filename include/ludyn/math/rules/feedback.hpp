// Feedback models: the full payoff vector; the vector at the opponents' sampled actions; or the
// importance-weighted payoff of the player's own sampled action. Each may have Gaussian noise.
#pragma once

#include "ludyn/math/game/cases.hpp"
#include "ludyn/math/rules/block_state.hpp"

namespace ludyn::math {

/// Converts player i's entries between game order and pivot-last order. Random numbers are drawn in
/// game order, so that they do not depend on the pivot.
template <class Model, class Player, class Vector>
LUDYN_FN void exchange_pivot(const Model& model, Player i, Vector& vector) {
  using T = typename Model::Number;
  const int pivot = model.params().player[i].pivot;
  T at_pivot(0);
  model.for_each_action(i, [&](int k) {
    if (model.get_action(i, k) == pivot) at_pivot = vector[k];
  });
  at_pivot = Model::ThreadGroup::sum(at_pivot);
  const T at_last = Model::ThreadGroup::sum(vector[model.pivot_index(i)]);
  model.for_each_row(
      i, [&](int k) { vector[k] = model.get_action(i, k) == pivot ? at_last : vector[k]; });
  if (model.is_action(i, model.pivot_index(i))) vector[model.pivot_index(i)] = at_pivot;
}

/// The threads of a group draw the normal numbers of all actions in consecutive slices.
template <class Model>
LUDYN_FN auto get_slice_length(const Model& model) {
  if constexpr (Model::ThreadGroup::kSize > 1) {
    return Fixed<Model::kSliceLength>{};
  } else {
    return model.total_action_count();
  }
}

/// The Box-Muller transform of two uniform numbers into two standard normal numbers.
template <class T>
LUDYN_FN UniformPair<T> transform_to_normal(const T& u, const T& v) {
  // A short series evaluates a quarter of the angle, within pi / 4, which is then doubled twice.
  const T x = (v - T(0.5)) * T(kPi / 2);
  T sine = x * (sizeof(RealOf<T>) == 4
                    ? horner(x * x, 1 / 362880.0, -1 / 5040.0, 1 / 120.0, -1 / 6.0, 1.0)
                    : horner(x * x, -1 / 1307674368000.0, 1 / 6227020800.0, -1 / 39916800.0,
                             1 / 362880.0, -1 / 5040.0, 1 / 120.0, -1 / 6.0, 1.0));
  T cosine = sqrt(T(1) - sine * sine);
  for_each(Fixed<2>{}, [&](int) {
    const T doubled = T(2) * sine * cosine;
    cosine = fma(T(-2) * sine, sine, T(1));
    sine = doubled;
  });
  const T radius = sqrt(log2(u) * T(-2 / kLog2E));
  return {radius * cosine, radius * sine};
}

/// The uniform random numbers of one observation by all players, and the sampled actions.
template <class Model>
struct FeedbackSample {
  using T = typename Model::Number;
  using Pairs = decltype(typename Model::Scratch({}).allocate(
      times(Fixed<2>{}, get_slice_length(*static_cast<const Model*>(nullptr)))));

  typename Model::PerPlayer action_uniforms, action;
  Pairs noise;

  LUDYN_FN FeedbackSample(const Model& model, typename Model::Scratch& arena)
      : action_uniforms(arena.allocate(model.player_count())),
        action(arena.allocate(model.player_count())),
        noise(arena.allocate(times(Fixed<2>{}, get_slice_length(model)))) {}

  /// Calls body(k) for each normal number: one per action, or one per player with bandit feedback.
  template <class Body>
  LUDYN_FN static void for_each_normal(const Model& model, const Body& body) {
    model.has_flag(kBandit) ? for_each(model.player_count(), body)
                            : for_each(get_slice_length(model), body);
  }
};

/// Draws FeedbackSamples from a trajectory's random streams.
template <class Model>
class FeedbackSampler {
  using T = typename Model::Number;
  using Real = RealOf<T>;

 public:
  LUDYN_OUT_OF_LINE FeedbackSampler(const Model& model, const typename Model::StateView& state,
                                    Purpose noise_purpose = Purpose::noise)
      : model_(model) {
    const auto trajectory_id = state.recompute_address() + model.params().state.trajectory_id;
    if (model.has_flag(kSampled))
      action_stream_ = make_trajectory_stream<T>(model.params(), trajectory_id, Purpose::actions);
    if (model.has_flag(kNoisy))
      noise_stream_ = make_trajectory_stream<T>(model.params(), trajectory_id, noise_purpose);
  }

  /// Turn t uses `observation` 2t for the extrapolation and 2t + 1 for the update.
  LUDYN_OUT_OF_LINE void draw_sample(Bits64 observation, FeedbackSample<Model>& sample) const {
    typename RandomStream<T>::Words block;
    // `first` is a multiple of 4.
    const auto word = [&](const RandomStream<T>& stream, int first, int k) -> const auto& {
      if (k % 4 == 0) block = stream.generate_block(get_sample_position(observation, first + k));
      return block.word[k % 4];
    };
    if (model_.has_flag(kSampled)) {
      for_each(model_.player_count(), [&](int i) {
        const auto& bits = word(action_stream_, 0, i);
        sample.action_uniforms[i] =
            generate_lanes<T>([&](int lane) { return to_action_uniform<Real>(bits[lane]); });
      });
    }
    if (!model_.has_flag(kNoisy)) return;
    const int first =
        model_.has_flag(kBandit) ? 0 : Model::ThreadGroup::thread_rank() * get_slice_length(model_);
    FeedbackSample<Model>::for_each_normal(model_, [&](int k) {
      if (k % 2 != 0) return;
      for_each(Fixed<2>{}, [&](int half) {
        const auto& bits = word(noise_stream_, first, k + half);
        sample.noise[k + half] =
            generate_lanes<T>([&](int lane) { return to_noise_uniform<Real>(bits[lane]); });
      });
    });
  }

 private:
  const Model& model_;
  RandomStream<T> action_stream_, noise_stream_;
};

/// Samples each player's action from `mixed`, and writes its one-hot encoding to `pure`.
template <class Model, class Vector>
LUDYN_FN void draw_actions(const Model& model, const Vector& mixed, FeedbackSample<Model>& sample,
                           Vector& pure) {
  using T = typename Model::Number;
  for_each(model.player_count(), [&](auto i) {
    model.for_each_action(i, [&](int k) { pure[k] = mixed[k]; });
    exchange_pivot(model, i, pure);
    T sum(0);
    model.for_each_action(i, [&](int k) { pure[k] = sum = sum + pure[k]; });
    T preceding_sum(0);
    if constexpr (Model::ThreadGroup::kSize > 1) {
      preceding_sum = Model::ThreadGroup::scan(sum);
      model.for_each_action(i, [&](int k) { pure[k] = preceding_sum + pure[k]; });
    }
    // Strictly below the sum, so that an action of probability 0 is never drawn.
    const T target = min(sample.action_uniforms[i], T(1 - kEpsilon<T>)) * sum;
    T previous = Model::ThreadGroup::kSize > 1 ? indicator<T>(target < preceding_sum) : T(0);
    T action(0);
    model.for_each_action(i, [&](int k) {
      const T exceeds = indicator<T>(target < pure[k]);
      pure[k] = exceeds - previous;
      if (model.is_action(i, k)) action = action + (T(1) - exceeds);
      previous = exceeds;
    });
    sample.action[i] = Model::ThreadGroup::sum(action);
    exchange_pivot(model, i, pure);
  });
}

/// This thread's terms of <x_i, v_i>.
template <class Model, class Player, class Vector>
LUDYN_FN auto compute_expected_payoff(const Model& model, Player i, const Vector& x,
                                      const Vector& v) {
  typename Model::Number sum(0);
  model.for_each_row(i, [&](int k) { sum = fma(x[k], v[k], sum); });
  return sum;
}

/// Replaces player i's payoffs at the sampled actions by their importance-weighted estimate,
/// relative to the pivot's, which it returns.
template <class WorkingState, class Player, class Vector, class T>
LUDYN_FN T apply_importance_weight(const WorkingState& current, Player i, const Vector& mixed,
                                   const Vector& pure, const T& noise, Vector& signal) {
  const auto& model = current.model;
  using ThreadGroup = typename WorkingState::Model::ThreadGroup;
  const T payoff = ThreadGroup::sum(compute_expected_payoff(model, i, pure, signal)) +
                   model.compute_baseline(i, pure, current.scratch) + noise;
  const int pivot_index = model.pivot_index(i);
  const T probability = ThreadGroup::sum(
      fma(pure[pivot_index], mixed[pivot_index], compute_expected_payoff(model, i, pure, mixed)));
  const T estimate = payoff * reciprocal(probability);
  const T at_pivot = ThreadGroup::sum(pure[pivot_index]);
  model.for_each_row(i, [&](int k) {
    if (model.is_action(i, k)) signal[k] = estimate * (pure[k] - at_pivot);
  });
  return estimate * at_pivot;
}

/// Adds `deviation` times player i's normal numbers to its payoffs, relative to the pivot's.
/// Returns the pivot's normal number.
template <class Model, class Player, class T, class Normals, class Vector>
LUDYN_FN T add_noise(const Model& model, Player i, const T& deviation, Normals& normals,
                     Vector& signal) {
  if constexpr (Model::ThreadGroup::kSize > 1) {
    const auto normal = model.gather_slices(i, normals);
    const T at_pivot = normal(model.count_all_actions(i) - 1);
    model.for_each_row(i, [&](int k) {
      if (model.is_action(i, k))
        signal[k] = fma(deviation, normal(model.get_action(i, k)) - at_pivot, signal[k]);
    });
    return at_pivot;
  } else {
    exchange_pivot(model, i, normals);
    model.for_each_row(i, [&](int k) {
      signal[k] = fma(deviation, normals[k] - normals[model.pivot_index(i)], signal[k]);
    });
    return normals[model.pivot_index(i)];
  }
}

/// Converts the sample's uniform noise to standard normal numbers, in game order.
template <class Model, class Vector>
LUDYN_FN void set_normals(const Model& model, const FeedbackSample<Model>& sample,
                          Vector& normals) {
  typename Model::Number second_normal(0);
  FeedbackSample<Model>::for_each_normal(model, [&](int k) {
    if (k % 2 != 0) {
      normals[k] = second_normal;
      return;
    }
    const auto pair = transform_to_normal(sample.noise[k], sample.noise[k + 1]);
    normals[k] = pair.first;
    second_normal = pair.second;
  });
}

}  // namespace ludyn::math
