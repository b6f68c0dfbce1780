// Finds the rows and fields of CSV text.
//
// A quote opens a field only as its first byte, and is plain text anywhere else. Inside quotes, two
// stand for one. LF, CRLF and a lone CR each end a row, so an empty line is one empty field.
#pragma once

#include <cstdint>
#include <limits>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>

#include "core/engine/vector.h"
#include "core/readers/csv/blocks.h"

namespace tablecheck {

// The size of the whole rows that `text` starts with. It usually looks only at the last of them.
size_t WholeCsvRowsSize(std::string_view text, char delimiter);

// Rows and fields are each numbered from 0 through the whole text. Use from one thread.
class CsvTokenizer {
 public:
  // `delimiter` is no quote or line end.
  explicit CsvTokenizer(char delimiter, bool takes_quotes = true)
      : delimiter_(delimiter), takes_quotes_(takes_quotes) {}

  // Finds the whole rows of `text`, up to `max_rows`, and forgets any others. `text` starts with a
  // row, is under 4 GiB, and is borrowed until the next Split.
  void Split(std::string_view text, size_t max_rows = std::numeric_limits<size_t>::max());

  size_t row_count() const { return split_.row_count; }
  // Offsets in the text. That of row_count() is where the last whole row ends.
  size_t RowStart(size_t row) const { return row_starts_[row]; }
  // Without its line end.
  std::string_view RowText(size_t row) const { return Between(RowStart(row), RowStart(row + 1)); }

  // The number of fields in `row`, whose first is `first_field`. A right `guess` makes it quick.
  size_t Width(size_t row, size_t first_field, size_t guess = 1) const {
    const size_t end = RowStart(row + 1);
    if (first_field + guess <= split_.field_count && field_starts_[first_field + guess] == end) {
      return guess;
    }
    size_t width = 1;
    while (field_starts_[first_field + width] != end) ++width;
    return width;
  }

  bool IsQuoted(size_t field) const {
    return split_.has_quotes && text_[field_starts_[field]] == '"';
  }
  // Without its quotes. It lasts until the next Split.
  std::string_view Value(size_t field);
  // The Value of field `column` in the rows that start at `first_fields`, and null for an empty
  // one with no quotes. `cells` has room for them.
  struct Seen {
    bool has_nulls = false;
    bool has_odd_cells = false;  // As for MayBeOdd, or quoted and empty.
  };
  Seen ReadColumn(std::span<const uint32_t> first_fields, size_t column, Cell* cells);

  // The opening quote of the first field that has more than spaces after its closing quote. A quote
  // left open looks like that, since it swallows the rows up to the next quote.
  std::optional<size_t> stray_quote() const { return stray_quote_; }

 private:
  // From one start to the next, less the delimiter or line end.
  std::string_view Between(size_t start, size_t next_start) const {
    const std::string_view text(text_.data() + start, next_start - start - 1);
    return text.ends_with('\r') ? text.substr(0, text.size() - 1) : text;
  }
  std::string_view Unquoted(std::string_view field);

  char delimiter_;
  bool takes_quotes_;
  std::string_view text_;
  Buffer<uint32_t> field_starts_;
  Buffer<uint32_t> row_starts_;
  CsvSplit split_;
  std::optional<size_t> stray_quote_;
  std::pmr::monotonic_buffer_resource unescaped_;
};

}  // namespace tablecheck
