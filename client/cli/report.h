// A reply, for a person. Scripts should use --json, since this wording may change.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::cli {

absl::StatusOr<std::string> Report(const v1::AuditQuestion& question,
                                   const v1::AuditTableResponse& reply);
absl::StatusOr<std::string> Report(const v1::QueryQuestion& question,
                                   const v1::CheckQueryResponse& reply);
std::string Report(const v1::CheckReportResponse& reply);

}  // namespace tablecheck::cli
