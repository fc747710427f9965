#include <algorithm>
#include <utility>

#include "formats/axes.hpp"
#include "formats/csv_document.hpp"
#include "formats/game_formats.hpp"
#include "formats/matrix.hpp"
#include "formats/profile_table.hpp"
#include "formats/summary_line.hpp"
#include "formats/table_cell.hpp"
#include "formats/table_layout.hpp"
#include "formats/text.hpp"

namespace ludyn::formats {
namespace {

using Cells = std::vector<std::string_view>;

/// Returns the payoff cells in row-major order, which is the order of Game's profiles.
Cells collect_payoff_cells(const CsvDocument& csv, const TableLayout& table) {
  const CsvDocument::Row& first_row = table.rows.front();
  if (first_row.width() == 1 && table.end_column > 1) {
    csv.throw_error_at(first_row[0],
                       "{} is the only cell in its row; if it is a title, include a word in "
                       "it, and otherwise give every row {} payoff cells",
                       quote_excerpt(first_row[0]), table.end_column - table.begin_column);
  }
  Cells cells;
  for (const CsvDocument::Row& row : table.rows) {
    for (std::size_t column = table.begin_column; column < table.end_column; ++column) {
      if (row[column].empty()) {
        csv.throw_error_at(row[column],
                           "cell {} of this row is empty; give every row {} payoff cells, "
                           "with 0 for no payoff, and keep notes above the table",
                           column + 1, table.end_column - table.begin_column);
      }
      cells.push_back(row[column]);
    }
  }
  return cells;
}

bool has_payoff_pairs(const CsvDocument& csv, const Cells& cells) {
  const auto is_unambiguous_pair = [](std::string_view cell) {
    return looks_like_pair(cell) && !matches_decimal_comma(cell) && !matches_grouped_number(cell);
  };
  if (std::ranges::any_of(cells, is_unambiguous_pair)) return true;
  if (std::ranges::all_of(cells, looks_like_pair)) {
    csv.throw_error_at(cells.front(),
                       "{} may be two payoffs or one number, and so may every other cell; "
                       "write pairs as (1, 5), and single numbers as 1.5",
                       quote_excerpt(cells.front()));
  }
  return false;
}

std::vector<double> read_pairs(const CsvDocument& csv, const Cells& cells) {
  const auto get_text = [&](std::size_t k) {
    const std::string_view cell = cells[k / 2];
    if (const auto pair = split_pair(cell)) return k % 2 == 0 ? pair->first : pair->second;
    csv.throw_error_at(cell,
                       "{} is not a pair of payoffs, as other cells are; write it as "
                       "(1, -1), with no thousands separator",
                       quote_excerpt(cell));
  };
  return to_c_order(parse_table_numbers(csv, 2 * cells.size(), get_text), {2, cells.size()});
}

/// Rejects the layout of other programs: one player's matrix, a blank line, and the other's matrix.
void reject_two_matrices(const CsvDocument& csv, const TableLayout& table) {
  const auto rows = table.rows;
  const CsvDocument::Row& middle = rows[rows.size() / 2];
  if (rows.size() >= 4 && rows.size() % 2 == 0 && middle.follows_blank_row &&
      std::ranges::count_if(rows.subspan(1), &CsvDocument::Row::follows_blank_row) == 1) {
    csv.throw_error_at(middle[table.begin_column],
                       "a second matrix seems to start here; put both players' payoffs in one "
                       "table, as (1, -1), or remove the blank row if this is one matrix");
  }
}

/// Rejects a table of cells such as 3/1, which may denote the pair (3, 1). With --matrix they are
/// fractions, unless a denominator is 0, 1 or negative.
void check_slash_pairs(const CsvDocument& csv, const Cells& cells,
                       std::optional<MatrixKind> matrix) {
  if (!std::ranges::all_of(cells, [](auto cell) { return cell.contains('/'); })) return;
  const auto is_plausible_fraction = [](std::string_view cell) {
    const std::string_view denominator = trim_spaces(cell.substr(cell.find('/') + 1));
    return is_digits(denominator) && denominator != "0" && denominator != "1";
  };
  const bool may_be_fractions = std::ranges::all_of(cells, is_plausible_fraction);
  if (matrix && may_be_fractions) return;
  csv.throw_error_at(
      cells.front(),
      "{} is ambiguous: it may be a pair of payoffs or a fraction, and so may every other cell; "
      "write pairs as (3, 1), or for fractions {}give --matrix zero-sum or --matrix symmetric",
      quote_excerpt(cells.front()), may_be_fractions ? "" : "write integers without a slash and ");
}

/// Rejects a mix of percentages and nonzero plain numbers: some are labels, or a % is missing.
void check_percentages(const CsvDocument& csv, const Cells& cells, std::span<const double> values) {
  const auto percentage =
      std::ranges::find_if(cells, [](auto cell) { return cell.ends_with('%'); });
  if (percentage == cells.end()) return;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (cells[k].ends_with('%') || values[k] == 0) continue;
    csv.throw_error_at(cells[k],
                       R"({} is a percentage and {} is not; write all payoffs one way, or if )"
                       R"(these are labels, write "Row \ Column" in the top left cell)",
                       quote_excerpt(*percentage), quote_excerpt(cells[k]));
  }
}

std::vector<double> read_single_numbers(const CsvDocument& csv, const TableLayout& table,
                                        const Cells& cells) {
  if (table.names.actions[1].empty() && !looks_numeric(cells.front())) {
    csv.throw_error_at(cells.front(),
                       R"({} is not a number; write a payoff, or "Row \ Column" if the first )"
                       R"(row and column are labels)",
                       quote_excerpt(cells.front()));
  }
  auto values = parse_table_numbers(csv, cells.size(), [&](std::size_t k) { return cells[k]; });
  check_percentages(csv, cells, values);
  return values;
}

/// Rejects payoff columns such as u1,u2 in a table that lacks an action column per player.
void check_column_names(const CsvDocument& csv, const TableLayout& table) {
  const auto& labels = table.label_cells[1];
  if (table.has_corner || std::ranges::count_if(labels, is_payoff_column_name) < 2 ||
      std::ranges::any_of(table.label_cells[0], is_payoff_column_name)) {
    return;
  }
  const std::string_view name = *std::ranges::find_if(labels, is_payoff_column_name);
  csv.throw_error_at(
      name,
      R"(the column {} may contain one player's payoffs; give each profile a row and each )"
      R"(player an action column, as in a1,a2,u1,u2; or if the columns are actions, )"
      R"(label both sides, with "Row \ Column" in the top left cell)",
      quote_excerpt(name));
}

void check_summary_lines(const CsvDocument& csv, const TableLayout& table,
                         std::span<const double> values, bool has_pairs) {
  const auto summary =
      find_summary_line(table.shape(), values, table.names,
                        {.use_structure = !table.has_corner, .extra_label = !has_pairs});
  if (!summary) return;
  const auto& labels = table.label_cells[summary->axis];
  const std::string_view cell = !labels.empty() ? labels[summary->index]
                                : summary->axis == 0
                                    ? table.rows[summary->index][table.begin_column]
                                    : table.rows[0][table.begin_column + summary->index];
  csv.throw_error_at(cell, "{}; delete it, or if it is an action, {}", summary->cause,
                     summary->has_summary_label
                         ? "rename it"
                         : R"(label both sides, with "Row \ Column" in the top left cell)");
}

Game parse_table(const CsvDocument& csv, std::optional<MatrixKind> matrix) {
  if (auto game = read_profile_table(csv, matrix)) return *std::move(game);
  TableLayout table = find_layout(csv);
  const Cells cells = collect_payoff_cells(csv, table);
  if (has_payoff_pairs(csv, cells)) {
    std::vector<double> payoffs = read_pairs(csv, cells);
    check_summary_lines(csv, table, std::span(payoffs).first(cells.size()), true);
    reject_matrix_kind(matrix);
    return {table.shape(), std::move(payoffs), std::move(table.names)};
  }
  reject_two_matrices(csv, table);
  check_column_names(csv, table);
  check_slash_pairs(csv, cells, matrix);
  std::vector<double> values = read_single_numbers(csv, table, cells);
  check_summary_lines(csv, table, values, false);
  check_numeric_labels(csv, table, values, matrix);
  append_matrix_kind(table.names.title, matrix);
  return make_matrix_game(table.shape(), std::move(values), std::move(table.names), matrix);
}

}  // namespace

Game parse_csv(std::string_view text, std::optional<MatrixKind> matrix) {
  return parse_table(CsvDocument(text, CsvDocument::detect_delimiter(text)), matrix);
}

Game parse_tsv(std::string_view text, std::optional<MatrixKind> matrix) {
  return parse_table(CsvDocument(text, CsvDocument::detect_delimiter(text) == ' ' ? ' ' : '\t'),
                     matrix);
}

}  // namespace ludyn::formats
