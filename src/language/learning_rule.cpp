#include "ludyn/learning_rule.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "formats/input.hpp"
#include "formats/text.hpp"
#include "game/names.hpp"
#include "language/built_in_names.hpp"
#include "language/library.hpp"
#include "language/type_checker.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace {

std::string read_rule_file(const std::filesystem::path& path) {
  const std::uint64_t size = formats::open_byte_source(path).size;
  require(size <= language::kMaxRuleBytes, "the file has {} bytes, but the limit for a rule is {}",
          size, language::kMaxRuleBytes);
  return formats::read_text(path);
}

}  // namespace

LearningRule LearningRule::parse(std::string text, std::string name) {
  const language::Source source{name, text};
  LearningRule rule;
  rule.definition_ = std::make_shared<const language::Definition>(
      language::build_definition(source, language::parse_syntax(source)));
  rule.name_ = std::move(name);
  rule.text_ = std::move(text);
  return rule;
}

LearningRule LearningRule::load(std::string_view name_or_path) {
  std::vector<std::string_view> names;
  for (const language::LibraryEntry& entry : language::get_library()) {
    if (entry.name == name_or_path) return parse(std::string(entry.text), std::string(entry.name));
    names.push_back(entry.name);
  }
  const std::filesystem::path path(name_or_path);
  require(path.has_extension() || path.has_parent_path(),
          "unknown rule {} (give a FILE.rule, or one of {}){}",
          formats::quote_excerpt(name_or_path), fmt::join(names, ", "),
          language::suggest_replacement(name_or_path, names));
  const std::string name = to_printable(name_or_path);
  return parse(formats::with_error_context(name, [&] { return read_rule_file(path); }), name);
}

bool LearningRule::operator==(const LearningRule& other) const {
  return definition_ == other.definition_ || *definition_ == *other.definition_;
}

}  // namespace ludyn
