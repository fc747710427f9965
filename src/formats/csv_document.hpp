// The cells of a delimited text file.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text.hpp"

namespace ludyn::formats {

/// Every cell is a view of the file's text, so that an error can report its line and column.
class CsvDocument : public SourceText {
 public:
  struct Row {
    /// Without enclosing quotes and outer spaces. The last cell is not empty.
    std::vector<std::string_view> cells;
    bool follows_blank_row = false;

    /// Returns an empty cell if `column` is past the end of the row.
    std::string_view operator[](std::size_t column) const;
    std::size_t find_first_nonempty() const;
    /// Whether the row has several cells, and a number among them.
    bool has_numbers() const;
    std::size_t width() const { return cells.size(); }
  };

  /// Returns a tab, a semicolon or a comma; or a space if runs of spaces separate the columns.
  static char detect_delimiter(std::string_view text);

  /// Skips comments: lines that start with "# ", as numpy.savetxt writes its header and footer.
  CsvDocument(std::string_view source, char delimiter);

  /// The rows that are not blank.
  const std::vector<Row>& rows() const { return rows_; }
  /// The words of the comment above the first numeric row, if the delimiter is a space and there
  /// is one word per column. With other delimiters, such a comment is included in rows().
  const Row& comment_header() const { return comment_header_; }
  char delimiter() const { return delimiter_; }

  /// Returns `cell` with each doubled quote replaced by one.
  static std::string unescape_cell(std::string_view cell);

 private:
  Row read_row(std::string_view& remaining);
  void add_comment_header(std::string_view comment, std::size_t width);
  void align_indented_header(const Row& row);
  void check_limit(std::string_view position, std::size_t count, std::size_t limit,
                   std::string_view unit) const;
  std::string_view read_cell(std::string_view& remaining) const;
  std::string_view read_quoted_cell(std::string_view& remaining) const;
  bool is_cell_end(char c) const { return c == delimiter_ || c == '\n' || c == '\r'; }

  char delimiter_;
  std::vector<Row> rows_;
  Row comment_header_;
  std::size_t cell_count_ = 0;
};

/// Parses get_text(0), ..., get_text(count - 1), which are views of `csv`. 50% is 0.5. Throws
/// InputError if they mix decimal points and commas, or if a mark may be a thousands separator.
std::vector<double> parse_table_numbers(
    const CsvDocument& csv, std::size_t count,
    const std::function<std::string_view(std::size_t)>& get_text);

}  // namespace ludyn::formats
