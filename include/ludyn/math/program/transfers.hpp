// The instructions that move values between a program's slots and the f64 state.
#pragma once

#include "ludyn/math/program/evaluator.hpp"
#include "ludyn/math/rules/feedback.hpp"

namespace ludyn::math {

/// The context of a program's load, store and draw sections. A scalar is stored in all of its
/// player's entries, so the state consists of vectors only.
template <class Model, class Program>
class Transfers {
  using T = typename Model::Number;
  using Wide = typename Model::Wide;

 public:
  /// `start_time` includes prior runs, and `first_direction` selects the tangents.
  LUDYN_FN Transfers(Evaluator<Model, Program>& evaluator, const Columns<Wide>& state,
                     double start_time, int first_direction = 0)
      : evaluator_(evaluator),
        state_(state),
        start_time_(start_time),
        first_direction_(first_direction) {}

  /// Must precede a section that calls normal(). Steps count from 1, and initial values use 0.
  LUDYN_FN void select_noise(const RandomStream<T>& stream, Index step) {
    stream_ = &stream;
    step_ = step;
  }

  template <class Cursor, class Player>
  LUDYN_OUT_OF_LINE void execute(const Cursor& cursor, Player i) const {
    dispatch_fixed<kStoreFailure + 1>(cursor.get_opcode(), [&](auto opcode) {
      if constexpr (decltype(opcode){} == kNormal) {
        draw_normals(cursor.decode(), i);
      } else if constexpr (decltype(opcode){} >= kLoad) {
        transfer<decltype(opcode){}>(cursor.decode(), i);
      }
    });
  }

  /// These sections do not call `payoffs`.
  template <class Decoded>
  LUDYN_FN void compute_payoffs(const Decoded&) const {}

 private:
  template <int Code, class Decoded, class Player>
  LUDYN_FN void transfer(const Decoded& instruction, Player i) const {
    const Model& model = evaluator_.model;
    const auto action_count = model.shape().action_count(i);
    const Columns<Wide> column =
        state_.recompute_address() + (find_column(instruction) + model.shape().action_offset(i));
    if (Code == kLoad && !instruction.result.is_vector) {
      const bool has_pivot = model.is_action(i, model.pivot_index(i));
      evaluator_.get_entry(instruction.result, i) = pin_in_register(
          Model::ThreadGroup::sum(has_pivot ? narrow<T>(column[action_count - 1]) : T(0)));
      return;
    }
    for_each(action_count, [&](int a) {
      if constexpr (Code == kLoad) {
        evaluator_.get_entry(instruction.result, i, a) = pin_in_register(narrow<T>(column[a]));
      } else {
        const Wide value = widen(evaluator_.get_entry(instruction.a, i, a));
        if constexpr (Code == kStoreFailure) {
          const Wide time = Wide(start_time_) + widen(evaluator_.get_entry(instruction.b, i));
          column[a] = select(value < Wide(1) && !is_finite(column[a]), time, column[a]);
        } else {
          column[a] = Code == kStore ? value : column[a] + value;
        }
      }
    });
  }

  template <class Decoded>
  LUDYN_FN Index find_column(const Decoded& instruction) const {
    const KernelParams& params = evaluator_.model.params();
    const StateLayout& layout = params.state;
    const Index field = instruction.index == kWrittenField  ? layout.written
                        : instruction.index == kRegretField ? layout.regret
                        : instruction.index == kStrategySumField
                            ? layout.strategy_sum
                            : layout.tangents + Index{first_direction_} * params.tangents.length;
    return field + Index{instruction.first} * evaluator_.model.total_action_count();
  }

  /// Action g in game order uses words 2g and 2g + 1, so no thread needs another's numbers.
  template <class Decoded, class Player>
  LUDYN_FN void draw_normals(const Decoded& instruction, Player i) const {
    const Model& model = evaluator_.model;
    const PlayerParams& player = model.params().player[i];
    const Bits64 observation = kNormalCallsPerStep * step_ + instruction.index;
    for_each(model.shape().action_count(i), [&](int a) {
      const int action = model.get_action(i, model.shape().action_offset(i) + a);
      const int word = 2 * player.action_index(action == kAbsent ? 0 : action);
      const auto block = stream_->generate_block(get_sample_position(observation, word));
      const auto get_uniform = [&](int half) {
        return generate_lanes<T>([&](int lane) {
          return to_noise_uniform<RealOf<T>>(word % 4 == 0 ? block.word[half][lane]
                                                           : block.word[2 + half][lane]);
        });
      };
      evaluator_.get_entry(instruction.result, i, a) =
          transform_to_normal(get_uniform(0), get_uniform(1)).first;
    });
  }

  Evaluator<Model, Program>& evaluator_;
  Columns<Wide> state_;
  double start_time_;
  int first_direction_;
  const RandomStream<T>* stream_ = nullptr;
  Index step_ = 0;
};

}  // namespace ludyn::math
