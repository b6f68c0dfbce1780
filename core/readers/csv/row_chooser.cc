#include "core/readers/csv/row_chooser.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/readers/csv/first_lines.h"

namespace tablecheck {

RowChooser::RowChooser(const CsvLayout& layout, const TextOptions& options, const TextPiece& piece,
                       CsvTokenizer& tokens)
    : layout_(layout),
      options_(options),
      piece_(piece),
      tokens_(tokens),
      checks_every_row_(layout.rows_end_in_delimiter ||
                        (layout.delimiter == '\t' && !options.quotes &&
                         piece.text.find('"') != std::string_view::npos &&
                         std::cmp_greater(CountLineEnds(piece.text), tokens.row_count()))),
      next_total_word_(FindTotalWord(piece.text, 0)) {}

std::string RowChooser::PlaceOf(size_t row) const {
  if (layout_.is_sheet) return absl::StrCat("row ", piece_.first_line + row);
  return piece_.Place(tokens_.RowStart(row));
}

absl::Status RowChooser::Choose(size_t end_row) {
  const char* const text = piece_.text.data();
  const char delimiter = layout_.delimiter;
  const size_t usual_width = layout_.width;
  const char header_start = layout_.header_line[0];
  absl::Status fault;
  size_t row = next_row_;
  size_t field = next_field_;
  size_t count = 0;
  size_t next_odd_offset = checks_every_row_ ? 0 : next_total_word_;
  has_odd_widths_ = false;
  for (; row < end_row && count < kBatchRows; ++row) {
    const size_t width = tokens_.Width(row, field, usual_width);
    const char first = text[tokens_.RowStart(row)];
    const bool may_be_header =
        first == kByteOrderMark[0] || (first == header_start && RepeatsHeader(row));
    const bool may_be_empty = static_cast<uint8_t>(first) <= ' ' || first == delimiter;
    bool is_kept = true;
    if (width != usual_width || may_be_header || may_be_empty ||
        tokens_.RowStart(row + 1) > next_odd_offset) [[unlikely]] {
      const absl::StatusOr<bool> kept = IsKept({row, field}, width);
      if (!kept.ok()) {
        fault = Within(PlaceOf(row), kept.status());
        break;
      }
      is_kept = *kept;
      has_odd_widths_ |= is_kept && width != usual_width;
      if (!checks_every_row_ && tokens_.RowStart(row + 1) > next_odd_offset) {
        next_odd_offset = next_total_word_ = FindTotalWord(piece_.text, tokens_.RowStart(row + 1));
      }
    }
    rows_[count] = static_cast<uint32_t>(row);
    first_fields_[count] = static_cast<uint32_t>(field);
    count += is_kept ? 1 : 0;
    field += width;
  }
  next_row_ = row;
  next_field_ = field;
  count_ = count;
  labels_.row_count += static_cast<int64_t>(count);
  if (count > 0 && (!last_filled_ || last_filled_->number < rows_[count - 1])) {
    last_filled_ = {rows_[count - 1], first_fields_[count - 1]};
  }
  return fault;
}

// In a file of one column, a cell may well equal its name.
bool RowChooser::RepeatsHeader(size_t row) const {
  const std::string_view rest =
      absl::StripPrefix(piece_.text.substr(tokens_.RowStart(row)), kByteOrderMark);
  const std::string_view header = layout_.header_line;
  return layout_.column_count > 1 && rest.size() > header.size() &&
         IsLineEnd(rest[header.size()]) && rest.starts_with(header);
}

// Many programs write tabs with no quoting at all, and then two stray quotes swallow the rows
// between them.
bool RowChooser::HidesRows(size_t row) const {
  if (layout_.delimiter != '\t' || options_.quotes || layout_.width == 1) return false;
  const std::vector<std::string_view> lines =
      absl::StrSplit(tokens_.RowText(row), absl::ByAnyChar("\r\n"), absl::SkipEmpty());
  return lines.size() > 1 && std::ranges::all_of(lines, [&](std::string_view line) {
           return std::cmp_equal(std::ranges::count(line, '\t') + 1, layout_.width);
         });
}

absl::Status RowChooser::Ragged(size_t row, size_t width, RowLabel label) const {
  const auto refuse = [&](std::string_view advice, const std::vector<Option>& options) {
    return Refusal(kMalformedTable, "",
                   absl::StrCat("the row ", Quote(tokens_.RowText(row)), " has ", width,
                                width == 1 ? " field" : " fields", " but the header has ",
                                layout_.column_count, advice),
                   options);
  };
  if (label == RowLabel::kTotal) return refuse("; if it is a total, use", {{"total_row", "skip"}});
  if (width < layout_.width) {
    return refuse("; to take what it lacks as null, or to drop it if it is in a footer, use",
                  {{"short_rows"}, {"footer_lines"}});
  }
  if (layout_.column_count > 1 || layout_.delimiter != ',') return refuse("", {});
  return refuse("; if the comma belongs to the cell, use",
                {{"decimal_comma"}, {"thousands"}, {"delimiter"}});
}

RowLabel RowChooser::Label(Row row, size_t width) const {
  // What stands beside a sheet's table counts only as the label of a row that has none.
  RowLabel label =
      LabelOf(tokens_, row.first_field, layout_.is_sheet ? std::min(width, layout_.width) : width);
  if (label == RowLabel::kNumbers && LabelOf(tokens_, row.first_field, width) == RowLabel::kTotal) {
    label = RowLabel::kTotal;
  }
  return label == RowLabel::kTotal && layout_.column_count == 1 ? RowLabel::kData : label;
}

absl::StatusOr<bool> RowChooser::IsKept(Row row, size_t width) {
  if (RepeatsHeader(row.number)) {
    return Refusal(kAmbiguousInput, "",
                   "this line repeats the header; name each file on its own instead "
                   "of joining them, or if it is data, quote one of its fields");
  }
  if (HidesRows(row.number)) {
    return Refusal(kAmbiguousInput, "",
                   "a quoted field spans lines that each look like a whole row; if its quotes are "
                   "plain text, or else if they do enclose it, say",
                   {{"quotes", "none"}, {"quotes", "double"}});
  }
  const RowLabel label = Label(row, width);
  const bool fits =
      layout_.is_sheet ||
      (width == layout_.width &&
       !(layout_.rows_end_in_delimiter && IsFilled(tokens_.Value(row.first_field + width - 1))));
  if (label == RowLabel::kEmpty) {
    if (fits && !options_.keeps_empty_rows) ++labels_.empty_count;
    return fits && options_.keeps_empty_rows;
  }
  const bool is_skipped = label == RowLabel::kTotal && options_.skip_total_rows == true;
  const bool is_short = width < layout_.width && options_.takes_short_rows;
  if (!fits && !is_short && !is_skipped) return Ragged(row.number, width, label);
  last_filled_ = row;
  if (label == RowLabel::kTotal) ++labels_.total_count;
  if (is_skipped) ++labels_.row_count;
  return !is_skipped;
}

RowLabels RowChooser::Labels() {
  if (!last_filled_) return labels_;
  const auto [row, first_field] = *last_filled_;
  const size_t width = tokens_.Width(row, first_field, layout_.width);
  const RowLabel label = Label(*last_filled_, width);
  const bool is_total = label == RowLabel::kTotal;
  const std::optional<size_t> text = layout_.text_column;
  labels_.last = {piece_.first_line, is_total ? PlaceOf(row) : "", is_total,
                  label == RowLabel::kNumbers && text && *text < width &&
                      !IsFilled(tokens_.Value(first_field + *text))};
  return labels_;
}

}  // namespace tablecheck
