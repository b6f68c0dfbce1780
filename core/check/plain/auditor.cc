#include "core/check/plain/auditor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/check/plain/warnings.h"

namespace tablecheck::audit {

Auditor::Auditor(const Question& question, const Resources& resources, bool explains)
    : question_(question),
      budget_(resources.max_memory_bytes),
      table_(question.plan.columns, Role::kTable, question.reading, resources,
             std::bind_front(&Auditor::Read, this, Role::kTable)),
      claimed_files_(question.claimed_columns, Role::kClaimed, question.reading, resources,
                     std::bind_front(&Auditor::Read, this, Role::kClaimed)),
      tally_(question, resources, explains, budget_, notes_),
      findings_(question, tally_, budget_, reply_) {}

absl::Status Auditor::EndTable() {
  if (!has_table_) return Refusal(kMissingField, "", "there is no table to check");
  TC_RETURN_IF_ERROR(table_.Flush());
  TC_RETURN_IF_ERROR(Within("the table", table_.columns().CheckAllFound()));
  return tally_.Finish();
}

absl::Status Auditor::Add(Role role, TableFile file) {
  if (role == Role::kTable) {
    if (claimed_) return Refusal(kMalformedRequest, "", "the claimed table comes last");
    has_table_ = true;
    return table_.Add(std::move(file));
  }
  if (!question_.is_grouped()) {
    return file.Placed(Refusal(kInvalidValue, "", "a claimed table needs columns to group by"));
  }
  if (!claimed_) {
    TC_RETURN_IF_ERROR(EndTable());
    claimed_.emplace(question_, tally_, table_.spellings(), budget_, findings_, notes_);
  }
  return claimed_files_.Add(std::move(file));
}

absl::Status Auditor::Read(Role role, TableReader& reader) {
  if (std::ranges::count(reader.types(), Type::kFloat) > 0) notes_.Add(std::string(kFloatsNote));
  if (role == Role::kTable) {
    TC_RETURN_IF_ERROR(tally_.Read(reader, table_.spellings()));
    return reader.Finish();
  }
  TC_RETURN_IF_ERROR(claimed_.value().Read(reader, claimed_files_.spellings()));
  TC_RETURN_IF_ERROR(reader.Finish());
  if (reader.SkippedRowOfNulls()) claimed_.value().AddRowOfNullsIfRight();
  return absl::OkStatus();
}

absl::Status Auditor::Judge() {
  if (claimed_) {
    TC_RETURN_IF_ERROR(claimed_files_.Flush());
    // An empty claimed table says that there are no groups, and needs no columns for that.
    if (claimed_->row_count() > 0) {
      TC_RETURN_IF_ERROR(Within("the claimed table", claimed_files_.columns().CheckAllFound()));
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
  for (const auto& [note, warning] : table_.notes().all()) {
    notes_.Add(note, warning != kEmptyRows || RowOfNullsMatters(question_) ? warning : "");
  }
  for (const auto& [note, warning] : claimed_files_.notes().all()) {
    notes_.Add(note, warning != kEmptyRows ? warning : "");
  }
  const NullWords in_claim = claimed_ ? claimed_->unexpected_null_words() : 0;
  NoteNullWords(
      (tally_.null_words() | NullWordsAmongKeys(question_, tally_, reply_.valid()) | in_claim) &
          ~question_.quoted_null_words,
      notes_);
  NoteOuterSpaces(question_, tally_, reply_.valid(), notes_);
  if (reply_.valid() && reply_.cells_checked() == 0) {
    notes_.Add("The claimed table has no rows, so nothing was checked.", kNothingChecked);
  }
  if (const auto& others = claimed_files_.columns().others(); !others.empty()) {
    const auto quote = [](std::string* out, const std::string& name) { *out += Quote(name); };
    notes_.Add(absl::StrCat("The claimed table has columns that were not checked: ",
                            absl::StrJoin(others, ", ", quote), "."),
               kColumnsUnchecked);
  }
  if (lacked_memory() && wants_causes()) {
    notes_.Add("There was not enough memory to look for the cause filter_ignored.");
  }
  if (question_.exchange == nullptr) {
    return tablecheck::WriteNotes(notes_, question_.strict, reply_);
  }
  question_.exchange->notes = notes_.all();
  return absl::OkStatus();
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
