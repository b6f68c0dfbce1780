#include "absl/strings/str_cat.h"
#include "core/audit/audit.h"
#include "core/audit/auditor.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

constexpr size_t kInlineMemoryBytes = 64 << 20;

absl::Status Read(audit::Auditor& auditor, audit::Role role, Tables& tables,
                  std::string_view rows_field, std::string_view csv_field, const std::string* csv) {
  const std::string csv_path = kRequest.Member(csv_field).ToPointer();
  if (csv == nullptr) {
    if (tables.IsOmitted(rows_field)) return absl::OkStatus();
    return auditor.Read(role, [&](const ReadContext& context) {
      return OpenInlineRows(tables, rows_field, context);
    });
  }
  TC_RETURN_IF_ERROR(tables.Scan(rows_field, [&](const Record& /*record*/) {
    return Refusal(kInvalidValue, csv_path,
                   absl::StrCat("give ", rows_field, " or ", csv_field, ", not both"));
  }));
  const auto open = [&](const ReadContext& context) { return OpenCsv(BytesOf(*csv), context); };
  return Within("", auditor.Read(role, open), csv_path);
}

absl::Status ReadBoth(const v1::AuditTableRequest& request, bool is_grouped, Tables& tables,
                      audit::Auditor& auditor) {
  TC_RETURN_IF_ERROR(Read(auditor, audit::Role::kTable, tables, "rows", "csv",
                          request.has_csv() ? &request.csv() : nullptr));
  if (is_grouped || request.has_claimed_csv()) {
    TC_RETURN_IF_ERROR(Read(auditor, audit::Role::kClaimed, tables, "claimed_rows", "claimed_csv",
                            request.has_claimed_csv() ? &request.claimed_csv() : nullptr));
  } else {
    TC_RETURN_IF_ERROR(tables.Scan("claimed_rows", [](const Record& /*record*/) {
      return Refusal(kInvalidValue, "/claimed_rows", "a claimed table needs columns to group by");
    }));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AuditTable(const v1::AuditTableRequest& request, Tables& tables,
                        v1::AuditTableResponse& response) {
  TC_ASSIGN_OR_RETURN(const audit::Question question, audit::Question::Parse(request.question()));
  if (!question.text.encoding.empty()) {
    return Refusal(kInvalidValue, "/question/encoding", "inline text is always UTF-8");
  }
  const auto feed = [&](audit::Auditor& auditor) {
    return ReadBoth(request, question.is_grouped(), tables, auditor);
  };
  TC_ASSIGN_OR_RETURN(response, Audit(question, {.max_memory_bytes = kInlineMemoryBytes},
                                      audit::Passes::kAsNeeded, feed));
  tables.set_rows_scanned(response.rows_read());
  return absl::OkStatus();
}

}  // namespace tablecheck
