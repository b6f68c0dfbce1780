// Picks the rows of data from a piece of CSV, and refuses those that do not fit the header.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/readers/csv/csv_layout.h"
#include "core/readers/csv/csv_tokenizer.h"
#include "core/readers/csv/row_counts.h"

namespace tablecheck {

// It is for one piece, which `tokens` has split. All that it is given must outlive it.
class RowChooser {
 public:
  RowChooser(const CsvLayout& layout, const TextOptions& options, std::span<const LineRun> dropped,
             const TextPiece& piece, CsvTokenizer& tokens, bool is_after_gap);

  // Chooses the next batch's rows from those before `end_row`. It stops short of a faulty one.
  absl::Status Choose(size_t end_row);
  bool is_before(size_t row) const { return next_row_ < row; }

  // Of the chosen rows.
  std::span<const uint32_t> rows() const { return std::span(rows_).first(count_); }
  std::span<const uint32_t> first_fields() const { return std::span(first_fields_).first(count_); }
  bool has_odd_widths() const { return has_odd_widths_; }

  // `field` counts from the line's start.
  std::string PlaceOf(size_t row, std::optional<size_t> field = std::nullopt) const;
  // After the last batch.
  const RowCounts& counts() const { return counts_; }

 private:
  // For a row that is not plainly data.
  absl::StatusOr<bool> IsKept(size_t row, size_t first_field, size_t width);
  bool IsEmpty(size_t first_field) const;
  // The offset past which a row needs that look, if it starts at `from` or later.
  size_t NextOddOffset(size_t from);
  int64_t OffsetOf(size_t row) const {
    return piece_.first_byte + static_cast<int64_t>(tokens_.RowStart(row));
  }
  bool RepeatsHeader(size_t row) const;
  bool HidesRows(size_t row) const;
  absl::Status Ragged(size_t row) const;

  const CsvLayout& layout_;
  const TextOptions& options_;
  std::span<const LineRun> dropped_;  // Those that are not yet behind.
  const TextPiece& piece_;
  CsvTokenizer& tokens_;
  bool checks_every_row_;
  // Other words for a total are sought only near a file's ends, where such a table has one.
  size_t next_total_word_;
  bool is_after_gap_;
  size_t next_row_ = 0;
  size_t next_field_ = 0;
  std::vector<std::string_view> fields_;  // Of the row that is looked at.
  RowCounts counts_;

  size_t count_ = 0;
  bool has_odd_widths_ = false;
  std::array<uint32_t, kBatchRows> rows_;
  std::array<uint32_t, kBatchRows> first_fields_;
};

}  // namespace tablecheck
