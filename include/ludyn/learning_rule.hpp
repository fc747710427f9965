#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace ludyn {

namespace language {
struct Definition;
}

/// One player's learning rule, in the language of docs/rule-language.md.
class LearningRule {
 public:
  /// Throws InputError with the line, the column and the cause of the first error.
  static LearningRule parse(std::string text, std::string name = "rule");
  /// A shipped rule by its name, or a FILE.rule.
  static LearningRule load(std::string_view name_or_path);

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }
  const language::Definition& definition() const { return *definition_; }
  /// Compares the definitions, which omit the rule's name, its comments and its layout.
  bool operator==(const LearningRule& other) const;

 private:
  LearningRule() = default;

  std::string name_, text_;
  std::shared_ptr<const language::Definition> definition_;
};

}  // namespace ludyn
