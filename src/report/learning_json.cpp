#include "report/json_parts.hpp"
#include "settings/learning_table.hpp"
#include "settings/written_rules.hpp"

namespace ludyn::report {
namespace {

/// Includes the texts, so that a saved result does not depend on the rules' files.
void encode_written_rules(const Learning& learning, Json& json) {
  json["dynamics"] = get_dynamics_name(learning);
  for (const LearningRule& rule : learning.rules) {
    const auto observations =
        rule.definition().observations | std::views::transform(&language::Observation::name);
    json["rules"].push_back(
        {{"name", rule.name()}, {"text", rule.text()}, {"observations", encode(observations)}});
  }
  json["parameters"] = Json::object();
  for (const std::string& name : list_parameter_names(learning))
    json["parameters"][name] = encode(get_declared_values(learning, name));
}

void decode_written_rules(const Json& json, Learning& learning) {
  for (const Json& rule : json.at("rules")) {
    learning.rules.push_back(LearningRule::parse(rule.at("text").get<std::string>(),
                                                 rule.at("name").get<std::string>()));
    learning.dynamics = get_dynamics(learning.rules.back());
  }
  for (const auto& [name, values] : json.at("parameters").items()) {
    for (const Json& value : values)
      learning.parameters[name].push_back(value.is_null() ? 0 : value.get<double>());
  }
}

}  // namespace

Json encode_learning(const Learning& learning) {
  Json json;
  for_each_learning_setting(
      [&]<class Member>(const LearningSetting& setting, Member Learning::* member) {
        using Value = RemoveOptional<Member>::type;
        const std::optional<Value> value = learning.*member;
        if (!value || !setting.applies_to(learning)) return;
        if constexpr (std::is_enum_v<Value>) {
          json[setting.key] = get_name(*value);
        } else if constexpr (std::is_same_v<Value, std::vector<Regularizer>>) {
          for (const Regularizer& regularizer : *value)
            json[setting.key].push_back(regularizer.name());
        } else if (const Json encoded = *value; !encoded.empty()) {
          json[setting.key] = encoded;
        }
      });
  if (!learning.rules.empty()) encode_written_rules(learning, json);
  return json;
}

Learning decode_learning(const Json& json) {
  Learning learning;
  if (json.contains("rules")) decode_written_rules(json, learning);
  for_each_learning_setting([&]<class Member>(const LearningSetting& setting,
                                              Member Learning::* member) {
    using Value = RemoveOptional<Member>::type;
    if (!json.contains(setting.key) && setting.key != "dynamics" && setting.key != "regularizer")
      return;
    if (setting.key == "dynamics" && !learning.rules.empty()) return;
    const Json& value = json.at(setting.key);
    if constexpr (std::is_enum_v<Value>) {
      learning.*member = parse_value<Value>(value.get<std::string>());
    } else if constexpr (std::is_same_v<Value, std::vector<Regularizer>>) {
      for (const Json& name : value)
        (learning.*member).push_back(Regularizer::parse(name.get<std::string>()));
    } else {
      learning.*member = value.get<Value>();
    }
  });
  return learning;
}

}  // namespace ludyn::report
