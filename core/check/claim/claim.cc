#include "core/check/claim/claim.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/claim/claimed_table.h"
#include "core/check/claim/claimed_values.h"
#include "core/readers/cell_names.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::query {

absl::StatusOr<Claim> Claim::Read(const Question& question, std::span<const TableFile> files,
                                  const Answer& answer, Job& job, Notes& notes) {
  if (question.lay_out) {
    TC_ASSIGN_OR_RETURN(const LaidOutClaim laid_out, question.lay_out(answer));
    return Of(laid_out, answer, {.dates = question.reading.spelling.dates});
  }
  return files.empty() ? ReadClaimedValues(question, answer, notes)
                       : ReadClaimedTable(question, files, answer, job, notes);
}

void Claim::NoteSpellings(const Question& question, const Answer& answer, Notes& notes) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column& computed = answer.columns[positions[i]];
    const Spelling& spelling = columns[i].spelling;
    if (computed.type() == Type::kNumber) {
      Notes own;
      spelling.NoteNumbers(computed.name, own);
      notes.AddAll(own.all());
      for (RaisedDoubt doubt : own.doubts()) {
        doubt.is_in_claim = !question.same_columns;
        notes.Raise(std::move(doubt));
      }
      if (computed.written.type != Type::kNumber) {
        computed.spelling.NoteNumbers(computed.name, notes);
      }
    }
    if (IsMoment(computed.type())) spelling.NoteDates(computed.name, notes);
  }
}

std::string Claim::CellAt(size_t row, std::optional<size_t> column) const {
  // Each row of a cross-tab's claim is one cell.
  if (!laid_out_rows.empty()) column = laid_out_rows[row].entries.back().tag;
  return CellName(sheet, sheet_rows.Get<int64_t>()[row],
                  column ? sheet_columns[*column] : std::ranges::min(sheet_columns));
}

absl::Status Claim::Placed(size_t column, const absl::Status& status) const {
  if (status.ok() || IsForLackOfMemory(status)) return status;
  absl::Status named = Within("column " + Quote(columns[column].name), status);
  if (files.empty() && path.empty()) return named;
  if (files.empty()) return Within("", named, absl::StrCat(path, "/", column));
  std::optional<size_t> row = RowOf(status);
  if (row) row = row_numbers.Of(*row);
  if (row && files.size() == 1 && files[0].is_json() && !files[0].pointer.empty()) {
    return Within("", named, absl::StrCat(files[0].pointer, "/", *row));
  }
  if (row && !sheet.empty()) return files[0].Placed(Within(CellAt(*row, column), named));
  const absl::Status in_row =
      row && laid_out_rows.empty() ? Within(absl::StrCat("row ", *row + 1), named) : named;
  return files.size() == 1 ? files[0].Placed(in_row) : Within("the claimed table", in_row);
}

}  // namespace tablecheck::query
