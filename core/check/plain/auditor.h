// One audit. Inline rows, streams and files are only different ways of feeding it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/check/plain/audit.h"
#include "core/check/plain/claimed_table.h"
#include "core/check/plain/findings.h"
#include "core/check/plain/previewed_table.h"
#include "core/check/plain/question.h"
#include "core/check/plain/tally.h"

namespace tablecheck::audit {

// One pass over the input. Give it every part of the table, then the claimed table if the question
// is grouped, then call Finish. After an error, discard it. Use from one thread.
class Auditor {
 public:
  // Both must outlive it. If it `explains`, it also finds causes.
  Auditor(const Question& question, const Resources& resources, bool explains);

  // It may keep the file to read later, but is then done with any bytes that were lent to it.
  absl::Status Add(Role role, TableFile file);

  // The only source of a verdict, since the very last row may be malformed.
  absl::StatusOr<v1::AuditTableResponse> Finish();

  // After that: whether a pass that explains, or one with fewer threads, could say more.
  bool wants_causes() const { return findings_.wants_causes(); }
  bool lacked_memory() const { return tally_.lacked_memory(); }

 private:
  absl::Status Read(Role role, TableReader& reader);
  absl::Status EndTable();
  absl::Status Judge();
  absl::Status WriteNotes();

  const Question& question_;
  Budget budget_;
  Notes notes_;
  PreviewedTable table_;
  PreviewedTable claimed_files_;
  Tally tally_;
  v1::AuditTableResponse reply_;
  Findings findings_;
  std::optional<ClaimedTable> claimed_;
  bool has_table_ = false;
};

// Gives an auditor all of the input.
using Feed = absl::FunctionRef<absl::Status(Auditor&)>;

// A claim that holds should pay nothing for causes, so input that allows it is read again for them.
enum class Passes : uint8_t { kOne, kAsNeeded };

// With kAsNeeded, `feed` is called up to four times.
absl::StatusOr<v1::AuditTableResponse> Audit(const Question& question, const Resources& resources,
                                             Passes passes, Feed feed);

}  // namespace tablecheck::audit
