#include "core/audit/auditor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/audit/warnings.h"
#include "core/base/error.h"

namespace tablecheck::audit {

Auditor::Auditor(const Question& question, const Resources& resources, bool explains)
    : question_(question),
      resources_(resources),
      budget_(resources.max_memory_bytes),
      columns_(question.plan.columns),
      claimed_columns_(question.claimed_columns),
      tally_(question, resources, explains, budget_, notes_),
      findings_(question, tally_, budget_, reply_) {}

absl::Status Auditor::EndTable() {
  if (!has_table_) return Refusal(kMissingField, "", "there is no table to check");
  TC_RETURN_IF_ERROR(Within("the table", columns_.CheckAllFound()));
  return tally_.Finish();
}

absl::Status Auditor::Read(Role role, absl::FunctionRef<OpenedReader(const ReadContext&)> open) {
  if (claimed_) {
    return Refusal(kMalformedRequest, "", "there can be one claimed table, and it comes last");
  }
  const bool is_table = role == Role::kTable;
  has_table_ |= is_table;
  if (!is_table) {
    if (!question_.is_grouped()) {
      return Refusal(kInvalidValue, "", "a claimed table needs columns to group by");
    }
    TC_RETURN_IF_ERROR(EndTable());
    claimed_.emplace(question_, tally_, budget_, findings_);
  }
  const ReadContext context{is_table ? columns_ : claimed_columns_,
                            is_table ? table_notes_ : claimed_notes_, question_.text,
                            resources_.piece_bytes, is_table ? resources_.threads : 1};
  TC_ASSIGN_OR_RETURN(const auto reader, open(context));
  if (std::ranges::count(reader->types(), Type::kFloat) > 0) {
    notes_.Add("Binary floats were read as the shortest decimal that reads back to each.");
  }
  TC_RETURN_IF_ERROR(claimed_ ? claimed_->Read(*reader, resources_) : tally_.Read(*reader));
  TC_RETURN_IF_ERROR(reader->Finish());
  if (claimed_ && reader->SkippedRowOfNulls()) claimed_->AddRowOfNullsIfRight();
  return absl::OkStatus();
}

absl::Status Auditor::Judge() {
  if (claimed_) {
    // An empty claimed table says that there are no groups, and needs no columns for that.
    if (claimed_->row_count() > 0) {
      TC_RETURN_IF_ERROR(Within("the claimed table", claimed_columns_.CheckAllFound()));
    }
    reply_.set_cells_checked(claimed_->row_count() * (question_.measures.empty()
                                                          ? std::ssize(question_.claimed_columns)
                                                          : std::ssize(question_.measures)));
    return claimed_->Finish();
  }
  if (question_.is_grouped()) {
    return Refusal(kMissingField, "", "a grouped question needs a claimed table");
  }
  TC_RETURN_IF_ERROR(EndTable());
  reply_.set_cells_checked(std::ssize(question_.claims));
  for (size_t i = 0; i < question_.claims.size(); ++i) {
    TC_RETURN_IF_ERROR(findings_.CompareValue(0, i, question_.claims[i],
                                              tally_.matched().Result(0, question_.measures[i])));
  }
  return absl::OkStatus();
}

absl::Status Auditor::WriteNotes() {
  for (const auto& [note, warning] : table_notes_.all()) {
    notes_.Add(note, warning != kEmptyRows || RowOfNullsMatters(question_) ? warning : "");
  }
  for (const auto& [note, warning] : claimed_notes_.all()) {
    notes_.Add(note, warning != kEmptyRows ? warning : "");
  }
  NoteOuterSpaces(question_, tally_, reply_.valid(), notes_);
  if (reply_.valid() && reply_.cells_checked() == 0) {
    notes_.Add("The claimed table has no rows, so nothing was checked.", kNothingChecked);
  }
  if (const auto& others = claimed_columns_.others(); !others.empty()) {
    const auto quote = [](std::string* out, const std::string& name) { *out += Quote(name); };
    notes_.Add(absl::StrCat("The claimed table has columns that were not checked: ",
                            absl::StrJoin(others, ", ", quote), "."),
               kColumnsUnchecked);
  }
  if (lacked_memory() && wants_causes()) {
    notes_.Add("There was not enough memory to look for the cause filter_ignored.");
  }
  return tablecheck::WriteNotes(notes_, question_.strict, reply_);
}

absl::StatusOr<v1::AuditTableResponse> Auditor::Finish() {
  TC_RETURN_IF_ERROR(Judge());
  findings_.Finish();
  reply_.set_rows_read(tally_.rows_read());
  reply_.set_rows_matched(tally_.rows_matched());
  TC_RETURN_IF_ERROR(WriteNotes());
  return std::move(reply_);
}

}  // namespace tablecheck::audit
