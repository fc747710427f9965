// A written rule's state between steps: its program's slots, and the feedback of each call.
#pragma once

#include "ludyn/math/program/transfers.hpp"
#include "ludyn/math/rules/general_block_state.hpp"

namespace ludyn::math {

/// `memory` is the strategy's velocity.
template <class Model>
class ProgramState : public GeneralBlockState<Model> {
  using T = typename Model::Number;
  using Vector = typename Model::Vector;
  using Program = typename Model::Program;

  /// Each player's action and its uniform number, then the noise.
  LUDYN_FN static auto get_sample_length(const Model& game) {
    return times(Fixed<2>{}, plus(game.player_count(), get_slice_length(game)));
  }
  using Samples = decltype(typename Model::Scratch({}).allocate(
      times(Program(ProgramView{}).sample_count(),
            get_sample_length(*static_cast<const Model*>(nullptr)))));

 public:
  static constexpr int kAllPlayers = -1;

  Evaluator<Model, Program> evaluator;
  int first_direction = 0;  ///< of the tangents that the program carries

  LUDYN_FN ProgramState(const Model& game, typename Model::Scratch& arena)
      : GeneralBlockState<Model>(game, arena),
        evaluator(game, game.params().written.stepper, arena),
        samples_(arena.allocate(times(evaluator.program.sample_count(), get_sample_length(game)))) {
  }

  template <int Section>
  LUDYN_FN auto get_section() const {
    return evaluator.program.get_section(Fixed<Section>{});
  }

  /// Runs a section that accesses only this state. See BlockState::run_step.
  template <class Cursor>
  LUDYN_FN void run_section(const Cursor& section, int active_player = kAllPlayers) {
    this->model.run_step(SectionStep<Cursor>{section, active_player}, *this);
  }

  LUDYN_FN auto make_transfers(const typename Model::StateView& state, const StepBlock& block) {
    return Transfers<Model, Program>(evaluator, state, get_start_time(block), first_direction);
  }
  template <class Cursor>
  LUDYN_OUT_OF_LINE void run_transfers(const Cursor& section, Transfers<Model, Program> transfers) {
    evaluator.run_section(section, transfers, this->scratch);
  }

  /// The steps or time before `block`, including prior runs.
  LUDYN_FN double get_start_time(const StepBlock& block) const {
    const KernelParams& params = this->model.params();
    return params.prior_elapsed_time +
           static_cast<double>(block.first_step) * params.macro_step_duration;
  }

  /// Makes the strategies and their velocity visible to the observer.
  LUDYN_FN void publish_strategies(Slot strategy_slot = kStrategySlot) {
    evaluator.open_masked_slot(strategy_slot, this->x);
    evaluator.open_masked_slot(kVelocitySlot, this->memory);
  }

  /// Calls body(), during which `sample` is that of call number `call`.
  template <class Body>
  LUDYN_FN void with_sample(int call, const Body& body) {
    const auto player_count = this->model.player_count();
    const auto noise_length = times(Fixed<2>{}, get_slice_length(this->model));
    const auto stored = samples_ + call * get_sample_length(this->model);
    FeedbackSample<Model>& view = this->sample;
    open_view(player_count, stored, view.action);
    open_view(player_count, stored + player_count, view.action_uniforms);
    open_view(noise_length, stored + 2 * player_count, view.noise);
    body();
    close_view(player_count, view.action, stored);
    close_view(player_count, view.action_uniforms, stored + player_count);
    close_view(noise_length, view.noise, stored + 2 * player_count);
  }

 private:
  /// The context of a section's evaluation.
  struct StepContext {
    ProgramState& current;
    int active_player;

    /// Executes kChooseScores.
    template <class Cursor, class Player>
    LUDYN_FN void execute(const Cursor& cursor, Player i) const {
      Vector increment{};
      Vector strategies{};
      current.evaluator.open_slot(cursor.decode().a, increment);
      current.evaluator.open_slot(cursor.decode().result, strategies);
      current.model.compute_strategies(i, current.base, increment, strategies, current.level[i],
                                       current.scratch);
      current.evaluator.close_slot(cursor.decode().result, strategies);
    }

    template <class Decoded>
    LUDYN_FN void compute_payoffs(const Decoded& call) const {
      Vector strategies{};
      Vector signal{};
      current.evaluator.open_masked_slot(call.a, strategies);
      current.evaluator.open_slot(call.result, signal);
      const auto observe = [&] { current.observe_call(call, active_player, strategies, signal); };
      current.model.has_flag(kRandomFeedback) ? current.with_sample(call.index, observe)
                                              : observe();
      current.evaluator.close_slot(call.result, signal);
    }
  };

  template <class Cursor>
  struct SectionStep {
    Cursor section;
    int active_player;

    /// Distinguishes the traces of one step type.
    LUDYN_FN int get_variant() const { return 1 + active_player + section.index; }

    template <class State>
    LUDYN_FN void operator()(State& current) const {
      current.evaluate_section(section, active_player);
    }
  };

  template <class Decoded>
  LUDYN_OUT_OF_LINE void observe_call(const Decoded& call, int active_player,
                                      const Vector& strategies, Vector& signal) {
    const Model& game = this->model;
    const auto gets_signal = [&](int i) {
      return active_player == kAllPlayers || active_player == i;
    };
    const T exploration = evaluator.get_entry(kExplorationSlot, Fixed<0>{});
    if (active_player != kAllPlayers) fill(game.total_action_count(), signal, T(0));
    call.first != 0 ? this->template observe_payoffs<true, true>(strategies, exploration,
                                                                 this->sample, gets_signal, signal)
                    : this->template observe_payoffs<false, true>(
                          strategies, exploration, this->sample, gets_signal, signal);
    for_each(game.player_count(), [&](auto i) {
      if (call.b.is_present()) evaluator.get_entry(call.b, i) = signal[game.pivot_index(i)];
      signal[game.pivot_index(i)] = T(0);
    });
  }

  Samples samples_;

 public:
  /// The body of `run_section`.
  template <class Cursor>
  LUDYN_FN void evaluate_section(const Cursor& section, int active_player) {
    // As constants of the trace, these remove the other players' arithmetic.
    if (active_player != kAllPlayers) {
      for_each(this->model.player_count(), [&](auto i) {
        evaluator.get_entry(kIsActiveSlot, i) = T(active_player == i ? 1 : 0);
      });
    }
    StepContext context{*this, active_player};
    evaluator.run_section(section, context, this->scratch);
    evaluator.discard_temporaries();
  }
};

/// What the discrete and the continuous driver of programs share.
struct BasicWrittenRule : BasicRule {
  template <class Model>
  using WorkingState = ProgramState<Model>;
  static constexpr bool kIsWritten = true;

  LUDYN_FN static constexpr bool supports_observer(int observer) {
    return observer != kNullObserver;
  }

 protected:
  template <class Model>
  LUDYN_FN static void load_program(ProgramState<Model>& current,
                                    const typename Model::StateView& state,
                                    const StepBlock& block) {
    current.load_block(state);
    const double time =
        current.get_start_time(block) + (current.model.params().is_continuous ? 0 : 1);
    current.evaluator.set_scalar(kTimeSlot, typename Model::Number(time));
    const auto transfers = current.make_transfers(state, block);
    current.run_transfers(current.template get_section<kLoadConstantsSection>(), transfers);
    current.run_transfers(current.template get_section<kLoadSection>(), transfers);
  }

  /// With tangents, only the last pass over a block changes the state itself.
  template <class Model, class Observer>
  LUDYN_FN static void store_program(ProgramState<Model>& current,
                                     const typename Model::StateView& state, const StepBlock& block,
                                     Observer& observer) {
    const KernelParams& params = current.model.params();
    const auto transfers = current.make_transfers(state, block);
    current.run_transfers(current.template get_section<kStoreTangentsSection>(), transfers);
    if (current.first_direction + params.written.pass_directions < params.tangents.direction_count)
      return;
    current.run_transfers(current.template get_section<kStoreSection>(), transfers);
    if (current.evaluator.program.sizes().has_score_state)
      current.evaluator.open_slot(kScoreIncrementSlot, current.score_increment);
    current.commit_block(state, current.expected_sum, observer);
  }
};

}  // namespace ludyn::math
