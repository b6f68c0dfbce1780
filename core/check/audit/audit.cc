#include "core/check/audit/audit.h"

#include "core/check/audit/as_query.h"
#include "core/tables/sequence.h"

namespace tablecheck {
namespace audit {
namespace {

absl::StatusOr<v1::AuditTableResponse> ReplyTo(const Question& question, Inputs& inputs,
                                               bool may_use_disk) {
  TC_ASSIGN_OR_RETURN(query::Question lowered, AsQuery(question, inputs));
  lowered.may_use_disk = may_use_disk;
  TC_ASSIGN_OR_RETURN(const query::Verdict verdict, Check(lowered, inputs, Work::resources()));
  return AsAudited(question, verdict);
}

}  // namespace

absl::Status CheckHasClaimedIfGrouped(const Question& question, bool has_claimed) {
  if (question.is_grouped() == has_claimed) return absl::OkStatus();
  return Refusal(kInvalidValue, "", "a claimed table and columns to group by go together");
}

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question, Files files,
                                                  const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::AuditTableResponse> {
    TC_ASSIGN_OR_RETURN(const Question parsed, Question::Parse(question));
    TC_RETURN_IF_ERROR(
        CheckHasClaimedIfGrouped(parsed, files.claimed || files.claimed_rows != nullptr));
    for (Files::Named& table : files.tables) table.name = kTableName;
    Inputs inputs(parsed.own_options);
    TC_RETURN_IF_ERROR(inputs.Load(files, parsed));
    return ReplyTo(parsed, inputs, /*may_use_disk=*/true);
  });
}

absl::StatusOr<v1::AuditTableResponse> AuditStream(ReadMessage read, const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::AuditTableResponse> {
    Sequence<v1::StreamAuditRequest> sequence(read);
    TC_ASSIGN_OR_RETURN(const v1::AuditQuestion message, sequence.ReadQuestion());
    TC_ASSIGN_OR_RETURN(const Question question, Question::Parse(message));
    Inputs inputs(question.own_options);
    TC_RETURN_IF_ERROR(inputs.Load([&](Inputs& /*inputs*/) -> absl::StatusOr<bool> {
      TC_ASSIGN_OR_RETURN(const auto start, sequence.NextFile());
      if (!start) return false;
      if (!start->claimed() && !inputs.files().claim.empty()) {
        return Refusal(kMalformedRequest, "", "the claimed table comes last");
      }
      TC_ASSIGN_OR_RETURN(TableFile file, TableFile::Of(*start, question));
      TC_RETURN_IF_ERROR(inputs.Receive(start->claimed() ? kClaim : Use(kTableName),
                                        std::move(file), sequence.bytes()));
      return true;
    }));
    return ReplyTo(question, inputs, /*may_use_disk=*/true);
  });
}

}  // namespace audit

absl::Status AuditTable(const v1::AuditTableRequest& request, Tables& tables,
                        v1::AuditTableResponse& response) {
  TC_ASSIGN_OR_RETURN(const audit::Question question, audit::Question::Parse(request.question()));
  if (!question.text.encoding.empty()) {
    return Refusal(kInvalidValue, "/question/encoding", "inline text is always UTF-8");
  }
  Inputs inputs(question.own_options);
  if (request.has_csv() || !tables.IsOmitted("rows")) {
    TC_RETURN_IF_ERROR(inputs.AddInline(audit::kTableName, question, tables, "",
                                        request.has_csv() ? &request.csv() : nullptr));
  }
  if (request.has_claimed_csv() || (question.is_grouped() && !tables.IsOmitted("claimed_rows"))) {
    TC_RETURN_IF_ERROR(
        inputs.AddInline(kClaim, question, tables, "claimed_",
                         request.has_claimed_csv() ? &request.claimed_csv() : nullptr));
  } else {
    TC_RETURN_IF_ERROR(tables.Scan("claimed_rows", [](const Record& /*record*/) {
      return Refusal(kInvalidValue, "/claimed_rows", "a claimed table needs columns to group by");
    }));
  }
  TC_ASSIGN_OR_RETURN(response, audit::ReplyTo(question, inputs, /*may_use_disk=*/false));
  tables.set_rows_scanned(response.rows_read());
  return absl::OkStatus();
}

}  // namespace tablecheck
