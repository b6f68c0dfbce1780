// table-query-check over a request, a stream or local files.
#pragma once

#include <ostream>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/check/ask/views.h"
#include "core/tables/inputs.h"
#include "core/wire/tables.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck {
namespace query {

// Sets its argument to the stream's next message, or gives false at the stream's end.
using ReadMessage = absl::FunctionRef<absl::StatusOr<bool>(v1::StreamQueryRequest&)>;

// These two take a request's tables, or a stream's next file. False means that there was none.
absl::Status AddTables(const google::protobuf::RepeatedPtrField<v1::QueryTable>& list,
                       const FileOptions& options, Tables& tables, Inputs& inputs);
absl::StatusOr<bool> ReceiveFile(
    const absl::StatusOr<std::optional<v1::StreamQueryRequest::File>>& start, ByteSource bytes,
    const FileOptions& options, Inputs& inputs);

absl::StatusOr<v1::CheckQueryResponse> CheckStream(ReadMessage read, const Resources& resources);
absl::StatusOr<v1::CheckQueryResponse> CheckFiles(const v1::QueryQuestion& question,
                                                  const Files& files, const Resources& resources,
                                                  Views views = {});
// The same, and once there is a verdict it writes every difference to `out`, as CSV.
absl::StatusOr<v1::CheckQueryResponse> CheckFilesAndList(const v1::QueryQuestion& question,
                                                         const Files& files,
                                                         const Resources& resources,
                                                         std::ostream& out);

}  // namespace query

absl::Status CheckQuery(const v1::CheckQueryRequest& request, Tables& tables,
                        v1::CheckQueryResponse& response);

}  // namespace tablecheck
