#include "settings/resolve.hpp"

#include <numeric>

#include "language/properties.hpp"
#include "ludyn/math/core/philox.hpp"
#include "settings/learning_table.hpp"
#include "settings/player_lists.hpp"
#include "settings/resolve_rules.hpp"
#include "settings/written_rules.hpp"
#include "support/cgroup.hpp"
#include "support/parallel.hpp"

namespace ludyn {
namespace {

// Counts up to 2^53 are exact in f64.
constexpr std::int64_t kMaxCount = std::int64_t{1} << 53;
constexpr int kMaxThreadCount = 4096;
constexpr double kMaxRecordCount = 1e6;

void resolve_nonnegative(std::vector<double>& list, int player_count, std::string_view option) {
  if (list.empty()) return;
  expand_per_player(list, 0.0, player_count, option);
  for (const double value : list) {
    require(value == 0 || (value >= 1e-300 && value <= 1e300),
            "{} is {}, but must be 0 or from 1e-300 to 1e300", option, value);
  }
}

void resolve_fractions(Learning& learning) {
  for (const LearningSetting& setting : get_learning_settings()) {
    if ((setting.traits & LearningSetting::kFraction) == 0 || !setting.applies_to(learning))
      continue;
    using Member = std::optional<double> Learning::*;
    std::optional<double>& value = learning.*std::get<Member>(setting.member);
    if (!value)
      value = setting.default_source ? learning.*std::get<Member>(*setting.default_source) : 0;
    require(*value >= 0 && *value <= 1, "{} is {}, but must be from 0 to 1",
            setting.get_option_name(), *value);
  }
}

bool has_positive_value(const std::vector<double>& values) {
  return std::ranges::any_of(values, [](double value) { return value > 0; });
}

void resolve_step_sizes(Learning& learning, int player_count) {
  const bool extrapolates = learning.dynamics == Dynamics::ftrl_plus;
  const bool has_decay_or_discount =
      *learning.decay > 0 || learning.lead_decay.value_or(0) > 0 || has_discount(learning);
  require(!learning.adaptive || !has_decay_or_discount,
          "--adaptive determines the step sizes; omit --decay, --lead-decay and --discount");
  if (learning.theorem_eta) {
    require(!has_decay_or_discount && !learning.adaptive && learning.lead_eta.empty() &&
                !has_random_feedback(learning),
            "--eta theorem requires ftrl+ with one constant step size, exact payoffs and no "
            "discount; give --eta a number");
    learning.eta.clear();
    return;
  }
  expand_per_player(learning.eta, learning.adaptive ? 1.0 : 0.1, player_count, "--eta");
  for (const double eta : learning.eta) require_positive(eta, "--eta");
  if (extrapolates) {
    if (learning.lead_eta.empty()) learning.lead_eta = learning.eta;
    expand_per_player(learning.lead_eta, 0.0, player_count, "--lead-eta");
    for (const double eta : learning.lead_eta) require_positive(eta, "--lead-eta");
  }
  for (std::size_t i = 0; i < learning.discount.size(); ++i) {
    const double step = std::max(learning.eta[i], extrapolates ? learning.lead_eta[i] : 0);
    require(step * learning.discount[i] < 1,
            "--discount is {}, but must be below {:g} for step size {}, since each step multiplies "
            "the scores by 1 - eta x discount",
            learning.discount[i], 1 / step, step);
  }
}

void resolve_flow(Learning& learning, int player_count, Precision precision) {
  require(learning.time.has_value(), "--dynamics {} requires a duration; give --time",
          get_dynamics_name(learning));
  require_positive(*learning.time, "--time");
  if (!learning.eta.empty()) expand_per_player(learning.eta, 1.0, player_count, "--eta");
  for (const double eta : learning.eta) {
    require(eta >= 1e-30 && eta <= 1e30,
            "--eta is {}, but the flow's learning rate must be from 1e-30 to 1e30", eta);
  }
  if (is_noisy_flow(learning) && !learning.tolerance)
    learning.tolerance = kDefaultNoisyFlowTolerance;
  const bool is_f32 = precision == Precision::f32;
  const double min_tolerance = is_f32 ? 1e-9 : 1e-15;
  const double tolerance = learning.tolerance.value_or(is_f32 ? 1e-7 : 1e-8);
  require(tolerance >= min_tolerance && tolerance < 1,
          "--tolerance is {}, but in {} it must be at least {} and below 1", tolerance,
          get_name(precision), min_tolerance);
  learning.tolerance = tolerance;
}

void resolve_discrete(Learning& learning, int player_count) {
  require(learning.steps.has_value(), "--dynamics {} requires a duration; give --steps",
          get_dynamics_name(learning));
  require(*learning.steps >= 1 && *learning.steps <= kMaxCount,
          "--steps is {}, but must be from 1 to 2^53", *learning.steps);
  require(!learning.alternating || !learning.draws_actions(),
          "--alternating requires --feedback full, since actions are drawn simultaneously");
  if (learning.feedback == Feedback::bandit && !learning.exploration) learning.exploration = 0.1;
  resolve_fractions(learning);
  if (!learning.rules.empty()) return;
  resolve_step_sizes(learning, player_count);
  if (learning.dynamics == Dynamics::ftrl) return;
  expand_per_player(learning.lambda, 1.0, player_count, "--lambda");
  for (const double lambda : learning.lambda)
    require(lambda >= 0 && lambda <= 1, "--lambda is {}, but must be from 0 to 1", lambda);
}

}  // namespace

Learning resolve(Learning learning, int player_count, Precision precision) {
  expand_per_player(learning.regularizer, Regularizer{}, player_count, "--regularizer");
  for (const Regularizer& regularizer : learning.regularizer) {
    require(regularizer.q >= 0 && regularizer.q <= 2,
            "--regularizer has q = {}, but Tsallis's q must be from 0 to 2", regularizer.q);
  }
  resolve_written_rules(learning, player_count, precision);
  const bool is_flow = learning.dynamics == Dynamics::flow;
  if (!learning.draws_actions())
    learning.feedback = is_flow ? std::nullopt : std::optional(Feedback::full);
  check_scopes(learning);
  require(!learning.theorem_eta || learning.dynamics == Dynamics::ftrl_plus,
          "--eta theorem does not apply to --dynamics {}; it requires --dynamics ftrl+",
          get_name(learning.dynamics));
  resolve_nonnegative(learning.discount, player_count, "--discount");
  resolve_nonnegative(learning.noise, player_count, "--noise");
  is_flow ? resolve_flow(learning, player_count, precision)
          : resolve_discrete(learning, player_count);
  return learning;
}

Batch resolve(Batch batch, const RankInfo& rank_info) {
  const auto check_range = [](std::optional<std::int64_t> value, std::string_view option, int min,
                              std::int64_t max) {
    require(!value || (*value >= min && *value <= max), "{} is {}, but must be from {} to {}",
            option, value.value_or(0), min, max);
  };
  check_range(batch.trajectories, "-n", 1, kMaxCount);
  check_range(batch.first, "--first", 0, kMaxCount);
  check_range(batch.threads, "--threads", 1, kMaxThreadCount);
  check_range(batch.chunk, "--chunk", 1, kMaxCount);
  require(batch.backend != BackendChoice::reference || batch.precision == Precision::f64,
          "--backend reference computes only in f64, but --precision is f32");
  require(batch.checkpoint || !batch.checkpoint_every, "--checkpoint-every requires --checkpoint");
  if (batch.checkpoint)
    require_positive(batch.checkpoint_every.emplace(batch.checkpoint_every.value_or(60)),
                     "--checkpoint-every");
  if (!batch.threads)
    batch.threads = divide_threads(count_allowed_cores(), get_cgroup_limits().cpu_count, rank_info);
  return batch;
}

void check_random_feedback(const Learning& learning, const Shape& shape, double prior_steps) {
  const auto check_stream = [&](std::string_view source, double max_steps, int max_action_count) {
    require(prior_steps + learning.horizon() <= max_steps,
            "--steps totals {:.0f}, but {} allows at most {:.3g}", prior_steps + learning.horizon(),
            source, max_steps);
    const int action_count = std::reduce(shape.begin(), shape.end());
    require(action_count < max_action_count,
            "the game has {} actions in total, but {} requires fewer than {}", action_count, source,
            max_action_count);
  };
  std::size_t observations_per_turn = 2;
  for (const LearningRule& rule : learning.rules) {
    const language::Definition& definition = rule.definition();
    observations_per_turn = std::max(observations_per_turn, definition.step.calls.size());
    // The initial values take the stream positions of one step. A variate takes two words.
    if (language::contains_op(definition, language::Op::normal))
      check_stream(
          "normal()",
          definition.is_flow ? INFINITY : math::kMaxObservations / language::kMaxCallCount - 1,
          math::kMaxSampleWords / 2);
  }
  if (!has_random_feedback(learning)) return;
  const std::size_t turn_count = learning.alternating ? shape.size() : 1;
  // The step count of a flow is checked once its step size is known.
  check_stream(
      "random feedback",
      is_noisy_flow(learning)
          ? INFINITY
          : math::kMaxObservations / static_cast<double>(observations_per_turn * turn_count),
      math::kMaxSampleWords);
}

bool has_discount(const Learning& learning) { return has_positive_value(learning.discount); }

bool has_random_feedback(const Learning& learning) {
  return learning.draws_actions() || has_positive_value(learning.noise);
}

bool is_noisy_flow(const Learning& learning) {
  return learning.dynamics == Dynamics::flow && has_positive_value(learning.noise);
}

bool has_q_above_one(const Learning& learning) {
  return std::ranges::max(learning.regularizer, {}, &Regularizer::q).q > 1;
}

void require_differentiable(const Learning& learning, std::string_view quantities) {
  require(!has_random_feedback(learning) && !learning.adaptive,
          "{} require a deterministic, smooth map; omit --feedback, --noise and --adaptive",
          quantities);
  for (const LearningRule& rule : learning.rules) {
    const language::Definition& definition = rule.definition();
    require(!contains_op(definition.step, language::Op::normal),
            "{} require a deterministic map, but the rule {} calls normal() in its step",
            quantities, rule.name());
    require(!definition.is_flow || !language::is_discontinuous(definition),
            "{} require a continuous flow, but the rule {} has a comparison or best_response, at "
            "which its tangents would jump",
            quantities, rule.name());
  }
}

std::vector<double> make_record_times(const Learning& learning, std::vector<double> times,
                                      std::optional<double> interval) {
  const double horizon = learning.horizon();
  if (interval) {
    require(times.empty(), "give either --record or --record-every, not both");
    require_positive(*interval, "--record-every");
    require(horizon / *interval <= kMaxRecordCount,
            "--record-every {} gives {:.3g} times, but the limit is {:.0f}; use a larger interval",
            *interval, horizon / *interval, kMaxRecordCount);
    // A multiple within rounding error of the horizon is replaced by the horizon.
    for (int k = 0; k * *interval < horizon * (1 - 1e-15); ++k) times.push_back(k * *interval);
    times.push_back(horizon);
  }
  for (double& time : times) {
    if (time > horizon && time <= horizon * (1 + 1e-15)) time = horizon;
    require(time >= 0 && time <= horizon, "--record has time {}, but must be from 0 to {}", time,
            horizon);
    require(learning.dynamics == Dynamics::flow || time == std::floor(time),
            "--record has time {}, but a discrete rule requires integer times", time);
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

}  // namespace ludyn
