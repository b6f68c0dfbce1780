// Writes what a report's check has traced as a check file.
#pragma once

#include <string>

#include "core/tables/local_file.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::cli {

// So that no work is done in vain.
absl::Status CheckCanSave(const std::string& path, const Files& files);
// With the question's own checks. It never replaces a file.
absl::Status SaveChecks(const std::string& path, const v1::ReportQuestion& question,
                        const Files& files, const v1::CheckReportResponse& reply);

}  // namespace tablecheck::cli
