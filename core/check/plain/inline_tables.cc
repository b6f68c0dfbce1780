#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/check/plain/as_query.h"
#include "core/check/plain/audit.h"
#include "core/check/plain/auditor.h"

namespace tablecheck {
namespace {

absl::Status Add(audit::Auditor& auditor, Role role, const Options& options, Tables& tables,
                 const std::string* csv) {
  const std::string prefix = role == Role::kClaimed ? "claimed_" : "";
  if (csv == nullptr && tables.IsOmitted(prefix + "rows")) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(TableFile file, TableFile::Inline(options, tables, prefix, csv));
  return auditor.Add(role, std::move(file));
}

absl::Status CheckHasNoClaimedRows(Tables& tables) {
  return tables.Scan("claimed_rows", [](const Record& /*record*/) {
    return Refusal(kInvalidValue, "/claimed_rows", "a claimed table needs columns to group by");
  });
}

absl::Status ReadBoth(const v1::AuditTableRequest& request, const audit::Question& question,
                      Tables& tables, audit::Auditor& auditor) {
  TC_RETURN_IF_ERROR(
      Add(auditor, Role::kTable, question, tables, request.has_csv() ? &request.csv() : nullptr));
  if (question.is_grouped() || request.has_claimed_csv()) {
    TC_RETURN_IF_ERROR(Add(auditor, Role::kClaimed, question, tables,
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
  query::Inputs inputs;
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
    return ReadBoth(request, question, tables, auditor);
  };
  const Resources& resources = Work::resources();
  TC_ASSIGN_OR_RETURN(response, question.is_plain
                                    ? Audit(question, resources, audit::Passes::kAsNeeded, feed)
                                    : AuditInlineAsQuery(request, question, tables, resources));
  tables.set_rows_scanned(response.rows_read());
  return absl::OkStatus();
}

}  // namespace tablecheck
