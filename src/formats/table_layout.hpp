// Locates the payoffs, labels and names in a grid. Only the payoffs are required:
//
//   title
//                        column player
//                        label    label
//   row player   label   payoff   payoff
//                label   payoff   payoff
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "formats/csv_document.hpp"
#include "ludyn/games.hpp"

namespace ludyn::formats {

struct TableLayout {
  /// The payoffs are these rows' cells in the columns [begin_column, end_column).
  std::span<const CsvDocument::Row> rows;
  std::size_t begin_column = 0;
  std::size_t end_column = 0;
  /// An axis without labels has an empty list of actions.
  Names names;
  /// The cells of the row labels and of the column labels.
  std::array<std::vector<std::string_view>, 2> label_cells;
  /// Whether a cell such as "Row \ Column" declares the layout.
  bool has_corner = false;

  Shape shape() const {
    return {static_cast<int>(rows.size()), static_cast<int>(end_column - begin_column)};
  }
};

TableLayout find_layout(const CsvDocument& csv);

/// Throws InputError if the first row or column of a table of single numbers may be labels.
/// `values` are its payoff cells in row-major order.
void check_numeric_labels(const CsvDocument& csv, const TableLayout& table,
                          std::span<const double> values, std::optional<MatrixKind> matrix);

}  // namespace ludyn::formats
