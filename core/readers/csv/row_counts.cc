#include "core/readers/csv/row_counts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

void RowCounts::Merge(const RowCounts& other) {
  row_count += other.row_count;
  skipped_count += other.skipped_count;
  if (other.first_empty < first_empty) first_empty_place = other.first_empty_place;
  first_empty = std::min(first_empty, other.first_empty);
  last_filled = std::max(last_filled, other.last_filled);
  if (other.stated) stated = other.stated;
  has_odd_line |= other.has_odd_line;
}

absl::Status RowCounts::Settle(const CsvLayout& layout, const ReadContext& context) const {
  if (stated && (stated->rows < row_count || stated->rows > row_count + skipped_count)) {
    return Within(
        stated->place,
        Refusal(kMalformedTable, "",
                absl::StrCat("the footer counts ", stated->rows, " rows, but there are ", row_count,
                             "; if none is lost, drop it with"),
                {{"footer_lines", absl::StrCat(context.text.footer_lines.value_or(0) + 1)}}));
  }
  if (first_empty == INT64_MAX || (stated && stated->rows == row_count)) return absl::OkStatus();
  // A table that has nulls in every column may have a row of them.
  const bool are_last = first_empty > last_filled;
  const bool has_full_column =
      layout.column_count > 1 && std::ranges::count(layout.shape.may_be_blank, false) > 0;
  const bool is_faint = !stated && (are_last || has_full_column);
  if (is_faint && !are_last) context.notes.Add("Rows with every field empty were skipped.");
  // So may any table that is set beside one which has such a row.
  if (!context.text.keeps_empty_rows && (!is_faint || context.text.is_in_diff)) {
    context.notes.Raise({.kind = Doubt::kEmptyRows,
                         .text = first_empty_place + ": the empty row may be a row of nulls",
                         .is_faint = is_faint});
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
