#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/axes.hpp"
#include "formats/limits.hpp"
#include "formats/nfg.hpp"
#include "formats/number.hpp"
#include "formats/text.hpp"

namespace ludyn::formats {
namespace {

/// The maximum number of surplus values that are counted for an error message.
constexpr std::size_t kMaxSurplusCount = 1'000'000;

/// Reads the tokens of a .nfg file: braces, commas, quoted strings and bare words.
/// Each `expected` describes the required token for an error message.
class NfgScanner : public SourceText {
 public:
  explicit NfgScanner(std::string_view source) : SourceText(source), remaining_(source) {
    advance_by(0);
  }

  /// Returns the text from the next token to the end.
  std::string_view get_remaining() const { return remaining_; }
  bool is_at_end() const { return remaining_.empty(); }
  bool is_next(char symbol) const { return remaining_.starts_with(symbol); }

  bool accept_char(char symbol) {
    if (!is_next(symbol)) return false;
    advance_by(1);
    return true;
  }

  bool accept_word(std::string_view word) {
    if (peek_word() != word) return false;
    advance_by(word.size());
    return true;
  }

  void expect_char(char symbol, std::string_view expected) {
    if (!accept_char(symbol)) throw_unexpected_token(fmt::format("'{}' {}", symbol, expected));
  }

  std::string read_string(std::string_view expected) {
    if (!is_next('"')) throw_unexpected_token(expected);
    std::string value;
    for (std::size_t k = 1; k < remaining_.size(); ++k) {
      if (remaining_[k] == '"') {
        advance_by(k + 1);
        return value;
      }
      const std::string_view pair = remaining_.substr(k, 2);
      if (pair == R"(\")" || pair == R"(\\)") ++k;
      value += remaining_[k];
    }
    throw_error_at(
        remaining_,
        R"(unterminated string; add the closing quote, and write a quote in a name as \")");
  }

  double read_number(std::string_view expected) {
    const std::string_view word = peek_word();
    if (word.empty()) throw_unexpected_token(expected);
    const auto value = try_parse_number(word);
    if (!value) throw_error_at(word, "{}", describe_number_error(word));
    advance_by(word.size());
    return *value;
  }

  int read_integer(std::string_view expected, int min_value, int max_value) {
    const std::string_view word = peek_word();
    const auto value = is_digits(strip_sign(word)) ? try_parse_number(word) : std::nullopt;
    if (!value || *value < min_value || *value > max_value) {
      throw_unexpected_token(
          fmt::format("{} (an integer from {} to {})", expected, min_value, max_value));
    }
    advance_by(word.size());
    return static_cast<int>(*value);
  }

  [[noreturn]] void throw_unexpected_token(std::string_view expected) const {
    if (is_at_end()) {
      throw_error_at(remaining_, "expected {}, but the file ends; check whether it is truncated",
                     expected);
    }
    const std::string_view token =
        remaining_.substr(0, std::max<std::size_t>(peek_word().size(), 1));
    throw_error_at(remaining_, "expected {}, but found {}{}", expected, quote_excerpt(token),
                   is_next(',') ? "; separate values with spaces, and use a decimal point" : "");
  }

 private:
  std::string_view peek_word() const {
    const auto end = std::ranges::find_if(remaining_, [](char c) {
      return is_space(c) || c == '{' || c == '}' || c == '"' || c == ',';
    });
    return {remaining_.begin(), end};
  }

  void advance_by(std::size_t size) {
    while (size < remaining_.size() && is_space(remaining_[size])) ++size;
    remaining_.remove_prefix(size);
  }

  std::string_view remaining_;
};

void read_signature(NfgScanner& scanner) {
  if (scanner.get_remaining().starts_with("EFG")) {
    scanner.throw_error_at(scanner.get_remaining(),
                           "the game is in extensive form; export its strategic form from Gambit");
  }
  if (!scanner.accept_word("NFG") || !scanner.accept_word("1") ||
      !(scanner.accept_word("R") || scanner.accept_word("D"))) {
    scanner.throw_unexpected_token("the Gambit signature 'NFG 1 R'");
  }
}

void check_player_count(const NfgScanner& scanner, std::size_t player_count) {
  if (player_count < kMaxPlayers) return;
  scanner.throw_error_at(scanner.get_remaining(),
                         "the file exceeds the limit of {} players; use fewer", kMaxPlayers);
}

constexpr std::string_view kExpectedName = "a name in double quotes or '}'";

std::vector<std::string> read_players(NfgScanner& scanner) {
  scanner.expect_char('{', "before the names of the players");
  std::vector<std::string> names;
  while (!scanner.accept_char('}')) {
    if (scanner.is_next('"')) check_player_count(scanner, names.size());
    names.push_back(scanner.read_string(kExpectedName));
  }
  return names;
}

std::vector<std::string> read_labels(NfgScanner& scanner, std::size_t prior_label_count) {
  scanner.expect_char('{', "before the names of a player's actions");
  std::vector<std::string> names;
  while (!scanner.accept_char('}')) {
    if (prior_label_count + names.size() == kMaxNames) {
      scanner.throw_error_at(scanner.get_remaining(),
                             "the file exceeds the limit of {} names; give action counts instead",
                             kMaxNames);
    }
    names.push_back(scanner.read_string(kExpectedName));
  }
  return names;
}

/// Reads each player's action count or action labels, and stores labels in `names`.
Shape read_actions(NfgScanner& scanner, Names& names) {
  const std::string_view start = scanner.get_remaining();
  scanner.expect_char('{', "before the action counts");
  const bool has_labels = scanner.is_next('{');
  Shape shape;
  while (!scanner.accept_char('}')) {
    check_player_count(scanner, shape.size());
    if (has_labels) {
      names.actions.push_back(read_labels(scanner, std::reduce(shape.begin(), shape.end())));
      shape.push_back(static_cast<int>(names.actions.back().size()));
    } else {
      shape.push_back(scanner.read_integer("an action count", 1, kMaxPayoffs));
    }
  }
  if (shape.size() != names.players.size()) {
    scanner.throw_error_at(start,
                           "{} players are named, but actions are given for {}; give one entry per "
                           "player in both lists",
                           names.players.size(), shape.size());
  }
  return shape;
}

/// Reads values to the end of the file. Throws InputError unless there are exactly `count`.
template <class ReadValue>
auto read_to_end(NfgScanner& scanner, std::size_t count, const std::string& requirement,
                 const ReadValue& read_value) {
  std::vector<decltype(read_value())> values;
  // `count` comes from the header and is untrusted, so the file size bounds the reservation.
  values.reserve(std::min(count, scanner.get_remaining().size() / 2 + 1));
  while (!scanner.is_at_end() && values.size() < count) values.push_back(read_value());
  const std::string_view end = scanner.get_remaining();
  std::size_t found_count = values.size();
  for (; !scanner.is_at_end() && found_count < count + kMaxSurplusCount; ++found_count)
    read_value();
  if (found_count != count) {
    scanner.throw_error_at(end, "{}, but the file has {}{}; correct the list or the action counts",
                           requirement, scanner.is_at_end() ? "" : "over ", found_count);
  }
  return values;
}

std::vector<double> read_payoff_body(NfgScanner& scanner, const Shape& shape) {
  const std::size_t count = count_profiles(shape) * shape.size();
  return read_to_end(scanner, count,
                     fmt::format("a {} game requires {} payoffs", format_shape(shape), count),
                     [&] { return scanner.read_number("a payoff"); });
}

/// Returns payoffs[outcome, player]. Outcome 0 is implicit, and its payoffs are 0.
std::vector<double> read_outcomes(NfgScanner& scanner, std::size_t player_count) {
  std::vector<double> outcomes(player_count);
  while (!scanner.accept_char('}')) {
    const std::string_view start = scanner.get_remaining();
    scanner.expect_char('{', "before an outcome, or '}' after the last");
    scanner.read_string("the outcome's name in double quotes");
    std::size_t count = 0;
    for (; count < kMaxSurplusCount && !scanner.accept_char('}'); ++count) {
      outcomes.push_back(scanner.read_number("a payoff or '}'"));
      scanner.accept_char(',');
    }
    if (count != player_count) {
      scanner.throw_error_at(start, "this outcome has {}{} payoffs; give {}, one per player",
                             count < kMaxSurplusCount ? "" : "at least ", count, player_count);
    }
  }
  return outcomes;
}

std::vector<double> read_outcome_body(NfgScanner& scanner, const Shape& shape) {
  const std::size_t profile_count = count_profiles(shape);
  const std::size_t player_count = shape.size();
  const std::vector<double> outcomes = read_outcomes(scanner, player_count);
  const int max_outcome_index = static_cast<int>(outcomes.size() / player_count - 1);
  const std::vector<int> outcome_indices = read_to_end(
      scanner, profile_count,
      fmt::format("a {} game requires {} outcome indices", format_shape(shape), profile_count),
      [&] { return scanner.read_integer("an outcome index", 0, max_outcome_index); });

  std::vector<double> payoffs;
  payoffs.reserve(profile_count * player_count);
  for (const int outcome : outcome_indices) {
    payoffs.append_range(std::span(outcomes).subspan(outcome * player_count, player_count));
  }
  return payoffs;
}

}  // namespace

Game parse_nfg(std::string_view text) {
  NfgScanner scanner(text);
  read_signature(scanner);
  Names names;
  names.title = scanner.read_string("the title in double quotes");
  names.players = read_players(scanner);
  const Shape shape = read_actions(scanner, names);
  if (scanner.is_next('"')) scanner.read_string("a comment");
  const std::vector<double> fortran_payoffs = scanner.accept_char('{')
                                                  ? read_outcome_body(scanner, shape)
                                                  : read_payoff_body(scanner, shape);
  return {shape, to_c_order(fortran_payoffs, get_payoff_axes(shape)), std::move(names)};
}

}  // namespace ludyn::formats
