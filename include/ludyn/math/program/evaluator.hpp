// Executes programs. On packs this is an interpreter, on traced numbers it feeds the JIT compiler,
// and with a FixedProgram it unrolls into code on registers.
#pragma once

#include "ludyn/math/game/model.hpp"
#include "ludyn/math/program/functions.hpp"

namespace ludyn::math {

/// The current action of each enclosing kLoop.
struct LoopActions {
  int at_depth[kMaxLoopDepth];
};

/// Where one player's entries of a slot are: entry k is at offset + k * stride.
struct Location {
  int offset, stride;
};
template <int Offset, int Stride>
struct FixedLocation {
  static constexpr int offset = Offset, stride = Stride;
};

/// A program's slots, and the instructions that need nothing else.
template <class Model, class Program>
class Evaluator {
  using T = typename Model::Number;
  using Scratch = typename Model::Scratch;
  using ThreadGroup = typename Model::ThreadGroup;

  LUDYN_FN static auto count_values(const Model& game, const Program& code) {
    return plus(times(code.vector_count(), game.total_action_count()),
                times(code.scalar_count(), game.player_count()));
  }
  using Values = decltype(Scratch({}).allocate(
      count_values(*static_cast<const Model*>(nullptr), *static_cast<const Program*>(nullptr))));

 public:
  const Model& model;
  Program program;

  LUDYN_FN Evaluator(const Model& game, const ProgramView& view, Scratch& arena)
      : model(game), program(view), values_(arena.allocate(count_values(game, program))) {}

  /// Player i's entry for its action number `a` in a vector, or its scalar.
  template <class SlotType, class Player>
  LUDYN_FN T& get_entry(SlotType slot, Player i, int a = 0) {
    const auto location = locate(slot, i);
    return values_[location.offset + a * location.stride];
  }
  LUDYN_FN void set_scalar(Slot slot, const T& value) {
    for_each(model.player_count(), [&](auto i) { get_entry(slot, i) = value; });
  }

  /// See `open_view`.
  template <class SlotType>
  LUDYN_FN void open_slot(SlotType slot, typename Model::Vector& view) {
    open_view(model.total_action_count(), values_ + slot.index * model.total_action_count(), view);
  }
  template <class SlotType>
  LUDYN_FN void close_slot(SlotType slot, const typename Model::Vector& view) {
    close_view(model.total_action_count(), view, values_ + slot.index * model.total_action_count());
  }
  /// Opens strategies or velocities, whose padding must be 0.
  template <class SlotType>
  LUDYN_FN void open_masked_slot(SlotType slot, typename Model::Vector& view) {
    open_slot(slot, view);
    if constexpr (ThreadGroup::kSize > 1) {
      for_each(model.player_count(), [&](auto i) {
        model.for_each_action(i, [&](int k) { view[k] = model.is_action(i, k) ? view[k] : T(0); });
      });
    }
  }

  /// Runs a section. `context` has execute(cursor, player) for the contextual instructions, and
  /// compute_payoffs(instruction).
  template <class Cursor, class Context>
  LUDYN_FN void run_section(const Cursor& section, Context& context, Scratch scratch) {
    section.for_each_child([&](const auto& child) {
      dispatch_fixed<kOpcodeClassCount>(child.get_class(), [&](auto kind) {
        if constexpr (decltype(kind){} == kCall) {
          context.compute_payoffs(child.decode());
        } else if constexpr (decltype(kind){} == kPlayerRange) {
          for_each(model.player_count(),
                   [&](auto i) { run_children<0>(child, i, {}, context, scratch); });
        }
      });
    });
  }

  /// Keeps a traced step from storing its temporaries.
  LUDYN_FN void discard_temporaries() {
    if constexpr (requires(T value) { value.discard(); }) {
      const ProgramSizes& sizes = program.sizes();
      const int scalars = sizes.vector_count * model.total_action_count();
      for (int k = sizes.vector_variable_count * model.total_action_count(); k < scalars; ++k)
        values_[k].discard();
      for (int k = scalars + sizes.scalar_variable_count * model.player_count();
           k < count_values(model, program); ++k)
        values_[k].discard();
    }
  }

 private:
  /// An absent slot is located at the first value.
  LUDYN_FN static constexpr Location compute_location(Slot slot, int vector_count,
                                                      int vector_length, int player_count, int i,
                                                      int action_offset) {
    if (!slot.is_present()) return {0, 0};
    if (slot.is_vector) return {slot.index * vector_length + action_offset, 1};
    return {vector_count * vector_length + slot.index * player_count + i, 0};
  }

  template <class SlotType, class Player>
  LUDYN_FN Location locate(SlotType slot, Player i) const {
    const Slot plain_slot{slot.index, slot.is_vector};
    return compute_location(plain_slot, program.vector_count(), model.total_action_count(),
                            model.player_count(), i, model.shape().action_offset(i));
  }
  template <int Number, bool IsVector, int I>
    requires kIsInRegisters<Values>
  LUDYN_FN auto locate(FixedSlot<Number, IsVector>, Fixed<I> i) const {
    constexpr Location kLocation =
        compute_location(Slot{Number, IsVector}, decltype(program.vector_count()){},
                         decltype(model.total_action_count()){}, decltype(model.player_count()){},
                         I, decltype(model.shape().action_offset(i)){});
    return FixedLocation<kLocation.offset, kLocation.stride>{};
  }

  template <int Depth, class Cursor, class Player, class Context>
  LUDYN_FN void run_children(const Cursor& parent, Player i, LoopActions actions, Context& context,
                             const Scratch& scratch) {
    parent.for_each_child([&](const auto& child) {
      dispatch_fixed<kOpcodeClassCount>(child.get_class(), [&](auto kind) {
        if constexpr (decltype(kind){} == kArithmetic) {
          compute(child, i, actions, scratch);
        } else if constexpr (decltype(kind){} == kContextual && Depth == 0) {
          context.execute(child, i);
        } else if constexpr (decltype(kind){} == kIteration && Depth < kMaxLoopDepth) {
          for_each(get_loop_bound<Depth>(i), [&](int action) {
            actions.at_depth[child.decode().index] = action;
            run_children<Depth + 1>(child, i, actions, context, scratch);
          });
        }
      });
    });
  }

  /// Only a small game's outer loops are unrolled.
  template <int Depth, class Player>
  LUDYN_FN auto get_loop_bound(Player i) const {
    if constexpr (Depth == 0 && ThreadGroup::kSize == 1) {
      return model.count_all_actions(i);
    } else {
      return int{model.count_all_actions(i)};
    }
  }

  template <class Cursor, class Player>
  LUDYN_OUT_OF_LINE void compute(const Cursor& cursor, Player i, const LoopActions& actions,
                                 const Scratch& scratch) {
    const auto& instruction = cursor.decode();
    dispatch_fixed<kLoop>(cursor.get_opcode(), [&](auto opcode) {
      constexpr int kOpcode = decltype(opcode){};
      if constexpr (kOpcode <= kSelectLess) {
        map_entries<kOpcode>(instruction, i);
      } else if constexpr (kOpcode == kElement) {
        const int action = instruction.index == kPivotElement ? model.count_all_actions(i) - 1
                                                              : actions.at_depth[instruction.index];
        get_entry(instruction.result, i) = read_action_entry<kIsInRegisters<Values>>(
            model, i, values_ + instruction.a.index * model.total_action_count(), action);
      } else if constexpr (kOpcode == kChoose) {
        choose_strategy(cursor, i, scratch);
      } else {
        reduce_entries<kOpcode>(instruction, i);
      }
    });
  }

  template <class Decoded>
  LUDYN_FN static int count_entries(const Decoded& instruction, int action_count) {
    return instruction.result.is_vector ? action_count - (instruction.is_relative ? 1 : 0) : 1;
  }
  template <class Decoded, int N>
  LUDYN_FN static auto count_entries(const Decoded&, Fixed<N>) {
    return Fixed<decltype(Decoded::result)::is_vector ? N - (Decoded::is_relative ? 1 : 0) : 1>{};
  }

  template <int Code, class Decoded, class Player>
  LUDYN_FN void map_entries(const Decoded& instruction, Player i) {
    const auto result = locate(instruction.result, i);
    const auto a = locate(instruction.a, i);
    const auto b = locate(instruction.b, i);
    const auto c = locate(instruction.c, i);
    const auto d = locate(instruction.d, i);
    const auto action_count = model.shape().action_count(i);
    for_each(count_entries(instruction, action_count), [&](int k) {
      T& entry = values_[result.offset + k];
      if constexpr (Code == kConstant) {
        entry = T(instruction.value);
      } else if constexpr (Code == kActionNumber) {
        entry = T(RealOf<T>(model.params().player[i].swap_pivot(
            model.get_action(i, model.shape().action_offset(i) + k))));
      } else {
        entry = apply_elementwise<Code>(
            values_[a.offset + k * a.stride], values_[b.offset + k * b.stride],
            values_[c.offset + k * c.stride], values_[d.offset + k * d.stride]);
      }
    });
    if (instruction.is_relative) values_[result.offset + action_count - 1] = T(0);
  }

  template <int Code, class Decoded, class Player>
  LUDYN_FN void reduce_entries(const Decoded& instruction, Player i) {
    const auto a = locate(instruction.a, i);
    const auto b = locate(instruction.b, i);
    const int first = model.shape().action_offset(i);
    T total(Code == kDot ? 0 : -infinity());
    for_each(model.shape().action_count(i), [&](int k) {
      const T& entry = values_[a.offset + k * a.stride];
      if (model.is_action(i, first + k))
        total =
            Code == kDot ? fma(entry, values_[b.offset + k * b.stride], total) : max(total, entry);
    });
    get_entry(instruction.result, i) =
        Code == kDot ? ThreadGroup::sum(total) : ThreadGroup::max(total);
  }

  template <class Cursor, class Player>
  LUDYN_FN void choose_strategy(const Cursor& cursor, Player i, Scratch scratch) {
    const auto& instruction = cursor.decode();
    const auto choice = cursor.get_choice(model.choice(i));
    const auto action_count = model.shape().action_count(i);
    const auto scores = locate(instruction.a, i);
    auto y = scratch.allocate(action_count);
    const T unit(get_score_unit(choice));
    for_each(action_count, [&](int k) {
      y[k] = model.is_action(i, model.shape().action_offset(i) + k)
                 ? values_[scores.offset + k * scores.stride] * unit
                 : T(-infinity());
    });
    const RegularizerParams<T> regularizer =
        instruction.index == kEuclidean ? RegularizerParams<T>{T(1), get_entry(instruction.b, i), 0}
                                        : model.get_regularizer(i);
    T level = instruction.c.is_present() ? get_entry(instruction.c, i) : T(0);
    dispatch_fixed<kChoiceCount>(choice, [&](auto kind) {
      apply_choice_map<ThreadGroup>(kind, regularizer, action_count, y,
                                    values_ + locate(instruction.result, i).offset, level, scratch);
    });
    if (instruction.c.is_present()) get_entry(instruction.c, i) = level;
  }

  Values values_;
};

}  // namespace ludyn::math
