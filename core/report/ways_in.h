// table-report-check over a request, a stream or local files.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/tables/inputs.h"
#include "core/wire/tables.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck {
namespace report {

// Sets its argument to the stream's next message, or gives false at the stream's end.
using ReadMessage = absl::FunctionRef<absl::StatusOr<bool>(v1::StreamReportRequest&)>;

absl::StatusOr<v1::CheckReportResponse> CheckStream(ReadMessage read, const Resources& resources);
// The report is `files.claimed`, or else the text of `request`. The request's tables are not read.
absl::StatusOr<v1::CheckReportResponse> CheckFiles(const v1::CheckReportRequest& request,
                                                   const Files& files, const Resources& resources);

}  // namespace report

absl::Status CheckReport(const v1::CheckReportRequest& request, Tables& tables,
                         v1::CheckReportResponse& response);

}  // namespace tablecheck
