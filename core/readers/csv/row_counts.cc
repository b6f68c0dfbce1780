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
  if (first_empty == INT64_MAX ||
      (stated ? stated->rows == row_count : first_empty > last_filled)) {
    return absl::OkStatus();
  }
  // A table that has nulls in every column may have a row of them.
  if (layout.column_count > 1 && !stated &&
      std::ranges::count(layout.shape.may_be_blank, false) > 0) {
    context.notes.Add("Rows with every field empty were skipped.");
  } else if (!context.text.keeps_empty_rows) {
    context.notes.Raise(
        {Doubt::kEmptyRows, first_empty_place + ": the empty row may be a row of nulls"});
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
