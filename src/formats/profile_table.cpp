#include "formats/profile_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "formats/matrix.hpp"
#include "formats/number.hpp"
#include "formats/table_cell.hpp"
#include "formats/text.hpp"

namespace ludyn::formats {
namespace {

/// A column's distinct cells: ascending if all are numbers, and otherwise by first appearance.
struct ActionColumn {
  std::size_t column = 0;
  bool is_numeric = true;
  std::vector<std::string_view> labels{};
  std::vector<int> action_by_row{};
};

ActionColumn read_action_column(std::span<const CsvDocument::Row> rows, std::size_t column) {
  ActionColumn result{column};
  std::map<std::string_view, int> actions;
  for (const CsvDocument::Row& row : rows) {
    if (actions.emplace(row[column], 0).second) result.labels.push_back(row[column]);
  }
  result.is_numeric = std::ranges::all_of(result.labels, looks_numeric);
  if (std::ranges::all_of(result.labels,
                          [](auto label) { return try_parse_number(label).has_value(); })) {
    std::ranges::stable_sort(result.labels, {},
                             [](auto label) { return *try_parse_number(label); });
  }
  for (int k = 0; k < std::ssize(result.labels); ++k) actions[result.labels[k]] = k;
  for (const CsvDocument::Row& row : rows) result.action_by_row.push_back(actions[row[column]]);
  return result;
}

/// numpy.savetxt writes the action 1 as 1.000000000000000000e+00.
std::string to_action_name(std::string_view cell) {
  const auto number =
      cell.find_first_of("+-", 1) != std::string_view::npos ? try_parse_number(cell) : std::nullopt;
  return number ? fmt::to_string(*number) : CsvDocument::unescape_cell(cell);
}

class ProfileTableParser {
 public:
  ProfileTableParser(const CsvDocument& csv, std::optional<MatrixKind> matrix)
      : csv_(csv), matrix_(matrix) {}

  std::optional<Game> read() {
    const bool is_profile_table =
        find_body() && (assign_columns_by_name() || assign_columns_by_position());
    if (!is_profile_table || !check_payoff_names()) return std::nullopt;
    return make_game();
  }

 private:
  /// Splits the rows into title, header and body, and skips an index column.
  bool find_body() {
    std::span<const CsvDocument::Row> leading_rows = csv_.rows();
    const auto first = std::ranges::find_if(leading_rows, &CsvDocument::Row::has_numbers);
    rows_ = {first, leading_rows.end()};
    leading_rows = {leading_rows.begin(), first};
    if (rows_.size() < 2) return false;
    end_column_ = std::ranges::max(rows_ | std::views::transform(&CsvDocument::Row::width));
    const CsvDocument::Row& comment = csv_.comment_header();
    if (!leading_rows.empty() && leading_rows.back().width() == end_column_) {
      header_ = &leading_rows.back();
      leading_rows = leading_rows.first(leading_rows.size() - 1);
    } else if (std::ranges::count_if(comment.cells, is_payoff_column_name) >= 2) {
      header_ = &comment;
    }
    if (!leading_rows.empty()) title_ = leading_rows[0][leading_rows[0].find_first_nonempty()];
    // An index column has distinct integers. With several players, an action column has repeats.
    const bool is_unnamed = header_ != nullptr && (*header_)[0].empty();
    if (rows_.size() >= 4 && is_digits(rows_[0][0]) &&
        (is_unnamed || (end_column_ >= 5 && end_column_ % 2 == 1)) &&
        has_distinct_rows(read_action_column(rows_, 0))) {
      begin_column_ = 1;
    }
    return true;
  }

  /// Uses a header that names the payoff columns. They may be in any position.
  bool assign_columns_by_name() {
    if (header_ == nullptr || (*header_)[begin_column_].empty()) return false;
    std::vector<std::size_t> other_columns;
    for (std::size_t column = begin_column_; column < end_column_; ++column) {
      (is_payoff_column_name((*header_)[column]) ? payoff_columns_ : other_columns)
          .push_back(column);
    }
    if (!has_valid_column_counts(other_columns.size(), payoff_columns_.size())) return false;
    for (const std::size_t k : order_by_player_number(get_column_names(other_columns)))
      action_columns_.push_back(read_action_column(rows_, other_columns[k]));
    if (other_columns.size() == 1) return !matrix_ && !(*header_)[0].contains('\\');
    // Row labels are distinct, and a matrix may have a column called "value".
    return !has_distinct_rows(action_columns_[0]) || has_each_profile_once();
  }

  /// Treats the leading columns as actions if their cells enumerate the profiles.
  bool assign_columns_by_position() {
    const std::size_t column_count = end_column_ - begin_column_;
    if (rows_.size() < 4 || column_count < 3) return false;
    const std::size_t expected_player_count = std::max<std::size_t>(column_count / 2, 2);
    if (has_valid_column_counts(expected_player_count, column_count - expected_player_count)) {
      split_columns(expected_player_count);
      if (is_profile_layout()) return true;
    }
    for (std::size_t player_count = 2; player_count < column_count && player_count <= kMaxPlayers;
         ++player_count) {
      split_columns(player_count);
      if (count_combinations() > static_cast<double>(rows_.size())) break;
      const bool is_unambiguous =
          has_two_text_columns() ||
          std::ranges::any_of(get_column_names(payoff_columns_), is_payoff_column_name);
      if (has_repeats_in_two_columns() && has_each_profile_once() &&
          (is_unambiguous || (rows_.size() > 4 && !matrix_))) {
        csv_.throw_error_at(rows_[0][begin_column_ + player_count],
                            "the first {0} columns list the profiles of {0} players, but the "
                            "payoff column count is {1}; keep one payoff column per player{2}",
                            player_count, column_count - player_count,
                            is_unambiguous ? "" : kMatrixRemedy);
      }
    }
    return false;
  }

  bool is_profile_layout() const {
    if (!has_repeats_in_two_columns()) return false;
    if (has_two_text_columns()) return true;
    const bool is_complete = has_each_profile_once();
    if (is_complete) {
      // Four rows of small integers often contain all four pairs by chance.
      const int evidence_count =
          (header_ != nullptr) + (rows_.size() > 4) + is_in_lexicographic_order();
      const bool has_text = !std::ranges::all_of(action_columns_, &ActionColumn::is_numeric);
      if (has_text || (evidence_count >= 2 && (header_ != nullptr || !matrix_))) return true;
    }
    if (matrix_ || !(is_complete || is_nearly_complete())) return false;
    csv_.throw_error_at(rows_[0][begin_column_],
                        "the first {} columns may be actions, with a row per profile; if they "
                        "are, use a header such as a1,a2,u1,u2{}",
                        action_columns_.size(), kMatrixRemedy);
  }

  /// Rejects columns such as win_rate,games. Returns false if the table is one matrix instead.
  bool check_payoff_names() const {
    const std::vector<std::string_view> names = get_column_names(payoff_columns_);
    if (!names.empty() && std::ranges::all_of(names, is_cost_column_name)) {
      csv_.throw_error_at(names[0],
                          "the column {} appears to contain costs, but players maximize "
                          "payoffs; negate the values, and name the columns u1, u2, ...",
                          quote_excerpt(names[0]));
    }
    if (names.size() < 2 || are_player_payoffs(get_action_column_names(), names)) return true;
    if (matrix_ && std::ranges::all_of(action_columns_, &ActionColumn::is_numeric)) return false;
    csv_.throw_error_at(names[0],
                        "this table has a row per profile, but the columns {} may not be one "
                        "payoff per player; if they are, name them u1, u2, ...; if one column "
                        "is a matrix of two players, delete the others",
                        fmt::join(names | std::views::transform(quote_excerpt), ", "));
  }

  /// Empty if there is no header.
  std::vector<std::string_view> get_column_names(std::ranges::range auto&& columns) const {
    if (header_ == nullptr) return {};
    return {std::from_range,
            columns | std::views::transform([&](auto k) { return (*header_)[k]; })};
  }

  std::vector<std::string_view> get_action_column_names() const {
    return get_column_names(action_columns_ | std::views::transform(&ActionColumn::column));
  }

  static bool has_valid_column_counts(std::size_t player_count, std::size_t payoff_column_count) {
    return player_count >= 1 && player_count <= kMaxPlayers &&
           (payoff_column_count == player_count || (player_count == 2 && payoff_column_count == 1));
  }

  void split_columns(std::size_t player_count) {
    action_columns_.clear();
    for (std::size_t i = 0; i < player_count; ++i)
      action_columns_.push_back(read_action_column(rows_, begin_column_ + i));
    payoff_columns_.assign_range(std::views::iota(begin_column_ + player_count, end_column_));
  }

  bool has_distinct_rows(const ActionColumn& player) const {
    return player.labels.size() == rows_.size();
  }

  /// Whether the column has at least two actions and a repeated one. An empty cell indicates a
  /// merged grid label instead.
  bool has_repeated_actions(const ActionColumn& player) const {
    return player.labels.size() >= 2 && !has_distinct_rows(player) &&
           !std::ranges::contains(player.labels, "");
  }

  bool has_repeats_in_two_columns() const {
    return std::ranges::count_if(action_columns_,
                                 [&](const auto& p) { return has_repeated_actions(p); }) >= 2;
  }

  bool has_two_text_columns() const {
    return std::ranges::count_if(action_columns_, [&](const ActionColumn& player) {
             return has_repeated_actions(player) &&
                    std::ranges::none_of(player.labels, looks_numeric);
           }) >= 2;
  }

  /// Returns the product of the action counts, as a double to avoid integer overflow.
  double count_combinations() const {
    return std::ranges::fold_left(get_shape(), 1.0, std::multiplies{});
  }

  /// Returns each row's profile index. In Game's order the last player's action varies fastest.
  std::vector<std::size_t> compute_profile_indices(bool is_last_fastest = true) const {
    std::vector<std::size_t> indices(rows_.size());
    for (std::size_t i = 0; i < action_columns_.size(); ++i) {
      const ActionColumn& player =
          action_columns_[is_last_fastest ? i : action_columns_.size() - 1 - i];
      for (std::size_t row = 0; row < indices.size(); ++row) {
        indices[row] = indices[row] * player.labels.size() + player.action_by_row[row];
      }
    }
    return indices;
  }

  std::size_t count_distinct_profiles() const {
    return std::set(std::from_range, compute_profile_indices()).size();
  }

  bool has_each_profile_once() const {
    return count_combinations() == static_cast<double>(rows_.size()) &&
           count_distinct_profiles() == rows_.size();
  }

  /// Whether at most a quarter of the profiles is missing, and at most one row repeats another.
  bool is_nearly_complete() const {
    return rows_.size() > 4 && 0.75 * count_combinations() <= static_cast<double>(rows_.size()) &&
           count_distinct_profiles() + 1 >= rows_.size();
  }

  bool is_in_lexicographic_order() const {
    return std::ranges::is_sorted(compute_profile_indices(true)) ||
           std::ranges::is_sorted(compute_profile_indices(false));
  }

  Shape get_shape() const {
    Shape shape;
    for (const auto& player : action_columns_)
      shape.push_back(static_cast<int>(player.labels.size()));
    return shape;
  }

  std::string describe_profile(std::size_t index) const {
    std::vector<std::string> labels;
    for (const ActionColumn& player : action_columns_ | std::views::reverse) {
      labels.push_back(quote_excerpt(player.labels[index % player.labels.size()]));
      index /= player.labels.size();
    }
    return fmt::format("({})", fmt::join(labels | std::views::reverse, ", "));
  }

  /// Returns each row's profile index. Throws InputError unless every profile has exactly one row.
  std::vector<std::size_t> validate_profile_indices() const {
    for (const CsvDocument::Row& row : rows_) {
      for (std::size_t column = begin_column_; column < end_column_; ++column) {
        if (!row[column].empty()) continue;
        csv_.throw_error_at(
            row[column],
            "cell {} of this row is empty; give every row each player's action and payoff",
            column + 1);
      }
    }
    const std::size_t profile_count = count_profiles(get_shape());
    std::vector<std::size_t> indices = compute_profile_indices();
    std::vector<bool> is_listed(profile_count);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (is_listed[indices[row]]) {
        csv_.throw_error_at(rows_[row][begin_column_],
                            "the profile {} is repeated; give each profile one row",
                            describe_profile(indices[row]));
      }
      is_listed[indices[row]] = true;
    }
    if (rows_.size() < profile_count) {
      const std::size_t missing_index = std::ranges::find(is_listed, false) - is_listed.begin();
      csv_.throw_error_at(rows_.back()[begin_column_],
                          "the table has {} of the {} profiles of a {} game, and lacks {}; "
                          "give each profile one row, and spell each action one way",
                          rows_.size(), profile_count, format_shape(get_shape()),
                          describe_profile(missing_index));
    }
    return indices;
  }

  /// The payoff columns in the order of the players.
  std::vector<std::size_t> order_payoff_columns() const {
    if (header_ == nullptr || payoff_columns_.size() != action_columns_.size())
      return payoff_columns_;
    std::vector<std::size_t> columns =
        match_payoff_columns(get_action_column_names(), get_column_names(payoff_columns_));
    for (std::size_t& column : columns) column = payoff_columns_[column];
    return columns;
  }

  Game make_game() const {
    const std::vector<std::size_t> profiles = validate_profile_indices();
    const std::vector<std::size_t> columns = order_payoff_columns();
    const std::size_t width = columns.size();
    const std::vector<double> numbers =
        parse_table_numbers(csv_, rows_.size() * width,
                            [&](std::size_t k) { return rows_[k / width][columns[k % width]]; });
    std::vector<double> payoffs(numbers.size());
    for (std::size_t k = 0; k < numbers.size(); ++k)
      payoffs[k % width * rows_.size() + profiles[k / width]] = numbers[k];

    Names names{CsvDocument::unescape_cell(title_), {}, {}};
    for (const ActionColumn& player : action_columns_) {
      names.players.push_back(header_ != nullptr ? get_player_name((*header_)[player.column]) : "");
      names.actions.emplace_back(std::from_range,
                                 player.labels | std::views::transform(to_action_name));
    }
    if (columns.size() < action_columns_.size()) {
      append_matrix_kind(names.title, matrix_);
      return make_matrix_game(get_shape(), std::move(payoffs), std::move(names), matrix_);
    }
    reject_matrix_kind(matrix_);
    return {get_shape(), std::move(payoffs), std::move(names)};
  }

  static constexpr std::string_view kMatrixRemedy =
      "; if the table is one matrix, give --matrix zero-sum or --matrix symmetric";

  const CsvDocument& csv_;
  std::optional<MatrixKind> matrix_;
  std::string_view title_;
  const CsvDocument::Row* header_ = nullptr;
  std::span<const CsvDocument::Row> rows_;
  /// The table's columns are [begin_column_, end_column_).
  std::size_t begin_column_ = 0;
  std::size_t end_column_ = 0;
  std::vector<ActionColumn> action_columns_;
  std::vector<std::size_t> payoff_columns_;
};

}  // namespace

std::optional<Game> read_profile_table(const CsvDocument& csv, std::optional<MatrixKind> matrix) {
  return ProfileTableParser(csv, matrix).read();
}

}  // namespace ludyn::formats
