// The programs into which src/compiler translates written rules. A program computes on slots, each
// of which holds a scalar per player or a vector over all players' actions.
#pragma once

#include "ludyn/math/core/storage.hpp"

namespace ludyn::math {

/// a, b, c and d are the operands.
enum Opcode : int {
  // Elementwise, with scalars broadcast.
  kConstant,      ///< `value`
  kActionNumber,  ///< in game order
  kCopy,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMultiplyAdd,
  kMinimum,
  kMaximum,
  kSquareRoot,
  kExp2,
  kLog2,
  kExpm1,
  kSine,  ///< sin(2 pi a)
  kRound,
  kSelectLess,  ///< a < b ? c : d

  // On one player's vectors.
  kDot,
  kMaxEntry,
  kElement,  ///< a at the action of the loop at depth `index`, or at kPivotElement
  /// Choice map `index`, or kRegularizerChoice. b is the solver tolerance of kEuclidean. If c is
  /// present, it holds the solver's level between calls.
  kChoose,

  kLoop,  ///< runs its children once per action; `index` is its depth in the rule

  // These need more than the slots, so the program's context executes them.
  kChooseScores,  ///< the strategy at the block's base scores plus a
  kInput,         ///< number `index` of WrittenParams::inputs
  kNormal,        ///< call number `index` of normal()
  kLoad,          ///< vector number `first` of the StateField `index`
  kStore,
  kAccumulate,
  kStoreFailure,  ///< unless a is 1, stores the block's start time plus b, if it is the first

  // The children of a section.
  kForEachPlayer,
  /// The payoffs at a, in table units and relative to the pivot's, for call number `index`. If b is
  /// present, it receives the pivot's payoff. The call is the one played if `first` is 1.
  kPayoffs,
};

inline constexpr int kMaxLoopDepth = 2;
inline constexpr int kPivotElement = kMaxLoopDepth;
inline constexpr int kRegularizerChoice = -1;
/// The observations of Purpose::rule_noise per step.
inline constexpr int kNormalCallsPerStep = 16;

enum StateField : int { kWrittenField, kRegretField, kStrategySumField, kTangentField };

struct Slot {
  int index = kAbsent;
  bool is_vector = false;

  LUDYN_FN constexpr bool is_present() const { return index != kAbsent; }
};

// The slots through which a program and its driver communicate.
inline constexpr Slot kStrategySlot{0, true};
inline constexpr Slot kVelocitySlot{1, true};  ///< the strategy's change per nominal step
inline constexpr Slot kScoreIncrementSlot{2, true};
inline constexpr Slot kTrialStrategySlot{3, true};  ///< at the latest evaluation of a flow
inline constexpr Slot kTrialVelocitySlot{4, true};
/// With kFixedPointCriterion, the observer follows this state, and the velocities are its own.
inline constexpr Slot kRestStateSlot{5, true};
inline constexpr Slot kTrialRestStateSlot{6, true};
inline constexpr int kReservedVectorCount = 7;

inline constexpr Slot kTimeSlot{0};
inline constexpr Slot kExplorationSlot{1};
inline constexpr Slot kIsActiveSlot{2};  ///< with alternation, 1 in the player's own turn
inline constexpr Slot kIsValidSlot{3};   ///< 0 once the strategy has left the simplex
inline constexpr Slot kStepSizeSlot{4};
inline constexpr Slot kIsAcceptedSlot{5};
inline constexpr Slot kErrorSlot{6};          ///< squared, relative to the tolerance
inline constexpr Slot kRelativeErrorSlot{7};  ///< the same, relative to each probability
inline constexpr int kReservedScalarCount = 8;

struct Instruction {
  Opcode opcode = kForEachPlayer;
  Slot result{}, a{}, b{}, c{}, d{};
  bool is_relative = false;  ///< whether the result's entry at the pivot is 0
  int index = 0;
  int first = 0, count = 0;  ///< the range of its children
  double value = 0;
};

inline constexpr int kFlowStageCount = 7;

/// A program's first instructions. Their children are the sections. An initializer has only the
/// first.
enum Section : int {
  kStepSection,  ///< one step or turn, or one evaluation of a flow
  kLoadConstantsSection,
  kLoadSection,
  kStoreSection,
  kStoreTangentsSection,
  kDrawSection,  ///< the calls of normal()
  kBeginFlowSection,
  kAcceptSection,
  kFirstStageSection,  ///< each sets the next stage's point, and the last the error
  kSectionCount = kFirstStageSection + kFlowStageCount
};

struct ProgramSizes {
  int vector_count = 0, scalar_count = 0;
  /// The leading slots, which keep their values between sections.
  int vector_variable_count = 0, scalar_variable_count = 0;
  int sample_count = 0;  ///< the calls of `payoffs` that draw random feedback
  bool reads_time = false;
  bool has_score_state = false;
};

struct ProgramView {
  const Instruction* code;
  ProgramSizes sizes;
};

/// What constrains the tangents of one player's part of a state.
enum TangentKind : int {
  kZeroTangent,
  kScalarTangent,
  kCenteredTangent,
  kSimplexTangent,
  kFreeTangent
};

/// The state's written field has one vector for each declared state, the strategies, each branch,
/// each observation's sum, the failure time, and each constant.
struct WrittenParams {
  ProgramView initializer, stepper;
  const double* inputs;              ///< [point][player][input]
  const TangentKind* tangent_kinds;  ///< [state][player]
  int input_count;
  int state_count, branch_count, observation_count;
  int dimension;          ///< of the tangent space
  int pass_directions;    ///< the tangents that the stepper carries
  bool is_discontinuous;  ///< whether a derivative can jump
  bool may_slide;         ///< whether a derivative or an observation can
  /// For volumes: the one assigned state, and the Choice or kRegularizerChoice that maps it to the
  /// strategy, unless it is the strategy.
  int volume_state, volume_choice;
  bool is_volume_state_strategy;

  LUDYN_FN int strategy_row() const { return state_count; }
  LUDYN_FN int branch_row() const { return strategy_row() + 1; }
  LUDYN_FN int observation_row() const { return branch_row() + branch_count; }
  LUDYN_FN int failure_row() const { return observation_row() + observation_count; }
  LUDYN_FN int constant_row() const { return failure_row() + 1; }
};

}  // namespace ludyn::math
