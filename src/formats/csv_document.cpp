#include "formats/csv_document.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <utility>

#include "formats/limits.hpp"
#include "formats/table_cell.hpp"

namespace ludyn::formats {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;
constexpr std::string_view kDelimiters = "\t;,";

/// Excel declares the delimiter in a first line such as "sep=;".
constexpr std::string_view kDelimiterDeclaration = "sep=";

bool declares_delimiter(std::string_view text) {
  return text.starts_with(kDelimiterDeclaration) &&
         text.find_first_of("\r\n") == kDelimiterDeclaration.size() + 1;
}

/// Returns the size of the bracketed prefix of `text`, or 0 unless it closes on the same line.
std::size_t get_bracketed_size(std::string_view text) {
  if (!text.starts_with('(') && !text.starts_with('[')) return 0;
  for (std::size_t k = 1; k < text.size(); ++k) {
    const char c = text[k];
    if (c == ')' || c == ']') return k + 1;
    if (c == '(' || c == '[' || c == '"' || c == '\r' || c == '\n') break;
  }
  return 0;
}

/// Returns the comment line at the start of `text` without its line break, or "" if there is none.
std::string_view get_comment(std::string_view text) {
  if (!text.starts_with('#') || (text.size() > 1 && !std::string_view(" \r\n").contains(text[1])))
    return "";
  return text.substr(0, text.find_first_of("\r\n"));
}

/// Removes one line from `remaining`, and returns its highest-priority delimiter outside quotes
/// and brackets; otherwise ' ' if a space separates two words; otherwise 0.
char pop_line_delimiter(std::string_view& remaining) {
  std::size_t priority = kDelimiters.size();
  bool is_quoted = false;
  std::size_t k = 0;
  for (; k < remaining.size() && (is_quoted || (remaining[k] != '\n' && remaining[k] != '\r'));
       ++k) {
    if (remaining[k] == '"') is_quoted = !is_quoted;
    if (is_quoted) continue;
    if (const std::size_t size = get_bracketed_size(remaining.substr(k))) k += size - 1;
    priority = std::min(priority, kDelimiters.find(remaining[k]));
  }
  const std::string_view line = trim_spaces(remaining.substr(0, k));
  remaining.remove_prefix(std::min(k + 1, remaining.size()));
  return priority < kDelimiters.size() ? kDelimiters[priority] : line.contains(' ') ? ' ' : '\0';
}

void skip_line_break(std::string_view& remaining) {
  if (remaining.starts_with('\r')) remaining.remove_prefix(1);
  if (remaining.starts_with('\n')) remaining.remove_prefix(1);
}

void skip_spaces(std::string_view& remaining) {
  while (remaining.starts_with(' ')) remaining.remove_prefix(1);
}

}  // namespace

std::string_view CsvDocument::Row::operator[](std::size_t column) const {
  return column < width() ? cells[column] : cells.back().substr(cells.back().size());
}

std::size_t CsvDocument::Row::find_first_nonempty() const {
  return std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
}

bool CsvDocument::Row::has_numbers() const {
  return width() > 1 && std::ranges::any_of(cells, looks_numeric);
}

// The last line with a delimiter decides, since a title may contain any punctuation. Commas have
// the lowest priority, since they also occur inside tab- and semicolon-separated cells.
char CsvDocument::detect_delimiter(std::string_view text) {
  text = trim_spaces(text);
  if (declares_delimiter(text)) return text[kDelimiterDeclaration.size()];
  char delimiter = ',';
  char last_delimiter = 0;
  std::ptrdiff_t space_majority = 0;
  while (!text.empty()) {
    text.remove_prefix(get_comment(text).size());
    const char line_delimiter = pop_line_delimiter(text);
    if (line_delimiter == 0) continue;
    last_delimiter = line_delimiter;
    space_majority += line_delimiter == ' ' ? 1 : -1;
    if (line_delimiter != ' ') delimiter = line_delimiter;
  }
  return last_delimiter == ' ' && space_majority > 0 ? ' ' : delimiter;
}

CsvDocument::CsvDocument(std::string_view source, char delimiter)
    : SourceText(source), delimiter_(delimiter) {
  std::string_view remaining =
      text.substr(declares_delimiter(text) ? kDelimiterDeclaration.size() + 1 : 0);
  bool follows_blank_row = false;
  bool has_numbers = false;
  std::string_view comment;
  for (std::size_t row_count = 1; !remaining.empty(); ++row_count) {
    check_limit(remaining, row_count, kMaxTableDimension, "rows");
    if (const std::string_view line = get_comment(remaining); !line.empty()) {
      comment = line;
      remaining.remove_prefix(line.size());
      skip_line_break(remaining);
      // A comment between rows of numbers separates them, as a blank row does.
      follows_blank_row = has_numbers;
      continue;
    }
    Row row = read_row(remaining);
    row.follows_blank_row = std::exchange(follows_blank_row, row.cells.empty());
    if (row.cells.empty()) continue;
    if (delimiter_ == ' ') align_indented_header(row);
    if (!has_numbers && row.has_numbers()) {
      has_numbers = true;
      if (!comment.empty()) add_comment_header(comment, row.width());
    }
    comment = "";
    rows_.push_back(std::move(row));
  }
}

void CsvDocument::check_limit(std::string_view position, std::size_t count, std::size_t limit,
                              std::string_view unit) const {
  if (count <= limit) return;
  throw_error_at(
      position,
      "the table exceeds the limit of {} {}, including empty ones; save a game this large as .npy",
      limit, unit);
}

CsvDocument::Row CsvDocument::read_row(std::string_view& remaining) {
  Row row;
  while (true) {
    check_limit(remaining, row.width() + 1, kMaxTableDimension, "columns");
    check_limit(remaining, ++cell_count_, kMaxTableCells, "cells");
    const std::string_view cell = row.cells.emplace_back(read_cell(remaining));
    if (cell.size() > kMaxCellBytes) {
      throw_error_at(
          cell,
          "this cell exceeds the limit of {} bytes; shorten it, or check the quotes and delimiters",
          kMaxCellBytes);
    }
    if (!remaining.starts_with(delimiter_)) break;
    remaining.remove_prefix(1);
  }
  skip_line_break(remaining);
  while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  return row;
}

void CsvDocument::add_comment_header(std::string_view comment, std::size_t width) {
  // A comment may have unbalanced quotes, which read_row would reject.
  if (comment.contains('"')) return;
  comment.remove_prefix(1);
  Row header = read_row(comment);
  if (header.width() != width || looks_numeric(header[0])) return;
  if (delimiter_ == ' ') {
    comment_header_ = std::move(header);
  } else {
    rows_.push_back(std::move(header));
  }
}

// Spaces cannot delimit an empty corner cell: the header is indented past the row labels instead.
void CsvDocument::align_indented_header(const Row& row) {
  if (rows_.empty() || rows_.back().width() + 1 != row.width()) return;
  const auto get_indent = [&](std::string_view cell) {
    const std::string_view before = text.substr(0, cell.data() - text.data());
    return before.size() - (before.find_last_of("\r\n") + 1);
  };
  std::vector<std::string_view>& header = rows_.back().cells;
  if (get_indent(header[0]) >= get_indent(row[0]) + row[0].size()) {
    header.insert(header.begin(), header[0].substr(0, 0));
  }
}

std::string_view CsvDocument::read_cell(std::string_view& remaining) const {
  skip_spaces(remaining);
  if (remaining.starts_with('"')) return read_quoted_cell(remaining);
  // A delimiter inside brackets, as in the unquoted cell (1, -1), does not end the cell.
  std::size_t size = get_bracketed_size(remaining);
  while (size < remaining.size() && !is_cell_end(remaining[size])) ++size;
  const std::string_view cell = remaining.substr(0, size);
  remaining.remove_prefix(size);
  return trim_cell(cell);
}

std::string_view CsvDocument::read_quoted_cell(std::string_view& remaining) const {
  std::size_t end = remaining.find('"', 1);
  while (end != kNotFound && remaining.substr(end).starts_with("\"\""))
    end = remaining.find('"', end + 2);
  if (end == kNotFound)
    throw_error_at(remaining, "unterminated quoted cell; add the closing quote");
  const std::string_view cell = remaining.substr(1, end - 1);
  remaining.remove_prefix(end + 1);
  if (delimiter_ != ' ') skip_spaces(remaining);
  if (!remaining.empty() && !is_cell_end(remaining.front())) {
    throw_error_at(remaining,
                   "text follows a closing quote; use one delimiter throughout, and double a quote "
                   "inside a cell");
  }
  return trim_cell(cell);
}

std::string CsvDocument::unescape_cell(std::string_view cell) {
  return boost::replace_all_copy(std::string(cell), "\"\"", "\"");
}

}  // namespace ludyn::formats
