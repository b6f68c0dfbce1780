#include "core/readers/csv/row_labels.h"

#include "absl/strings/ascii.h"
#include "core/base/error.h"
#include "core/values/spellings.h"

namespace tablecheck {

RowLabel LabelOf(CsvTokenizer& tokens, size_t first_field, size_t width) {
  for (size_t field = first_field; field < first_field + width; ++field) {
    const std::string_view text = absl::StripAsciiWhitespace(tokens.Value(field));
    if (text.empty() && !tokens.IsQuoted(field)) continue;
    // A total needs a second column to stand in.
    return width > 1 && MeansTotal(text) ? RowLabel::kTotal : RowLabel::kData;
  }
  return RowLabel::kEmpty;
}

void RowLabels::Merge(const RowLabels& other) {
  if (other.first_empty && (!first_empty || other.first_empty < first_empty)) {
    first_empty = other.first_empty;
  }
  if (other.last_filled > last_filled) {
    last_filled = other.last_filled;
    last_total_place = other.last_total_place;
  }
  has_total |= other.has_total;
}

absl::Status RowLabels::Settle(size_t width, const ReadContext& context) const {
  const std::optional<bool> skip_totals = context.text.skip_total_rows;
  if (last_total_place && !skip_totals.has_value()) {
    return Within(
        *last_total_place,
        Refusal(kAmbiguousInput, "",
                "the last row is labelled as a total, which would count everything twice; say",
                {{"total_row", "skip"}, {"total_row", "keep"}}));
  }
  Notes& notes = context.notes;
  if (has_total && !skip_totals.has_value()) {
    notes.Add("Rows labelled as totals were read like any other; they can be skipped instead.",
              kTotalRow);
  } else if (has_total && *skip_totals) {
    notes.Add("Rows labelled as totals were left out.");
  }
  if (first_empty && width == 1) {
    notes.Add("Empty lines in a one-column file were skipped; they could be nulls.", kEmptyRows);
  } else if (first_empty && first_empty < last_filled) {
    notes.Add("Rows with every field empty were skipped; they could be nulls.", kEmptyRows);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
