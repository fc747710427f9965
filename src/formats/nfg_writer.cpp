#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "formats/axes.hpp"
#include "formats/nfg.hpp"
#include "game/names.hpp"

namespace ludyn::formats {
namespace {

/// Gambit rejects control characters and irregular spaces in a name, and cannot close a string that
/// ends in a backslash. OpenSpiel has no escapes, and ends the list of players at the name "}".
std::string to_portable_name(std::string_view name) {
  std::string text = normalize_spaces(name);
  std::ranges::replace(text, '"', '\'');
  if (text.ends_with('\\')) text.back() = '/';
  return text == "}" ? ")" : text;
}

/// Gambit does not unescape a doubled backslash, so only a backslash before another is escaped.
std::string quote_name(std::string_view original) {
  const std::string name = to_portable_name(original);
  std::string text = "\"";
  for (std::size_t k = 0; k < name.size(); ++k) {
    if (name[k] == '\\' && name[k + 1] == '\\') text += '\\';
    text += name[k];
  }
  return text + '"';
}

/// Appends the shortest round-trip form of `number`. Gambit rejects the plus sign in "1e+20".
void append_number(std::string& text, double number) {
  std::array<char, 32> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  text.append(digits.data(), std::remove(digits.data(), end, '+'));
}

}  // namespace

void encode_nfg(const Game& game, const ByteSink& sink) {
  // OpenSpiel reads action counts, but not action labels.
  sink(fmt::format("NFG 1 R {} {{ {} }} {{ {} }}\n\n", quote_name(game.names().title),
                   fmt::join(game.names().players | std::views::transform(quote_name), " "),
                   fmt::join(game.shape(), " ")));
  const Axes axes = get_payoff_axes(game.shape());
  const auto fortran_payoffs = to_c_order(game.payoffs(), {axes.rbegin(), axes.rend()});
  std::string line;
  for (std::size_t profile = 0; profile < game.profiles(); ++profile) {
    line.clear();
    for (int i = 0; i < game.players(); ++i) {
      append_number(line, fortran_payoffs[profile * game.players() + i]);
      line += i + 1 < game.players() ? ' ' : '\n';
    }
    sink(line);
  }
}

}  // namespace ludyn::formats
