#include "settings/learning_table.hpp"

#include "ludyn/sweep.hpp"
#include "settings/resolve.hpp"
#include "settings/rule_options.hpp"
#include "settings/written_rules.hpp"

namespace ludyn {
namespace {

using enum LearningSetting::Trait;

// A scope may depend only on earlier settings. Checkpoints of sweeps store the order of the lists.
// clang-format off
constexpr auto kLearningSettings = std::to_array<LearningSetting>({
    {"dynamics", &Learning::dynamics, Scope::all, "RULE",
     "flow, ftrl, ftrl+, a name from `ludyn rules`, FILE.rule, or a list with one per player [flow]"},
    {"regularizer", &Learning::regularizer, Scope::all, "LIST",
     "entropy, euclidean, log-barrier or tsallis:Q [entropy]"},
    {"time", &Learning::time, Scope::flow, "T", "Duration of the flow", kDuration},
    {"tolerance", &Learning::tolerance, Scope::flow, "E",
     "Integration error per time scale of the game [1e-8; f32 1e-7; --noise 1e-4]"},
    {"steps", &Learning::steps, Scope::discrete, "T", "Number of steps of a discrete rule", kDuration},
    {"eta", &Learning::eta, Scope::all, "LIST",
     "Step size [0.1], the flow's learning rate [1], or `theorem` for ftrl+"},
    {"decay", &Learning::decay, Scope::discrete, "P", "Decay exponent: step t has size eta / t^P [0]",
     kFraction | kBuiltInOnly},
    {"lead_eta", &Learning::lead_eta, Scope::ftrl_plus, "LIST",
     "For ftrl+: extrapolation step size [--eta]", kBuiltInOnly, &Learning::eta},
    {"lead_decay", &Learning::lead_decay, Scope::ftrl_plus, "P",
     "Decay exponent of the extrapolation step size [--decay]", kFraction | kBuiltInOnly,
     &Learning::decay},
    {"lambda", &Learning::lambda, Scope::ftrl_plus, "LIST",
     "For ftrl+: 1 is mirror-prox, and 0 is optimistic FTRL [1]", kBuiltInOnly},
    {"alternating", &Learning::alternating, Scope::ftrl, "", "For ftrl: the players update in turn"},
    {"discount", &Learning::discount, Scope::all, "LIST",
     "Rate at which scores are discounted, as in Q-learning [0]", kBuiltInOnly},
    {"adaptive", &Learning::adaptive, Scope::ftrl_plus, "",
     "For ftrl+: each player scales --eta [1] by its observed payoffs", kNonsmooth | kBuiltInOnly},
    {"feedback", &Learning::feedback, Scope::discrete, "KIND",
     "full, sampled (payoffs at drawn actions) or bandit [full]", kNonsmooth},
    {"noise", &Learning::noise, Scope::all, "LIST",
     "Standard deviation of Gaussian payoff noise; Brownian in the flow [0]", kNonsmooth},
    {"exploration", &Learning::exploration, Scope::sampling, "E",
     "Weight of uniform play in drawing actions [0; bandit 0.1]", kNonsmooth | kFraction},
    {"exploration_decay", &Learning::exploration_decay, Scope::sampling, "P",
     "Decay exponent: the weight at step t is E / t^P [0]", kNonsmooth | kFraction},
    {"lead_exploration", &Learning::lead_exploration, Scope::sampling_ftrl_plus, "E",
     "For ftrl+: exploration in the extrapolation [--exploration]",
     kNonsmooth | kFraction | kBuiltInOnly, &Learning::exploration},
    {"lead_exploration_decay", &Learning::lead_exploration_decay, Scope::sampling_ftrl_plus, "P",
     "Decay exponent of --lead-exploration [--exploration-decay]",
     kNonsmooth | kFraction | kBuiltInOnly, &Learning::exploration_decay}});
// clang-format on

/// A rule's name in the literature.
struct RuleAlias {
  std::string_view name;
  Dynamics dynamics;
  bool requires_entropy;
  std::optional<double> lambda{};
};

constexpr std::array kRuleAliases{
    RuleAlias{"replicator", Dynamics::flow, true}, RuleAlias{"q-learning", Dynamics::flow, true},
    RuleAlias{"mwu", Dynamics::ftrl, true}, RuleAlias{"omwu", Dynamics::ftrl_plus, true, 0},
    RuleAlias{"mirror-prox", Dynamics::ftrl_plus, false, 1}};

std::vector<std::string> list_rule_names() {
  std::vector<std::string> names = list_names<Dynamics>();
  for (const RuleAlias& alias : kRuleAliases) names.emplace_back(alias.name);
  return names;
}

SettingList<Learning> bind_learning_settings(bool is_smooth) {
  SettingList<Learning> settings;
  for_each_learning_setting([&](const LearningSetting& setting, auto member) {
    if (is_smooth && (setting.traits & kNonsmooth) != 0) return;
    std::vector<std::string> keywords;
    if (setting.key == "eta") keywords = {"theorem"};
    settings.emplace_back(member, setting.get_option_name(), std::string(setting.placeholder),
                          std::string(setting.help), keywords);
    if (setting.key != "dynamics") return;
    settings.back().option.type = OptionType::rules;
    settings.back().option.choices = list_rule_names();
    settings.back().read = [](const OptionValues&, Learning&) {};  // see read_dynamics
  });
  settings.emplace_back(&Learning::discount, "--temperature", "LIST",
                        "Alias of --discount; for a written rule, its parameter `temperature`");
  return settings;
}

void apply_alias(const RuleAlias& alias, const OptionValues& values, const Start& start,
                 Learning& learning) {
  const auto axes = values.get_all<SweepAxis>("--over");
  const auto is_swept = [&](Swept parameter) {
    return std::ranges::contains(axes, parameter, &SweepAxis::parameter);
  };
  learning.dynamics = alias.dynamics;
  const bool is_entropy =
      !is_swept(Swept::q) &&
      std::ranges::all_of(learning.regularizer, [](Regularizer h) { return h.q == 1; });
  require(!alias.requires_entropy || is_entropy,
          "--dynamics {} requires the entropy regularizer; for another, use --dynamics {}",
          alias.name, get_name(alias.dynamics));
  if (alias.requires_entropy && learning.regularizer.empty()) learning.regularizer = {{1}};
  require(alias.name != "q-learning" || !inherit_settings(learning, start).discount.empty() ||
              is_swept(Swept::discount),
          "--dynamics q-learning requires --temperature");
  if (!alias.lambda) return;
  require(!is_swept(Swept::lambda) &&
              std::ranges::all_of(learning.lambda,
                                  [&](double lambda) { return lambda == *alias.lambda; }),
          "--dynamics {} sets --lambda to {}; for another value, use --dynamics ftrl+", alias.name,
          *alias.lambda);
  if (learning.lambda.empty()) learning.lambda = {*alias.lambda};
}

void read_dynamics(const OptionValues& values, const Start& start, Learning& learning) {
  const std::vector<std::string>& texts = values.get_texts("--dynamics");
  const std::vector<std::string> names = list_rule_names();
  const auto found = texts.size() == 1 ? std::ranges::find(names, texts[0]) : names.end();
  if (found == names.end()) {
    learning.rules = formats::with_error_context("--dynamics", [&] { return load_rules(texts); });
    learning.dynamics = get_dynamics(learning.rules.front());
    return;
  }
  learning.uses_built_in_rule = true;
  if (const auto* alias = std::ranges::find(kRuleAliases, *found, &RuleAlias::name);
      alias != kRuleAliases.end()) {
    apply_alias(*alias, values, start, learning);
  } else {
    learning.dynamics = parse_value<Dynamics>(*found);
  }
}

/// `previous` is resolved, and `learning` may have one rule for all players.
bool has_same_rule(const Learning& learning, const Learning& previous) {
  if (learning.rules.empty())
    return previous.rules.empty() && learning.dynamics == previous.dynamics;
  if (learning.rules.size() > 1) return learning.rules == previous.rules;
  return !previous.rules.empty() &&
         std::ranges::count(previous.rules, learning.rules[0]) == std::ssize(previous.rules);
}

}  // namespace

std::string LearningSetting::get_option_name() const {
  std::string name = fmt::format("--{}", key);
  std::ranges::replace(name, '_', '-');
  return name;
}

bool LearningSetting::applies_to(const Learning& learning) const {
  if ((traits & kBuiltInOnly) != 0 && !learning.rules.empty()) return false;
  const bool is_flow = learning.dynamics == Dynamics::flow;
  const bool is_plus = learning.dynamics == Dynamics::ftrl_plus;
  const bool is_sampling = !is_flow && learning.draws_actions();
  return std::array{true,
                    is_flow,
                    !is_flow,
                    !is_flow && !is_plus,
                    is_plus,
                    is_sampling,
                    is_sampling && is_plus}[static_cast<int>(scope)];
}

std::span<const LearningSetting> get_learning_settings() { return kLearningSettings; }

OptionList list_learning_options(bool is_smooth) {
  return concatenate({get_options(bind_learning_settings(is_smooth)), {kSetOption}});
}

Learning read_learning(const OptionValues& values, const Start& start) {
  require(!values.has("--discount") || !values.has("--temperature"),
          "--temperature is an alias of --discount; give only one");
  static const SettingList<Learning> settings = bind_learning_settings(false);
  Learning learning = read_settings(settings, values);
  learning.theorem_eta = values.get("--eta") == "theorem";
  if (values.has("--dynamics")) {
    read_dynamics(values, start, learning);
  } else if (const auto* continuation = std::get_if<Continuation>(&start)) {
    learning.dynamics = continuation->learning.dynamics;
    learning.rules = continuation->learning.rules;
  }
  read_rule_parameters(values, learning);
  return learning;
}

std::string append_alias_notes(const std::string& message, const OptionValues& values,
                               const Learning& learning) {
  if (!learning.rules.empty()) return message;
  std::string notes;
  const auto add_note = [&](const std::string& alias, const std::string& name) {
    if (alias != name && message.contains(name)) notes += fmt::format(" ({} sets {})", alias, name);
  };
  if (values.has("--temperature")) add_note("--temperature", "--discount");
  if (const auto rule = values.get("--dynamics"))
    add_note("--dynamics " + *rule, fmt::format("--dynamics {}", get_name(learning.dynamics)));
  for (const std::string& axis : values.get_all<std::string>("--over")) {
    add_note("--over " + split_list(axis, '=').front(),
             fmt::format("--over {}", get_name(SweepAxis::parse(axis).parameter)));
  }
  return message + notes;
}

void check_scopes(const Learning& learning) {
  constexpr std::array kRequirements{
      "",
      "--dynamics flow; a discrete rule takes --steps",
      "--dynamics ftrl or ftrl+; the flow takes --time and --tolerance",
      "--dynamics ftrl",
      "--dynamics ftrl+",
      "a discrete rule with --feedback sampled or bandit",
      "--dynamics ftrl+ with --feedback sampled or bandit"};
  const auto get_requirement = [&](const LearningSetting& setting) {
    if (learning.rules.empty()) return kRequirements[static_cast<int>(setting.scope)];
    if ((setting.traits & kBuiltInOnly) != 0)
      return "a built-in rule; a written rule declares its own parameters, which --set changes";
    if (setting.scope == Scope::flow) return "a flow; a discrete rule takes --steps";
    return setting.scope == Scope::sampling
               ? kRequirements[static_cast<int>(setting.scope)]
               : "a discrete rule; a flow takes --time and --tolerance";
  };
  for_each_learning_setting(
      [&]<class Value>(const LearningSetting& setting, Value Learning::* member) {
        if (learning.*member == Value{} || setting.applies_to(learning)) return;
        throw InputError(
            fmt::format("{} does not apply to --dynamics {}{}; it requires {}",
                        setting.get_option_name(), get_dynamics_name(learning),
                        learning.feedback == Feedback::full && setting.scope >= Scope::sampling
                            ? " with full feedback"
                            : "",
                        get_requirement(setting)));
      });
}

Learning inherit_settings(Learning learning, const Start& start) {
  const auto* continuation = std::get_if<Continuation>(&start);
  if (continuation == nullptr) return learning;
  const Learning& previous = continuation->learning;
  if (learning.regularizer.empty()) learning.regularizer = previous.regularizer;
  if (learning.rules.empty() && !learning.uses_built_in_rule) learning.rules = previous.rules;
  if (!has_same_rule(learning, previous)) return learning;
  learning.dynamics = previous.dynamics;
  for (const auto& parameter : previous.parameters) {
    if (parameter.first != "eta" || learning.eta.empty()) learning.parameters.insert(parameter);
  }
  // The flow's integrator, and with it the default tolerance, depends on whether it has noise.
  const bool resets_tolerance = !learning.tolerance && !learning.noise.empty() &&
                                is_noisy_flow(learning) != is_noisy_flow(previous);
  for_each_learning_setting(
      [&]<class Value>(const LearningSetting& setting, Value Learning::* member) {
        // A setting that equalled its default source keeps following that source.
        const bool is_derived =
            setting.default_source &&
            previous.*member == previous.*std::get<Value Learning::*>(*setting.default_source);
        if ((setting.traits & kDuration) == 0 && !is_derived && setting.applies_to(learning) &&
            learning.*member == Value{})
          learning.*member = previous.*member;
      });
  if (resets_tolerance) learning.tolerance.reset();
  return learning;
}

}  // namespace ludyn
