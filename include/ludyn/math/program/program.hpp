// A program as run-time data, which is interpreted or traced, or as compile-time data, which NVRTC
// unrolls. Both are read through cursors with the same interface.
#pragma once

#include "ludyn/math/program/instruction.hpp"

namespace ludyn::math {

enum OpcodeClass : int { kArithmetic, kIteration, kContextual, kPlayerRange, kCall };
inline constexpr int kOpcodeClassCount = kCall + 1;

LUDYN_FN constexpr OpcodeClass classify_opcode(Opcode opcode) {
  if (opcode <= kLoop) return opcode == kLoop ? kIteration : kArithmetic;
  return opcode == kPayoffs ? kCall : opcode == kForEachPlayer ? kPlayerRange : kContextual;
}

struct DynamicCursor {
  const Instruction* code;
  int index;

  LUDYN_FN const Instruction& decode() const { return code[index]; }
  LUDYN_FN int get_opcode() const { return decode().opcode; }
  LUDYN_FN int get_class() const { return classify_opcode(decode().opcode); }
  /// The choice map of kChoose, given the player's own.
  LUDYN_FN int get_choice(int regularizer_choice) const {
    return decode().index == kRegularizerChoice ? regularizer_choice : decode().index;
  }

  template <class Body>
  LUDYN_FN void for_each_child(const Body& body) const {
    for_each(decode().count, [&](int k) { body(DynamicCursor{code, decode().first + k}); });
  }
};

class DynamicProgram {
 public:
  LUDYN_FN explicit DynamicProgram(const ProgramView& view) : view_(view) {}

  LUDYN_FN const ProgramSizes& sizes() const { return view_.sizes; }
  LUDYN_FN int vector_count() const { return sizes().vector_count; }
  LUDYN_FN int scalar_count() const { return sizes().scalar_count; }
  LUDYN_FN int sample_count() const { return sizes().sample_count; }
  LUDYN_FN DynamicCursor get_section(int section) const { return {view_.code, section}; }
  /// Calls body(section), for a section that a loop selects from `Count` consecutive ones.
  template <int First, int Count, class Body>
  LUDYN_FN void dispatch_section(int offset, const Body& body) const {
    body(get_section(First + offset));
  }

 private:
  const ProgramView& view_;
};

/// A Slot as a type.
template <int Number, bool IsVector>
struct FixedSlot {
  static constexpr int index = Number;
  static constexpr bool is_vector = IsVector;
  LUDYN_FN static constexpr bool is_present() { return Number != kAbsent; }
};

/// An Instruction as a type. With run-time structs, NVRTC's optimizer takes several times as long.
template <class Code, int Position>
struct FixedInstruction {
 private:
  template <Slot Instruction::* Member>
  using SlotType = FixedSlot<(Code::kInstructions[Position].*Member).index,
                             (Code::kInstructions[Position].*Member).is_vector>;

 public:
  static constexpr Opcode opcode = Code::kInstructions[Position].opcode;
  SlotType<&Instruction::result> result;
  SlotType<&Instruction::a> a;
  SlotType<&Instruction::b> b;
  SlotType<&Instruction::c> c;
  SlotType<&Instruction::d> d;
  static constexpr bool is_relative = Code::kInstructions[Position].is_relative;
  static constexpr int index = Code::kInstructions[Position].index;
  static constexpr int first = Code::kInstructions[Position].first;
  static constexpr int count = Code::kInstructions[Position].count;
  static constexpr double value = Code::kInstructions[Position].value;
};

/// `Code` has the static members kInstructions and kSizes.
template <class Code, int Position>
struct FixedCursor {
  using Decoded = FixedInstruction<Code, Position>;

  LUDYN_FN static Decoded decode() { return {}; }
  LUDYN_FN static Fixed<Decoded::opcode> get_opcode() { return {}; }
  LUDYN_FN static Fixed<classify_opcode(Decoded::opcode)> get_class() { return {}; }
  template <class Choice>
  LUDYN_FN static auto get_choice(Choice regularizer_choice) {
    if constexpr (Decoded::index == kRegularizerChoice) {
      return regularizer_choice;
    } else {
      return Fixed<Decoded::index>{};
    }
  }

  template <class Body>
  LUDYN_FN static void for_each_child(const Body& body) {
    visit_range<Decoded::first, Decoded::count>(body);
  }

 private:
  // Bisection keeps the depth of template instantiation logarithmic.
  template <int First, int Count, class Body>
  LUDYN_FN static void visit_range(const Body& body) {
    if constexpr (Count == 1) {
      body(FixedCursor<Code, First>{});
    } else if constexpr (Count > 1) {
      visit_range<First, Count / 2>(body);
      visit_range<First + Count / 2, Count - Count / 2>(body);
    }
  }
};

template <class Code>
class FixedProgram {
 public:
  LUDYN_FN explicit FixedProgram(const ProgramView&) {}

  LUDYN_FN static constexpr ProgramSizes sizes() {
    constexpr ProgramSizes kSizes = Code::kSizes;
    return kSizes;
  }
  LUDYN_FN static auto vector_count() { return Fixed<sizes().vector_count>{}; }
  LUDYN_FN static auto scalar_count() { return Fixed<sizes().scalar_count>{}; }
  LUDYN_FN static auto sample_count() { return Fixed<sizes().sample_count>{}; }
  template <int Section>
  LUDYN_FN static FixedCursor<Code, Section> get_section(Fixed<Section>) {
    return {};
  }
  template <int First, int Count, class Body>
  LUDYN_FN static void dispatch_section(int offset, const Body& body) {
    dispatch_fixed<Count>(offset,
                          [&](auto k) { body(FixedCursor<Code, First + decltype(k){}>{}); });
  }
};

}  // namespace ludyn::math
