// The command that lists the shipped rules, or prints one.

#include "commands/common.hpp"
#include "language/definition.hpp"
#include "language/library.hpp"
#include "report/json_parts.hpp"
#include "report/text_parts.hpp"

namespace ludyn::cli {
namespace {

/// The comment on the first line, if any.
std::string get_rule_description(const LearningRule& rule) {
  const std::string& text = rule.text();
  return text.starts_with("# ") ? text.substr(2, text.find_first_of("\r\n") - 2) : "";
}

report::Json encode_rule_entry(const LearningRule& rule, bool is_built_in) {
  report::Json defaults = report::Json::object();
  for (const auto& [name, value] : rule.definition().parameters) defaults[name] = value;
  return {{"name", rule.name()},     {"description", get_rule_description(rule)},
          {"built_in", is_built_in}, {"is_flow", rule.definition().is_flow},
          {"parameters", defaults},  {"text", rule.text()}};
}

CommandResult list_library_rules() {
  report::Json json = report::encode_header("rules");
  std::vector<report::Cells> rows;
  for (const bool is_built_in : {false, true}) {
    rows.push_back({is_built_in ? "Built-in rules" : "Shipped rules"});
    for (const language::LibraryEntry& entry : language::get_library()) {
      if (entry.is_built_in != is_built_in) continue;
      const LearningRule rule = LearningRule::load(entry.name);
      json["rules"].push_back(encode_rule_entry(rule, is_built_in));
      rows.push_back({"  " + rule.name(), rule.definition().is_flow ? "flow" : "step",
                      get_rule_description(rule)});
    }
  }
  return {json, report::format_table(rows, "") +
                    "\n`ludyn rules NAME > my.rule` saves a template, and `--dynamics my.rule` "
                    "runs it.\n"};
}

CommandResult run_rules(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.get("NAME");
  if (!name) return list_library_rules();
  const LearningRule rule = LearningRule::load(*name);
  const auto is_built_in = [&](const language::LibraryEntry& entry) {
    return entry.is_built_in && entry.name == *name;
  };
  report::Json json = report::encode_header("rules");
  json.update(encode_rule_entry(rule, std::ranges::any_of(language::get_library(), is_built_in)));
  return {json, rule.text()};
}

}  // namespace

Command make_rules_command() {
  return {
      "rules",
      "List the shipped learning rules, or print one as a template",
      {{"NAME", OptionType::file, "[RULE]", "A rule to print, or a FILE.rule to check and print"},
       kJsonOption},
      run_rules};
}

}  // namespace ludyn::cli
