// Detects a row or column that summarizes the others, such as a spreadsheet's "Average".
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "ludyn/game.hpp"

namespace ludyn::formats {

struct SummaryLine {
  int axis;  ///< 0 for a row, 1 for a column
  std::size_t index;
  /// The finding, for an error message: "the row 'Total' seems to label totals".
  std::string cause;
  /// Whether the label is part of the evidence, so that only renaming makes the line an action.
  bool has_summary_label = false;
};

/// Selects the evidence that may mark a line as a summary when its label is not a keyword.
struct SummaryEvidence {
  bool use_structure = true;  ///< false if the source declares that every line is an action
  bool extra_label = true;    ///< the labels of one axis equal the other's, plus one
};

/// `values` are the row player's payoffs in row-major order. An axis without labels has an empty
/// list in `names.actions`.
std::optional<SummaryLine> find_summary_line(const Shape& shape, std::span<const double> values,
                                             const Names& names, SummaryEvidence evidence = {});

}  // namespace ludyn::formats
