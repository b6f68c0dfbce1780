// table-audit over a request or a stream. audit/files.h does the same for local files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/wire/tables.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck {
namespace audit {

// What one audit may use. Only running out of memory or disk can change its reply.
struct Resources {
  size_t max_memory_bytes = size_t{1} << 30;  // For groups, distinct values and the reply.
  size_t max_disk_bytes = SIZE_MAX;  // For a copy of one piped or streamed file that needs seeking.
  int threads = 1;                   // For files that can be read twice. Others get one.
  size_t piece_bytes = 256 << 10;
  std::function<bool()> is_cancelled = [] { return false; };  // Asked from any thread.
};

// Sets its argument to the stream's next message, or gives false at the stream's end.
using ReadMessage = absl::FunctionRef<absl::StatusOr<bool>(v1::StreamAuditRequest&)>;

absl::StatusOr<v1::AuditTableResponse> AuditStream(ReadMessage read, const Resources& resources);

}  // namespace audit

absl::Status AuditTable(const v1::AuditTableRequest& request, Tables& tables,
                        v1::AuditTableResponse& response);

}  // namespace tablecheck
