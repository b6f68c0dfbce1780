// table-audit over a request, a stream or local files.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/check/audit/question.h"
#include "core/tables/local_file.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck {
namespace audit {

// For local files, unless the caller says. An audit's work grows only with its files, which may be
// of any size.
inline constexpr int kUsualSeconds = INT32_MAX;

// Sets its argument to the stream's next message, or gives false at the stream's end.
using ReadMessage = absl::FunctionRef<absl::StatusOr<bool>(v1::StreamAuditRequest&)>;
absl::StatusOr<v1::AuditTableResponse> AuditStream(ReadMessage read, const Resources& resources);

// The tables of `files` are one, whatever their names.
absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question, Files files,
                                                  const Resources& resources);
// What can be refused before a long read is.
absl::Status CheckHasClaimedIfGrouped(const Question& question, bool has_claimed);

}  // namespace audit

absl::Status AuditTable(const v1::AuditTableRequest& request, Tables& tables,
                        v1::AuditTableResponse& response);

}  // namespace tablecheck
