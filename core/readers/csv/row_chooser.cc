#include "core/readers/csv/row_chooser.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/readers/csv/first_lines.h"
#include "core/values/totals.h"

namespace tablecheck {

RowChooser::RowChooser(const CsvLayout& layout, const TextOptions& options,
                       std::span<const LineRun> dropped, const TextPiece& piece,
                       CsvTokenizer& tokens, bool is_after_gap)
    : layout_(layout),
      options_(options),
      dropped_(std::ranges::upper_bound(dropped, piece.first_byte, {}, &LineRun::end),
               dropped.end()),
      piece_(piece),
      tokens_(tokens),
      checks_every_row_(layout.rows_end_in_delimiter ||
                        (layout.delimiter == '\t' && !options.quotes &&
                         piece.text.find('"') != std::string_view::npos &&
                         std::cmp_greater(CountLineEnds(piece.text), tokens.row_count()))),
      next_total_word_(FindTotalWord(piece.text, 0)),
      is_after_gap_(is_after_gap) {}

std::string RowChooser::PlaceOf(size_t row, std::optional<size_t> field) const {
  return layout_.sheet != nullptr
             ? layout_.PlaceOf(piece_.first_line + static_cast<int64_t>(row), field)
             : piece_.Place(tokens_.RowStart(row));
}

size_t RowChooser::NextOddOffset(size_t from) {
  const int64_t offset = piece_.first_byte + static_cast<int64_t>(from);
  while (!dropped_.empty() && dropped_[0].end <= offset) dropped_ = dropped_.subspan(1);
  if (checks_every_row_ || is_after_gap_) return 0;
  if (next_total_word_ < from) next_total_word_ = FindTotalWord(piece_.text, from);
  if (dropped_.empty()) return next_total_word_;
  return std::min<size_t>(next_total_word_,
                          std::max<int64_t>(dropped_[0].begin - piece_.first_byte, 0));
}

absl::Status RowChooser::Choose(size_t end_row) {
  const char* const text = piece_.text.data();
  const char delimiter = layout_.delimiter;
  const size_t usual_width = layout_.width;
  // Many rows may start as the header does, but few are as long.
  const char header_start = layout_.header_line[0];
  const size_t header_size = layout_.header_line.size();
  absl::Status fault;
  size_t row = next_row_;
  size_t field = next_field_;
  size_t count = 0;
  size_t next_odd_offset = NextOddOffset(tokens_.RowStart(row));
  has_odd_widths_ = false;
  for (; row < end_row && count < kBatchRows; ++row) {
    const size_t width = tokens_.Width(row, field, usual_width);
    const char first = text[tokens_.RowStart(row)];
    const bool may_be_header =
        first == kByteOrderMark[0] ||
        (first == header_start &&
         tokens_.RowStart(row + 1) - tokens_.RowStart(row) - header_size <= 2 &&
         RepeatsHeader(row));
    const bool may_be_empty = static_cast<uint8_t>(first) <= ' ' || first == delimiter;
    bool is_kept = true;
    if (width != usual_width || may_be_header || may_be_empty ||
        tokens_.RowStart(row + 1) > next_odd_offset) [[unlikely]] {
      const absl::StatusOr<bool> kept = IsKept(row, field, width);
      if (!kept.ok()) {
        fault = Within(PlaceOf(row), kept.status());
        break;
      }
      is_kept = *kept;
      has_odd_widths_ |= is_kept && width != usual_width;
      next_odd_offset = NextOddOffset(tokens_.RowStart(row + 1));
    }
    rows_[count] = static_cast<uint32_t>(row);
    first_fields_[count] = static_cast<uint32_t>(field);
    count += is_kept ? 1 : 0;
    field += width;
  }
  next_row_ = row;
  next_field_ = field;
  count_ = count;
  counts_.row_count += static_cast<int64_t>(count);
  if (count > 0) counts_.last_filled = OffsetOf(rows_[count - 1]);
  return fault;
}

// In a file of one column, a cell may well equal its name.
bool RowChooser::RepeatsHeader(size_t row) const {
  const std::string_view rest =
      absl::StripPrefix(piece_.text.substr(tokens_.RowStart(row)), kByteOrderMark);
  const std::string_view header = layout_.header_line;
  return layout_.column_count > 1 && !header.empty() && rest.size() > header.size() &&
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

absl::Status RowChooser::Ragged(size_t row) const {
  const size_t width = fields_.size();
  const auto refuse = [&](std::string_view advice, const std::vector<Option>& options) {
    return Refusal(kMalformedTable, "",
                   absl::StrCat("the row ", Quote(tokens_.RowText(row)), " has ", width,
                                width == 1 ? " field" : " fields", " but the header has ",
                                layout_.column_count, advice),
                   options);
  };

  if (width < layout_.width) {
    return refuse("; to take what it lacks as null, or to drop it if it is in a footer, use",
                  {{"short_rows"}, {"footer_lines"}});
  }
  if (layout_.column_count > 1 || layout_.delimiter != ',') return refuse("", {});
  return refuse("; if the comma belongs to the cell, use",
                {{"decimal_comma"}, {"thousands"}, {"delimiter"}});
}

// What stands beside a sheet's table is no part of it.
bool RowChooser::IsEmpty(size_t first_field) const {
  const size_t width =
      layout_.sheet != nullptr ? std::min(fields_.size(), layout_.width) : fields_.size();
  for (size_t i = 0; i < width; ++i) {
    if (IsFilled(fields_[i]) || tokens_.IsQuoted(first_field + i)) return false;
  }
  return true;
}

absl::StatusOr<bool> RowChooser::IsKept(size_t row, size_t first_field, size_t width) {
  if (!dropped_.empty() && dropped_[0].begin <= OffsetOf(row)) {
    ++counts_.skipped_count;
    return false;
  }
  if (RepeatsHeader(row)) {
    return Refusal(kAmbiguousInput, "",
                   "this line repeats the header; name each file on its own instead "
                   "of joining them, or if it is data, quote one of its fields");
  }
  if (HidesRows(row)) {
    return Refusal(kAmbiguousInput, "",
                   "a quoted field spans lines that each look like a whole row; if its quotes are "
                   "plain text, or else if they do enclose it, say",
                   {{"quotes", "none"}, {"quotes", "double"}});
  }
  fields_.clear();
  for (size_t i = 0; i < width; ++i) fields_.push_back(tokens_.Value(first_field + i));
  const bool fits =
      layout_.sheet != nullptr ||
      (width == layout_.width && !(layout_.rows_end_in_delimiter && IsFilled(fields_.back())));
  if (IsEmpty(first_field)) {
    is_after_gap_ = true;
    if (fits && layout_.keeps_empty_rows) return true;
    counts_.skipped_count += fits ? 1 : 0;
    if (fits && counts_.first_empty == INT64_MAX) {
      counts_.first_empty = OffsetOf(row);
      counts_.first_empty_place = PlaceOf(row);
    }
    return false;
  }
  if (!fits && !(width < layout_.width && options_.takes_short_rows)) return Ragged(row);
  if (std::exchange(is_after_gap_, false) && options_.footer_lines != 0) {
    counts_.has_odd_line |= !layout_.shape.Fits(fields_);
  }
  if (!counts_.has_odd_line && options_.skip_total_rows != false && width > 1 &&
      (checks_every_row_ || next_total_word_ < tokens_.RowStart(row + 1))) {
    counts_.has_odd_line = std::ranges::any_of(
        fields_, [](std::string_view field) { return TotalLabelOf(field) == TotalLabel::kPlain; });
  }
  return true;
}

}  // namespace tablecheck
