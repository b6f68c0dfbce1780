// `tablecheck audit`, `query`, `diff` and `lint`.
#pragma once

#include "client/cli/exit_code.h"
#include "client/cli/remote.h"
#include "core/check/ask/ways_in.h"
#include "core/check/audit/audit.h"

namespace tablecheck::cli {

template <typename Question>
struct CheckFlags {
  Question question;
  Files files;
  Resources resources = UsualResources();
  std::optional<int> max_seconds;
  bool json = false;
  Remote remote;
};

using AuditFlags = CheckFlags<v1::AuditQuestion>;
using QueryFlags = CheckFlags<v1::QueryQuestion>;
using ReportFlags = CheckFlags<v1::ReportQuestion>;

// For a diff that writes every difference to a file, which only a check in this process can.
struct ListingFlags : QueryFlags {
  std::string out_path;
};

ExitCode Audit(AuditFlags flags);
// With `sql_path`, the query is that file's text.
ExitCode Query(QueryFlags flags, const std::optional<std::string>& sql_path);
ExitCode Diff(ListingFlags flags);
// The report is the claimed file. `keep` is given the reply before that is printed.
ExitCode AccountFor(ReportFlags flags,
                    absl::FunctionRef<absl::Status(const v1::CheckReportResponse&)> keep);
ExitCode Lint(QueryFlags flags, const std::vector<std::string>& sql_paths);

}  // namespace tablecheck::cli
