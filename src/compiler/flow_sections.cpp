// One step of a flow, by Dormand and Prince's pair of orders 5 and 4, with Shampine's midpoint. The
// last stage is at the step's end, so it is the next step's first.

#include <algorithm>

#include "compiler/sections.hpp"

namespace ludyn::compiler {
namespace {

using Weights = std::array<double, math::kFlowStageCount>;
constexpr int kLastStage = math::kFlowStageCount - 1;

/// Row s gives the point of stage s + 1. The last row is the solution.
constexpr std::array<Weights, kLastStage> kStageWeights{
    {{1.0 / 5},
     {3.0 / 40, 9.0 / 40},
     {44.0 / 45, -56.0 / 15, 32.0 / 9},
     {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
     {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
     {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}}};
constexpr std::array<double, kLastStage> kStageTimes{0.2, 0.3, 0.8, 8.0 / 9, 1, 1};
constexpr Weights kErrorWeights{71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
constexpr Weights kMidpointWeights{6025192743.0 / 60171106304,     0,
                                   51252292925.0 / 130801643196,   -2691868925.0 / 90256659456,
                                   187940372067.0 / 3189068634112, -1776094331.0 / 39487288512,
                                   11237099.0 / 470086768};

/// In a flow with kinks, larger probabilities have only absolute error control.
constexpr double kMaxRelativeProbability = 1e-4;

bool is_strategy_a_state(const Request& request) {
  return std::ranges::all_of(request.rules, [](const language::Definition* rule) {
    return language::find_strategy_state(*rule) >= 0;
  });
}

}  // namespace

class FlowSections {
 public:
  explicit FlowSections(StepperSections& stepper)
      : stepper_(stepper), compilation_(stepper.compilation_), graph_(stepper.graph_) {}

  void add_sections() {
    add_evaluation();
    for (int stage = 0; stage < kLastStage; ++stage) add_stage(stage);
    add_error_estimate();
    add_acceptance();
  }

 private:
  /// A state or one of its tangents.
  struct Component {
    int state, direction;
    Variable value, point;
    /// The last is the latest evaluation's.
    std::array<Variable, math::kFlowStageCount> slopes;
  };

  /// An integral on which the flow does not depend, so its stages need not be kept.
  struct Quadrature {
    std::optional<Variable> total;  ///< empty if only its error is controlled
    Variable integrand, first, sum, error;
    Value error_unit;
  };

  Value read(const Variable& variable) const { return graph_.read(variable); }
  Value make_constant(double number) const { return graph_.make_constant(number); }
  void assign(int section, const Variable& variable, Value value) {
    stepper_.assign(section, variable, value);
  }
  void assign_if_accepted(const Variable& variable, Value value) {
    assign(math::kAcceptSection, variable, select_positive(is_accepted_, value, read(variable)));
  }

  /// The step size times the weighted slopes up to `stage`, which is the latest evaluation.
  Value combine_slopes(const Component& component, const Weights& weights, int stage) const {
    Value sum = make_constant(0);
    for (int s = 0; s <= stage; ++s)
      sum = sum + weights[s] * read(component.slopes[s == stage && s > 0 ? kLastStage : s]);
    return step_size_ * sum;
  }

  Frame add_components() {
    Frame frame = stepper_.make_frame({}, read(evaluation_time_));
    for (int j = 0; j < compilation_.state_count; ++j) {
      Jet& point = frame.states.emplace_back(stepper_.read(stepper_.states_[j]));
      for (int d = 0; compilation_.is_state_assigned(j) && d < std::ssize(point); ++d) {
        const Variable& value = stepper_.states_[j][d];
        Component& component =
            components_.emplace_back(j, d, value, graph_.add_variable(value.extent));
        for (Variable& slope : component.slopes) slope = graph_.add_variable(value.extent);
        assign(math::kLoadSection, component.point, stepper_.loaded_states_[j][d]);
        point[d] = read(component.point);
      }
    }
    assign(math::kLoadSection, evaluation_time_, read(stepper_.time_));
    return frame;
  }

  void add_quadrature(std::optional<Variable> total, const Variable& integrand, Value value,
                      Value error_unit) {
    const auto add_variable = [&] { return graph_.add_variable(integrand.extent); };
    quadratures_.push_back(
        {total, integrand, add_variable(), add_variable(), add_variable(), error_unit});
    assign(math::kStepSection, integrand, value);
    assign(math::kBeginFlowSection, quadratures_.back().first, read(integrand));
  }

  /// A score of -infinity stays so, although a discount would make its slope infinite.
  Value mask_excluded_scores(Value scores, int state, Value slope) {
    return compilation_.merge_rules([&](int rule) {
      const bool is_scores =
          compilation_.find_state(rule, state) != nullptr &&
          compilation_.shifts[rule].states[state] == language::StateKind::shift_free;
      return is_scores
                 ? select_less(make_constant(-math::infinity()), scores, slope, make_constant(0))
                 : slope;
    });
  }

  void add_evaluation() {
    using language::Definition;
    const Request& request = compilation_.request;
    Frame frame = add_components();
    frame.strategy = Translator(compilation_, &Definition::strategy, frame).translate_strategy();
    Translator flow(compilation_, &Definition::step, frame);
    const std::vector<Jet> slopes = flow.translate_states(true);
    for (const Component& component : components_) {
      assign(math::kStepSection, component.slopes[kLastStage],
             mask_excluded_scores(frame.states[component.state][0], component.state,
                                  slopes[component.state][component.direction]));
      assign(math::kBeginFlowSection, component.slopes[0], read(component.slopes[kLastStage]));
    }

    // The strategy's integral measures its smoothness, whatever the units of the states. It is
    // redundant if the strategy is a state, or is integrated for the average.
    const Translator::Call& played = flow.translate_call(flow.count_calls() - 1);
    const bool is_controlled =
        is_strategy_a_state(request) ||
        (request.needs_averages && played.argument[0].id() == frame.strategy[0].id());
    is_controlled ? assign(math::kStepSection, trial_strategy_, frame.strategy[0])
                  : add_quadrature({}, trial_strategy_, frame.strategy[0], make_constant(1));
    assign(math::kBeginFlowSection, stepper_.strategy_, read(trial_strategy_));
    if (request.needs_averages) add_regret(played);
    for (std::size_t j = 0; j < stepper_.observations_.size(); ++j) {
      const Variable observed = graph_.add_variable(Extent::scalar);
      add_quadrature(stepper_.observations_[j], observed,
                     flow.translate_observation(request.observation_names[j]),
                     1 + make_magnitude(read(observed)));
    }
    if (request.needs_velocity) {
      Frame moving{{}, {}, {frame.time[0], make_constant(1)}};
      for (std::size_t j = 0; j < slopes.size(); ++j)
        moving.states.push_back({frame.states[j][0], slopes[j][0]});
      const Jet strategy =
          Translator(compilation_, &Definition::strategy, moving).translate_strategy();
      const Jet path = request.has_fixed_point_criterion
                           ? make_rest_jet(compilation_, moving.states, strategy)
                           : strategy;
      if (request.has_fixed_point_criterion) {
        assign(math::kStepSection, trial_rest_state_, path[0]);
        assign(math::kBeginFlowSection, rest_state_, read(trial_rest_state_));
        assign_if_accepted(rest_state_, read(trial_rest_state_));
      }
      assign(math::kStepSection, trial_velocity_, step_duration_ * path[1]);
      assign(math::kBeginFlowSection, velocity_, read(trial_velocity_));
    }
  }

  void add_regret(const Translator::Call& played) {
    const Value unit = graph_.make_input(kPayoffUnit);
    const Value payoffs = played.relative[0];
    add_quadrature(stepper_.add_accumulator(Extent::vector, math::kStrategySumField, 0),
                   graph_.add_variable(Extent::vector), played.argument[0], make_constant(1));
    add_quadrature(stepper_.add_accumulator(Extent::vector, math::kRegretField, 0),
                   graph_.add_variable(Extent::vector),
                   unit * (payoffs - make_dot(payoffs, played.argument[0])), unit);
  }

  void add_stage(int stage) {
    const int section = math::kFirstStageSection + stage;
    assign(section, evaluation_time_, read(stepper_.time_) + kStageTimes[stage] * step_size_);
    for (const Component& component : components_) {
      assign(section, component.point,
             read(component.value) + combine_slopes(component, kStageWeights[stage], stage));
      if (stage > 0) assign(section, component.slopes[stage], read(component.slopes[kLastStage]));
    }
    for (const Quadrature& quadrature : quadratures_) {
      const auto accumulate = [&](const Variable& sum, double weight) {
        assign(section, sum,
               stage == 0 ? weight * read(quadrature.first)
                          : read(sum) + weight * read(quadrature.integrand));
      };
      if (quadrature.total) accumulate(quadrature.sum, kStageWeights.back()[stage]);
      accumulate(quadrature.error, kErrorWeights[stage]);
    }
  }

  static Value sum_squares(Value a) { return a.is_scalar() ? a * a : make_dot(a, a); }

  // A sum of squares, unlike a maximum, propagates NaN on every back end.
  void add_error_estimate() {
    const Request& request = compilation_.request;
    const Value zero = make_constant(0);
    const Value tiny = make_constant(request.is_f32 ? 1e-30 : 1e-290);
    Value error = zero;
    Value relative_error = zero;
    std::vector<Value> tangent_errors(1 + request.pass_directions, zero);
    std::vector<Value> tangent_norms(1 + request.pass_directions, tiny);
    for (const Component& component : components_) {
      const Value difference = combine_slopes(component, kErrorWeights, kLastStage);
      const Value value = read(component.value);
      if (const int d = component.direction; d > 0) {
        tangent_errors[d] = tangent_errors[d] + sum_squares(difference);
        tangent_norms[d] =
            tangent_norms[d] + sum_squares(value) + sum_squares(read(component.point));
        continue;
      }
      const bool is_strategy = value.id() == read(stepper_.strategy_).id();
      error =
          error + sum_squares(is_strategy ? difference : difference / (1 + make_magnitude(value)));
      relative_error = relative_error + compilation_.merge_rules([&](int rule) {
        if (language::find_strategy_state(*request.rules[rule]) != component.state) return zero;
        const Value size = tiny + value + make_magnitude(read(component.point));
        return sum_squares(request.is_smooth
                               ? difference / size
                               : select_less(size, make_constant(kMaxRelativeProbability),
                                             difference / size, zero));
      });
    }
    for (int d = 1; d <= request.pass_directions; ++d)
      error = error + tangent_errors[d] / tangent_norms[d];
    for (const Quadrature& quadrature : quadratures_) {
      const Value difference =
          read(quadrature.error) + kErrorWeights.back() * read(quadrature.integrand);
      const Value term =
          sum_squares(step_size_ / (2 * step_duration_ * quadrature.error_unit) * difference);
      // An observation is NaN for a player that lacks it.
      error =
          error + (quadrature.integrand.extent == Extent::scalar ? select_positive(term, term, zero)
                                                                 : term);
    }
    const Value weight = sum_squares(graph_.make_input(kInverseTolerance));
    const int section = math::kFirstStageSection + kLastStage;
    assign(section, {math::kErrorSlot, Extent::scalar}, weight * error);
    assign(section, {math::kRelativeErrorSlot, Extent::scalar}, weight * relative_error);
  }

  /// It also sets the point to the step's midpoint, for the dense output.
  void add_acceptance() {
    std::vector<Jet> states;
    states.reserve(stepper_.states_.size());
    for (const JetVariable& state : stepper_.states_) states.push_back(stepper_.read(state));
    for (const Component& component : components_)
      states[component.state][component.direction] = read(component.point);
    const auto [strategy, is_valid] =
        check_strategy(compilation_, &language::Definition::step, read(trial_strategy_), states);
    const bool needs_midpoint = compilation_.request.needs_velocity;
    for (const Component& component : components_) {
      if (needs_midpoint) {
        assign(math::kAcceptSection, component.point,
               read(component.value) + combine_slopes(component, kMidpointWeights, kLastStage));
      }
      assign_if_accepted(component.value, states[component.state][component.direction]);
      assign_if_accepted(component.slopes[0], read(component.slopes[kLastStage]));
    }
    for (const Quadrature& quadrature : quadratures_) {
      assign_if_accepted(quadrature.first, read(quadrature.integrand));
      if (quadrature.total)
        assign_if_accepted(*quadrature.total,
                           read(*quadrature.total) + step_size_ * read(quadrature.sum));
    }
    assign_if_accepted(stepper_.strategy_, strategy);
    if (needs_midpoint) {
      assign_if_accepted(velocity_, read(trial_velocity_));
      assign(math::kAcceptSection, evaluation_time_, read(stepper_.time_) + 0.5 * step_size_);
    }
    stepper_.track_validity(math::kAcceptSection,
                            select_positive(is_accepted_, is_valid, make_constant(1)),
                            is_accepted_ * step_size_);
  }

  StepperSections& stepper_;
  Compilation& compilation_;
  ExpressionGraph& graph_;
  const Variable velocity_{math::kVelocitySlot, Extent::vector};
  const Variable trial_strategy_{math::kTrialStrategySlot, Extent::vector};
  const Variable trial_velocity_{math::kTrialVelocitySlot, Extent::vector};
  const Variable rest_state_{math::kRestStateSlot, Extent::vector};
  const Variable trial_rest_state_{math::kTrialRestStateSlot, Extent::vector};
  const Variable evaluation_time_ = graph_.add_variable(Extent::scalar);
  const Value step_size_ = read({math::kStepSizeSlot, Extent::scalar});
  const Value is_accepted_ = read({math::kIsAcceptedSlot, Extent::scalar});
  const Value step_duration_ = graph_.make_input(kStepDuration);
  std::vector<Component> components_;
  std::vector<Quadrature> quadratures_;
};

void StepperSections::add_flow() { FlowSections(*this).add_sections(); }

}  // namespace ludyn::compiler
