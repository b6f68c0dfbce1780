// Picks the rows of data from a piece of CSV, and refuses those that do not fit the header.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "core/readers/csv/csv_layout.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/csv/row_labels.h"

namespace tablecheck {

// It is for one piece, which `tokens` has split. All that it is given must outlive it.
class RowChooser {
 public:
  RowChooser(const CsvLayout& layout, const TextOptions& options, const TextPiece& piece,
             CsvTokenizer& tokens);

  // Chooses the next batch's rows from those before `end_row`. It stops short of a faulty one.
  absl::Status Choose(size_t end_row);
  bool is_before(size_t row) const { return next_row_ < row; }

  // Of the chosen rows.
  std::span<const uint32_t> rows() const { return std::span(rows_).first(count_); }
  std::span<const uint32_t> first_fields() const { return std::span(first_fields_).first(count_); }
  bool has_odd_widths() const { return has_odd_widths_; }

  std::string PlaceOf(size_t row) const;
  // After the last batch.
  RowLabels Labels();

 private:
  struct Row {
    size_t number = 0;
    size_t first_field = 0;
  };

  // For a row that is not plainly data.
  absl::StatusOr<bool> IsKept(Row row, size_t width);
  RowLabel Label(Row row, size_t width) const;
  bool RepeatsHeader(size_t row) const;
  bool HidesRows(size_t row) const;
  absl::Status Ragged(size_t row, size_t width, RowLabel label) const;

  const CsvLayout& layout_;
  const TextOptions& options_;
  const TextPiece& piece_;
  CsvTokenizer& tokens_;
  bool checks_every_row_;
  size_t next_total_word_;
  size_t next_row_ = 0;
  size_t next_field_ = 0;
  RowLabels labels_;
  std::optional<Row> last_filled_;

  size_t count_ = 0;
  bool has_odd_widths_ = false;
  std::array<uint32_t, kBatchRows> rows_;
  std::array<uint32_t, kBatchRows> first_fields_;
};

}  // namespace tablecheck
