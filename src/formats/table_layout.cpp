#include "formats/table_layout.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "formats/table_cell.hpp"
#include "formats/text.hpp"
#include "support/require.hpp"

namespace ludyn::formats {
namespace {

using Row = CsvDocument::Row;
using Rows = std::span<const Row>;

bool has_one_cell(const Row& row) { return row.find_first_nonempty() + 1 == row.width(); }

/// Returns the cell that names both players, such as "Alice \ Bob", or "". TeX labels are excluded.
std::string_view find_corner(Rows rows) {
  std::vector<std::string_view> found;
  for (const Row& row : rows) {
    std::ranges::copy_if(row.cells, std::back_inserter(found),
                         [](std::string_view cell) { return cell.contains('\\'); });
  }
  const bool names_two_players = found.size() == 1 && std::ranges::count(found[0], '\\') == 1 &&
                                 !found[0].starts_with('\\') && !found[0].contains('$');
  return names_two_players ? found[0] : "";
}

/// Whether the cells are 0, 1, ... or 1, 2, ...
bool are_consecutive_indices(std::span<const std::string_view> cells) {
  int next = cells.front() == "0" ? 0 : 1;
  return cells.size() > 1 &&
         std::ranges::all_of(cells, [&](auto cell) { return cell == std::to_string(next++); });
}

class LayoutFinder {
 public:
  explicit LayoutFinder(const CsvDocument& csv) : csv_(csv), corner_(find_corner(csv.rows())) {
    table_.names.players.resize(2);
    table_.names.actions.resize(2);
  }

  TableLayout find() {
    find_payoffs();
    read_header();
    read_left_margin();
    read_top_margin();
    check_annotated_numbers();
    return table_;
  }

 private:
  /// In a table with bracketed pairs, a single number is a label.
  bool is_payoff(std::string_view cell) const {
    return looks_numeric(cell) &&
           (!has_bracketed_pairs_ || cell.find_first_of("([,;") != cell.npos);
  }

  std::size_t find_first_payoff(const Row& row) const {
    const auto found = std::ranges::find_if(row.cells, [&](auto cell) { return is_payoff(cell); });
    return found - row.cells.begin();
  }

  bool has_payoff(const Row& row) const { return find_first_payoff(row) < row.width(); }

  bool is_corner(std::string_view cell) const { return !cell.empty() && cell == corner_; }

  /// Returns the first non-empty column of `row`, skipping the corner cell.
  std::size_t find_first_label(const Row& row) const {
    return row.find_first_nonempty() + (is_corner(row[row.find_first_nonempty()]) ? 1 : 0);
  }

  /// A row with one cell is a title, unless it is above the only payoff column and rows have
  /// labels.
  bool is_header(const Row& row) const {
    const bool has_one_labelled_column =
        table_.begin_column > 0 && table_.begin_column + 1 == table_.end_column;
    return !has_one_cell(row) || (has_one_labelled_column && row.width() == table_.end_column);
  }

  /// Whether the numbers after the first row's corner cell recur below that cell, in order.
  bool has_equal_numeric_labels() const {
    const Rows rows = table_.rows;
    const std::size_t first_column = find_first_payoff(rows[0]);
    if (first_column == 0 || rows.size() < 3 || rows[0].width() - first_column + 1 != rows.size())
      return false;
    return std::ranges::equal(std::span(rows[0].cells).subspan(first_column), rows.subspan(1), {},
                              {}, [&](const Row& row) { return row[first_column - 1]; });
  }

  /// Whether the first numeric row contains the column labels instead of payoffs.
  bool starts_with_numeric_header() const {
    const Rows rows = table_.rows;
    const std::size_t first_column = find_first_label(rows[0]);
    if (rows.size() < 2 || first_column <= rows[1].find_first_nonempty() ||
        first_column == rows[0].width())
      return false;
    if (!leading_rows_.empty() && is_header(leading_rows_.back()) &&
        leading_rows_.back().width() == table_.end_column) {
      return false;
    }
    const std::string_view corner = rows[0][first_column - 1];
    if (!is_corner(corner) &&
        !are_consecutive_indices(std::span(rows[0].cells).subspan(first_column))) {
      csv_.throw_error_at(
          corner, R"(this cell is empty, so the numbers after it may be labels or payoffs; fill )"
                  R"(it in, with the players as in "Row \ Column" if they are labels)");
    }
    return true;
  }

  /// Whether the first column is labels. Pairs are labels only if pairs also label the columns.
  bool has_numeric_row_labels(const Row& header) const {
    if (has_equal_labels_) return true;
    if (find_first_label(header) != table_.begin_column + 1 ||
        table_.begin_column + 1 == table_.end_column)
      return false;
    return !looks_like_pair(table_.rows[0][table_.begin_column]) ||
           looks_like_pair(header.cells.back());
  }

  void find_payoffs() {
    const Rows rows = csv_.rows();
    has_bracketed_pairs_ = std::ranges::any_of(rows, [](const Row& row) {
      return is_bracketed(row.cells.back()) && looks_like_pair(row.cells.back());
    });
    const auto first_payoff_row =
        std::ranges::find_if(rows, [&](const Row& row) { return has_payoff(row); });
    require(first_payoff_row != rows.end(),
            "no cell contains payoffs; write them as (1, -1), with {} between the cells",
            csv_.delimiter() == '\t' ? "tabs" : "commas, semicolons, tabs or spaces");
    start_payoffs_at(first_payoff_row - rows.begin());
    has_equal_labels_ = has_equal_numeric_labels();
    if (has_equal_labels_ || starts_with_numeric_header())
      start_payoffs_at(leading_rows_.size() + 1);
  }

  void start_payoffs_at(std::size_t row_index) {
    leading_rows_ = Rows(csv_.rows()).first(row_index);
    table_.rows = Rows(csv_.rows()).subspan(row_index);
    table_.end_column = std::ranges::max(table_.rows, {}, &Row::width).width();
    table_.begin_column = table_.end_column - 1;
    for (const Row& row : table_.rows) {
      if (has_payoff(row))
        table_.begin_column = std::min(table_.begin_column, find_first_payoff(row));
    }
  }

  void read_header() {
    if (leading_rows_.empty() || !is_header(leading_rows_.back())) return;
    const Row& header = leading_rows_.back();
    leading_rows_ = leading_rows_.first(leading_rows_.size() - 1);
    if (header.width() != table_.end_column) {
      csv_.throw_error_at(
          header.cells.back(),
          "this row of labels ends at cell {}, and the payoffs at cell {}; put one label above "
          "each column, and both payoffs of a pair in one cell",
          header.width(), table_.end_column);
    }
    if (has_numeric_row_labels(header)) ++table_.begin_column;
    table_.label_cells[1].assign_range(std::span(header.cells).subspan(table_.begin_column));
    table_.names.actions[1] = parse_labels(table_.label_cells[1]);
    table_.has_corner = table_.begin_column > 0 && is_corner(header[table_.begin_column - 1]);
    if (table_.has_corner) {
      const std::size_t backslash = corner_.find('\\');
      table_.names.players = {
          CsvDocument::unescape_cell(trim_spaces(corner_.substr(0, backslash))),
          CsvDocument::unescape_cell(trim_spaces(corner_.substr(backslash + 1)))};
    }
  }

  void read_left_margin() {
    if (table_.begin_column == 0) return;
    std::vector<std::string_view> labels;
    std::string_view player;
    for (const Row& row : table_.rows) {
      labels.push_back(row[table_.begin_column - 1]);
      for (std::size_t column = 0; column < std::min(table_.begin_column - 1, row.width());
           ++column) {
        if (row[column].empty()) continue;
        if (!player.empty() && row[column] != player) {
          csv_.throw_error_at(row[column],
                              "a second column of labels; keep one, next to the payoffs, or "
                              "give each profile a row with one payoff column per player");
        }
        player = row[column];
      }
    }
    if (!player.empty()) table_.names.players[0] = CsvDocument::unescape_cell(player);
    if (!std::ranges::all_of(labels, &std::string_view::empty)) {
      table_.names.actions[0] = parse_labels(labels);
      table_.label_cells[0] = labels;
    }
  }

  void read_top_margin() {
    for (const Row& row : leading_rows_) {
      if (!has_one_cell(row) && row.width() == table_.end_column) {
        csv_.throw_error_at(row.cells.back(),
                            "these seem to be labels, but the next row contains no payoffs; "
                            "keep one row of labels, directly above the payoffs");
      }
    }
    const bool has_both_labels =
        !table_.names.actions[0].empty() && !table_.names.actions[1].empty();
    if (has_both_labels && !leading_rows_.empty() && has_one_cell(leading_rows_.back()) &&
        leading_rows_.back().width() > table_.begin_column) {
      table_.names.players[1] = CsvDocument::unescape_cell(leading_rows_.back().cells.back());
      leading_rows_ = leading_rows_.first(leading_rows_.size() - 1);
    }
    if (!leading_rows_.empty())
      table_.names.title =
          CsvDocument::unescape_cell(leading_rows_[0][leading_rows_[0].find_first_nonempty()]);
  }

  /// With labels on one side only, numbers such as 3* or $3 may be payoffs.
  void check_annotated_numbers() const {
    for (const int axis : {0, 1}) {
      const auto& cells = table_.label_cells[axis];
      if (cells.empty() || !table_.label_cells[1 - axis].empty()) continue;
      if (!std::ranges::all_of(cells, is_annotated_number)) continue;
      csv_.throw_error_at(cells[0],
                          "{} may be a label or a payoff; write payoffs as plain numbers, or "
                          "label both the rows and the columns",
                          quote_excerpt(cells[0]));
    }
  }

  /// Rejects an empty or repeated label, which indicates that the table has another layout.
  std::vector<std::string> parse_labels(std::span<const std::string_view> cells) const {
    std::vector<std::string> labels;
    std::set<std::string_view> seen;
    for (const std::string_view cell : cells) {
      if (cell.empty() || !seen.insert(cell).second) {
        csv_.throw_error_at(cell, "{}; give each action one row or column, with a distinct label",
                            cell.empty() ? "a label is missing"
                                         : "the label " + quote_excerpt(cell) + " is repeated");
      }
      labels.push_back(CsvDocument::unescape_cell(cell));
    }
    return labels;
  }

  const CsvDocument& csv_;
  std::string_view corner_;
  /// The rows above the payoffs that have not been parsed yet.
  Rows leading_rows_;
  bool has_bracketed_pairs_ = false;
  bool has_equal_labels_ = false;
  TableLayout table_;
};

}  // namespace

TableLayout find_layout(const CsvDocument& csv) { return LayoutFinder(csv).find(); }

}  // namespace ludyn::formats
