// One audit. Inline rows, streams and files are only different ways of feeding it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/audit/audit.h"
#include "core/audit/claimed_table.h"
#include "core/audit/findings.h"
#include "core/audit/question.h"
#include "core/audit/tally.h"
#include "core/readers/readers.h"

namespace tablecheck::audit {

enum class Role : uint8_t { kTable, kClaimed };

// The reader for a format that can be read from front to back.
OpenedReader OpenStream(v1::TableFormat format, ByteSource bytes, const ReadContext& context);

// `status` with the name of the file that it concerns.
absl::Status InFile(std::string_view name, const absl::Status& status);

// Give it every part of the table, then the claimed table if the question is grouped, then call
// Finish. After an error, discard it. Use from one thread.
class Auditor {
 public:
  Auditor(Question question, const Resources& resources);

  absl::Status ReadFile(Role role, bool is_csv,
                        absl::FunctionRef<OpenedReader(const ReadContext&)> open);
  absl::Status ReadInlineRows(Role role, Tables& tables, std::string_view field);

  // The only source of a verdict, since the very last row may be malformed.
  absl::StatusOr<v1::AuditTableResponse> Finish();

 private:
  absl::Status Begin(Role role, bool is_csv);
  absl::Status EndTable() const;
  absl::Status AddRow(Role role, std::span<Cell> row);
  absl::AnyInvocable<absl::Status()> TakeBlock(Role role, Block& block);
  Columns& ColumnsOf(Role role) { return role == Role::kTable ? columns_ : claimed_columns_; }

  Question question_;
  Pace pace_;
  Notes notes_;
  Columns columns_;
  Columns claimed_columns_;
  Tally tally_;
  v1::AuditTableResponse reply_;
  Findings findings_;
  std::optional<ClaimedTable> claimed_;
  int64_t claimed_row_count_ = 0;
  bool has_table_ = false;
  bool has_csv_ = false;
};

}  // namespace tablecheck::audit
