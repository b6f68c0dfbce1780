#include "core/readers/csv/line_survey.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

absl::Status LineSurvey::Add(const TextPiece& piece, CsvTokenizer& tokens, size_t from, size_t to) {
  int64_t number = piece.first_line;
  for (size_t row = 0, field = 0; row < tokens.row_count() && tokens.RowStart(row) < to; ++row) {
    const size_t start = tokens.RowStart(row);
    const size_t end = tokens.RowStart(row + 1);
    const size_t first = std::exchange(field, field + tokens.Width(row, field, layout_.width));
    const LineRun line{piece.first_byte + static_cast<int64_t>(start),
                       piece.first_byte + static_cast<int64_t>(end)};
    if (start < from || line == layout_.header_among_rows) continue;
    fields_.clear();
    for (size_t i = first; i < field; ++i) fields_.push_back(tokens.Value(i));
    AddLine(line, number);
    number += layout_.sheet != nullptr ? 1 : CountLineEnds(piece.text.substr(start, end - start));
  }
  return totals_.CheckSize();
}

bool LineSurvey::IsMarked(int64_t row) const {
  if (marks_ == nullptr) return false;
  const auto [first, end] = marks_->totals.equal_range(row);
  return std::any_of(first, end, [&](const auto& cell) {
    return static_cast<size_t>(cell.second - 1) - layout_.shape.margin < layout_.column_count;
  });
}

// One piece of prose, where a row has several fields.
bool LineSurvey::MayBeRemark() const {
  const RowShape& shape = layout_.shape;
  const std::string_view text = shape.At(fields_, 0);
  if (layout_.column_count < 2 || text.empty() || shape.CountFilled(fields_) > 1) return false;
  return is_after_total_ || notes_ || absl::StrContains(text, ": ") ||
         text.find_first_of("*#(") == 0 || std::ranges::count(text, ' ') >= 4 ||
         !shape.HasItsKinds(fields_);
}

void LineSurvey::AddLine(LineRun line, int64_t number) {
  const RowShape& shape = layout_.shape;
  if (shape.CountFilled(fields_) == 0) {
    if (!is_after_gap_) totals_.EndRun();
    is_after_gap_ = has_rows_;
    return;
  }
  const bool is_total =
      options_.skip_total_rows != false && totals_.Add(line, number, fields_, IsMarked(number));
  const bool is_remark = !is_total && has_rows_ && MayBeRemark();
  const bool ends_table = std::exchange(is_after_gap_, false) && !is_total && !shape.Fits(fields_);
  // With a footer named, only more of it can be left.
  const bool may_go_on = notes_ && (is_remark || ends_table || notes_->follow_gap) &&
                         !(options_.footer_lines && shape.Fits(fields_));
  if (!may_go_on) notes_.reset();
  if (!notes_ && (is_remark || ends_table) && options_.footer_lines != 0) {
    const auto text = std::ranges::find_if(fields_, IsFilled);
    notes_ = {line.begin, number, std::string(*text), ends_table};
  }
  if (notes_) {
    notes_->follow_gap |= ends_table;
    notes_->have_rows |= !is_total && (shape.HasFigures(fields_) || shape.Fits(fields_));
  }
  is_after_total_ = is_total;
  has_rows_ = true;
  last_line_ = number;
}

OddLines LineSurvey::Finish() {
  totals_.EndRun();
  OddLines lines;
  for (const TotalFinder::Total& total : totals_.Totals()) {
    lines.AddTotal(total.line, layout_.PlaceOf(total.number), total.label);
  }
  if (!notes_) return lines;
  lines.notes = {notes_->begin};
  lines.first_note = {
      Doubt::kNotesBelow,
      absl::StrCat(layout_.PlaceOf(notes_->first_line), ": the lines from ", Quote(notes_->text),
                   " on may be notes or another table"),
      absl::StrCat(last_line_ - notes_->first_line + 1 + options_.footer_lines.value_or(0)),
      notes_->follow_gap && !notes_->have_rows};
  return lines;
}

bool LineSurvey::IsRemarkable(bool has_start, bool has_end) {
  const OddLines lines = Finish();
  return lines.first_total || lines.first_note ||
         (options_.skip_total_rows != false && has_start != has_end &&
          (has_start ? totals_.MayStartWithTotal() : totals_.MayEndInTotal()));
}

std::vector<LineRun> LinesToDrop(const OddLines& lines, const TextOptions& options,
                                 Readings readings, Notes& notes) {
  std::vector<LineRun> dropped;
  const std::optional<bool> skips = options.skip_total_rows;
  if (lines.first_total && !skips) notes.Raise(*lines.first_total);
  if (lines.first_total && skips.value_or(readings.Takes(Doubt::kTotalRows))) {
    dropped = lines.totals;
    notes.Add(dropped.size() == 1
                  ? absl::StrCat("Left out: ", lines.first_total->text, ".")
                  : absl::StrCat(dropped.size(), " rows were left out as totals. The first: ",
                                 lines.first_total->text, "."));
  }
  if (!lines.first_note) return dropped;
  notes.Raise(*lines.first_note);
  if (readings.Takes(Doubt::kNotesBelow)) {
    std::erase_if(dropped, [&](const LineRun& total) { return total.begin >= lines.notes.begin; });
    dropped.push_back(lines.notes);
    notes.Add(absl::StrCat("Left out: ", lines.first_note->text, "."));
  }
  return dropped;
}

}  // namespace tablecheck
