// Detects a first row or column of numbers that may be labels: a numeric header, or an index.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "formats/matrix.hpp"
#include "formats/table_layout.hpp"

namespace ludyn::formats {
namespace {

bool counts_from_zero(std::span<const double> line) {
  double next = 0;
  return line.size() >= 2 && std::ranges::all_of(line, [&](double x) { return x == next++; });
}

/// Whether at least three numbers increase in equal steps, as 10, 20, 30 do.
bool is_arithmetic_progression(std::span<const double> line) {
  if (line.size() < 3 || line[1] <= line[0]) return false;
  const double step = line[1] - line[0];
  const auto is_unequal_step = [&](double a, double b) {
    return std::abs(b - a - step) > 1e-9 * step;
  };
  return std::ranges::adjacent_find(line, is_unequal_step) == line.end();
}

/// Whether the first row equals the first column in a way that suggests labels around a numeric
/// corner cell: they count from 0, or they are distinct and the matrix is not symmetric.
bool has_equal_margins(const Shape& shape, std::span<const double> values) {
  if (shape[0] != shape[1] || shape[0] < 3) return false;
  const MatrixLines rows{shape, values, 0}, columns{shape, values, 1};
  const std::vector<double> row = rows.copy_line(0);
  if (row != columns.copy_line(0)) return false;
  if (counts_from_zero(row)) return true;
  return shape[0] >= 4 && rows.copy_line(1) != columns.copy_line(1) &&
         std::set(row.begin() + 1, row.end()).size() + 1 == row.size();
}

/// Returns the evidence that the first line contains labels, or "" if there is none.
std::string find_label_evidence(const MatrixLines& lines, bool has_labels) {
  const std::size_t line_count = lines.line_count();
  const std::size_t line_length = lines.line_length();
  // Without the first line, one player would have a single action.
  if (line_count < 3 || line_length < 2) return "";
  const std::vector<double> line = lines.copy_line(0);
  if (counts_from_zero(line)) return "it counts 0, 1, ...";
  const bool is_remainder_square = line_count == line_length + 1;
  if (has_labels && is_remainder_square) {
    return lines.axis == 0 ? fmt::format("there are {} labelled rows for {} columns and no header",
                                         line_count, line_length)
                           : fmt::format("the header has {} columns for {} unlabelled rows",
                                         line_count, line_length);
  }
  if ((has_labels || is_remainder_square) && line[0] >= 0 && is_arithmetic_progression(line) &&
      !is_arithmetic_progression(lines.copy_line(1))) {
    return "it increases in equal steps";
  }
  const auto is_ascending = [](const std::vector<double>& numbers) {
    return std::ranges::adjacent_find(numbers, std::greater_equal{}) == numbers.end();
  };
  if (has_labels && line_length >= 4 && line[0] >= 0 && is_ascending(line) &&
      std::ranges::all_of(line, [](double x) { return x == std::floor(x); }) &&
      !is_ascending(lines.copy_line(1))) {
    return "it contains ascending integers";
  }
  return "";
}

}  // namespace

void check_numeric_labels(const CsvDocument& csv, const TableLayout& table,
                          std::span<const double> values, std::optional<MatrixKind> matrix) {
  const Shape shape = table.shape();
  const auto& labels = table.names.actions;
  const std::string_view first_cell = table.rows[0][table.begin_column];
  if (labels[0].empty() && labels[1].empty() && has_equal_margins(shape, values)) {
    csv.throw_error_at(
        first_cell, R"(the first row equals the first column, so both may be labels; if they are, )"
                    R"(write "Row \ Column" in this cell; if they are payoffs, label the rows and )"
                    R"(columns)");
  }
  // The matrix must be square in these cases, so no single line can be labels.
  if (shape[0] == shape[1] &&
      (matrix == MatrixKind::symmetric || is_shifted_antisymmetric(shape, values))) {
    return;
  }
  for (const int axis : {0, 1}) {
    // The first row would contain the column labels, and the first column the row labels.
    if (!labels[1 - axis].empty()) continue;
    const bool has_labels = !labels[axis].empty();
    const std::string evidence = find_label_evidence({shape, values, axis}, has_labels);
    if (evidence.empty()) continue;
    csv.throw_error_at(
        first_cell,
        "the first {} or payoffs, since {}; if it is labels, {}; if it is payoffs, add {}",
        axis == 0 ? "row may be a numeric header" : "column may be an index of row labels",
        evidence, has_labels ? R"(write "Row \ Column" in the top left cell)" : "delete it",
        axis == 0 ? "a row of column labels above it" : "a column of row labels to its left");
  }
}

}  // namespace ludyn::formats
