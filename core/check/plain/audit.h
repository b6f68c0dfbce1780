// table-audit over a request or a stream. audit/files.h does the same for local files.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/wire/tables.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck {
namespace audit {

// Sets its argument to the stream's next message, or gives false at the stream's end.
using ReadMessage = absl::FunctionRef<absl::StatusOr<bool>(v1::StreamAuditRequest&)>;

absl::StatusOr<v1::AuditTableResponse> AuditStream(ReadMessage read, const Resources& resources);

}  // namespace audit

absl::Status AuditTable(const v1::AuditTableRequest& request, Tables& tables,
                        v1::AuditTableResponse& response);

}  // namespace tablecheck
