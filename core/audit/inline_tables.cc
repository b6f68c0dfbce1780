#include "absl/strings/str_cat.h"
#include "core/audit/as_query.h"
#include "core/audit/audit.h"
#include "core/audit/auditor.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

absl::Status Read(audit::Auditor& auditor, Role role, Tables& tables, std::string_view rows_field,
                  std::string_view csv_field, const std::string* csv) {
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

absl::Status CheckHasNoClaimedRows(Tables& tables) {
  return tables.Scan("claimed_rows", [](const Record& /*record*/) {
    return Refusal(kInvalidValue, "/claimed_rows", "a claimed table needs columns to group by");
  });
}

absl::Status ReadBoth(const v1::AuditTableRequest& request, bool is_grouped, Tables& tables,
                      audit::Auditor& auditor) {
  TC_RETURN_IF_ERROR(Read(auditor, Role::kTable, tables, "rows", "csv",
                          request.has_csv() ? &request.csv() : nullptr));
  if (is_grouped || request.has_claimed_csv()) {
    TC_RETURN_IF_ERROR(Read(auditor, Role::kClaimed, tables, "claimed_rows", "claimed_csv",
                            request.has_claimed_csv() ? &request.claimed_csv() : nullptr));
  } else {
    TC_RETURN_IF_ERROR(CheckHasNoClaimedRows(tables));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::AuditTableResponse> AuditInlineAsQuery(const v1::AuditTableRequest& request,
                                                          const audit::Question& question,
                                                          Tables& tables,
                                                          const Resources& resources) {
  query::Inputs inputs(resources);
  TC_RETURN_IF_ERROR(inputs.AddInline(std::string(audit::kTableName), question, tables, "",
                                      request.has_csv() ? &request.csv() : nullptr));
  if (question.is_grouped() || request.has_claimed_csv()) {
    TC_RETURN_IF_ERROR(
        inputs.AddInline(query::kClaim, question, tables, "claimed_",
                         request.has_claimed_csv() ? &request.claimed_csv() : nullptr));
  } else {
    TC_RETURN_IF_ERROR(CheckHasNoClaimedRows(tables));
  }
  return AuditAsQuery(question, inputs, resources);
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
  const Resources resources = query::InlineResources();
  TC_ASSIGN_OR_RETURN(response, question.is_plain
                                    ? Audit(question, resources, audit::Passes::kAsNeeded, feed)
                                    : AuditInlineAsQuery(request, question, tables, resources));
  tables.set_rows_scanned(response.rows_read());
  return absl::OkStatus();
}

}  // namespace tablecheck
