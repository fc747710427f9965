// Drives the program of a written discrete rule.
#pragma once

#include "ludyn/math/rules/general.hpp"
#include "ludyn/math/rules/program_state.hpp"

namespace ludyn::math {

struct WrittenRule : BasicWrittenRule {
  template <class Model>
  LUDYN_FN static void load(ProgramState<Model>& current, const typename Model::StateView& state,
                            const StepBlock& block) {
    load_program(current, state, block);
    current.publish_strategies();
  }

  template <class Model, class Observer>
  LUDYN_FN static void run(ProgramState<Model>& current, const typename Model::StateView& state,
                           const StepBlock& block, Observer& observer) {
    using T = typename Model::Number;
    using Real = RealOf<T>;
    const Model& model = current.model;
    GeneralRule::load_accumulators<Observer::kNeedsAverages>(current, state);
    const RandomSources<Model> random_sources(model, state);
    const StepSchedule<Real> schedule(model.params());
    const auto prior_steps =
        pin_in_register(static_cast<Index>(model.params().prior_elapsed_time) + block.first_step);
    const auto first = pin_in_register(static_cast<Real>(prior_steps));
    const int step_count = count_discrete_steps(block);
    const int turn_count = model.has_flag(kAlternating) ? int{model.player_count()} : 1;
    for (int step = 1; step <= step_count; ++step) {
      const Real t = first + Real(step);
      if (current.evaluator.program.sizes().reads_time)
        current.evaluator.set_scalar(kTimeSlot, T(t));
      if (model.has_flag(kSampled))
        current.evaluator.set_scalar(kExplorationSlot, T(schedule.evaluate(t).exploration));
      if (model.has_flag(kRuleNoise)) {
        auto transfers = current.make_transfers(state, block);
        transfers.select_noise(random_sources.noise, prior_steps + step);
        current.run_transfers(current.template get_section<kDrawSection>(), transfers);
      }
      const auto run_turn = [&](int turn, int active_player) {
        if (model.has_flag(kRandomFeedback))
          draw_samples(current, random_sources.sampler,
                       (prior_steps + step - 1) * turn_count + turn);
        current.run_section(current.template get_section<kStepSection>(), active_player);
      };
      if (model.has_flag(kAlternating)) {
        for_each(model.player_count(), [&](int i) { run_turn(i, i); });
      } else {
        run_turn(0, current.kAllPlayers);
      }
      if constexpr (Observer::kNeedsPath) current.publish_strategies();
      observer.on_discrete_step(step);
    }
    GeneralRule::store_accumulators<Observer::kNeedsAverages>(current, state);
    if (model.has_flag(kSampled)) store_actions(current, state);
    store_program(current, state, block, observer);
  }

 private:
  template <class Model>
  struct RandomSources {
    FeedbackSampler<Model> sampler;
    RandomStream<typename Model::Number> noise;

    LUDYN_OUT_OF_LINE RandomSources(const Model& model, const typename Model::StateView& state)
        : sampler(model, state) {
      if (!model.has_flag(kRuleNoise)) return;
      noise = make_trajectory_stream<typename Model::Number>(
          model.params(), state.recompute_address() + model.params().state.trajectory_id,
          Purpose::rule_noise);
    }
  };

  /// A turn's last call has the same observation as a built-in rule's update.
  template <class Model>
  LUDYN_OUT_OF_LINE static void draw_samples(ProgramState<Model>& current,
                                             const FeedbackSampler<Model>& sampler, Index turn) {
    const auto call_count = current.evaluator.program.sample_count();
    const Index first = count_turn_observations(call_count) * (turn + 1) - call_count;
    for_each(call_count, [&](int call) {
      current.with_sample(call, [&] {
        sampler.draw_sample(first + call, current.sample);
        fill(current.model.player_count(), current.sample.action, typename Model::Number(0));
      });
    });
  }

  /// Stores the calls' sampled actions, from the last call backward.
  template <class Model>
  LUDYN_OUT_OF_LINE static void store_actions(ProgramState<Model>& current,
                                              const typename Model::StateView& state) {
    const auto call_count = current.evaluator.program.sample_count();
    const auto player_count = current.model.player_count();
    const auto actions = state.recompute_address() + current.model.params().state.last_actions;
    for_each(call_count, [&](int call) {
      current.with_sample(call, [&] {
        for_each(player_count, [&](int i) {
          actions[(call_count - 1 - call) * player_count + i] = widen(current.sample.action[i]);
        });
      });
    });
  }
};

}  // namespace ludyn::math
