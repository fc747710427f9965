// The column names of a table with a row per profile, such as a1,a2,u1,u2 or Ann,Bo,payoff_Ann,...
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "formats/profile_table.hpp"
#include "formats/text.hpp"

namespace ludyn::formats {
namespace {

using Words = std::vector<std::string>;

constexpr auto kPayoffWords = std::to_array<std::string_view>(
    {"payoff", "payoffs", "utility", "reward", "profit", "value", "u", "pi"});
constexpr auto kCostWords =
    std::to_array<std::string_view>({"cost", "costs", "loss", "losses", "latency", "penalty"});
/// Words that identify no player.
constexpr auto kGenericWords = std::to_array<std::string_view>(
    {"action", "strategy", "choice", "move", "player", "p", "a", "s", "of", "to", "for"});

/// Words that mark a statistic of a payoff's sample.
constexpr auto kStatisticWords =
    std::to_array<std::string_view>({"std", "sd", "stdev", "se", "sem", "stderr", "err", "error",
                                     "var", "variance", "ci", "count"});

/// Splits `name` into lowercase runs of letters and of digits: "Payoff_P2" gives payoff, p, 2.
Words split_words(std::string_view name) {
  Words words;
  int previous_class = 0;
  for (const char c : to_lowercase(name)) {
    const bool is_letter = (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80;
    const int character_class = is_digit(c) ? 1 : is_letter ? 2 : 0;
    if (character_class != 0 && character_class != previous_class) words.emplace_back();
    if (character_class != 0) words.back() += c;
    previous_class = character_class;
  }
  return words;
}

bool is_payoff_word(const std::string& word) { return std::ranges::contains(kPayoffWords, word); }

/// Concatenates the words of a column name that identify the player, except `common_words`.
std::string get_player_key(std::string_view name, const Words& common_words = {}) {
  std::string key;
  for (const std::string& word : split_words(name)) {
    if (!is_payoff_word(word) && !std::ranges::contains(kGenericWords, word) &&
        !std::ranges::contains(common_words, word))
      key += word;
  }
  return key;
}

/// A word that is common to all `names`, as in row_score and col_score, identifies no player.
Words get_player_keys(std::span<const std::string_view> names) {
  Words common_words = names.size() < 2 ? Words{} : split_words(names[0]);
  for (const std::string_view name : names) {
    const Words words = split_words(name);
    std::erase_if(common_words,
                  [&](const std::string& word) { return !std::ranges::contains(words, word); });
  }
  Words keys;
  for (const std::string_view name : names) keys.push_back(get_player_key(name, common_words));
  return keys;
}

}  // namespace

bool is_payoff_column_name(std::string_view name) {
  const Words words = split_words(name);
  // "U" alone is the action Up, not a utility.
  return std::ranges::any_of(words, is_payoff_word) && words != Words{"u"};
}

bool is_cost_column_name(std::string_view name) {
  const Words words = split_words(name);
  return std::ranges::find_first_of(words, kCostWords) != words.end();
}

std::string get_player_name(std::string_view action_column_name) {
  return is_digits(get_player_key(action_column_name))
             ? ""
             : CsvDocument::unescape_cell(action_column_name);
}

bool are_player_payoffs(std::span<const std::string_view> action_names,
                        std::span<const std::string_view> payoff_names) {
  const Words first_words = split_words(payoff_names[0]);
  bool is_one_quantity = !first_words.empty();
  for (const std::string_view name : payoff_names) {
    const Words words = split_words(name);
    if (std::ranges::find_first_of(words, kStatisticWords) != words.end()) return false;
    is_one_quantity = is_one_quantity && !words.empty() &&
                      (words[0][0] == first_words[0][0] || words.back() == first_words.back());
  }
  return is_one_quantity || std::ranges::all_of(payoff_names, is_payoff_column_name) ||
         std::ranges::is_permutation(get_player_keys(action_names), get_player_keys(payoff_names));
}

std::vector<std::size_t> order_by_player_number(std::span<const std::string_view> names) {
  const Words keys = get_player_keys(names);
  std::vector<std::size_t> order(keys.size());
  std::ranges::iota(order, 0);
  if (std::ranges::all_of(keys, is_digits)) {
    std::ranges::stable_sort(order, {}, [&](auto k) { return std::pair(keys[k].size(), keys[k]); });
  }
  return order;
}

std::vector<std::size_t> match_payoff_columns(std::span<const std::string_view> action_names,
                                              std::span<const std::string_view> payoff_names) {
  const Words payoff_keys = get_player_keys(payoff_names);
  const std::vector<std::size_t> by_number = order_by_player_number(payoff_names);
  std::vector<std::size_t> by_key;
  for (const std::string& key : get_player_keys(action_names)) {
    by_key.push_back(std::ranges::find(payoff_keys, key) - payoff_keys.begin());
  }
  return std::ranges::is_permutation(by_key, by_number) ? by_key : by_number;
}

}  // namespace ludyn::formats
