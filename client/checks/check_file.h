// A file of checks, in version 1 of the format that docs/checks.md gives.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/check/ask/views.h"
#include "core/tables/local_file.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::cli {

// Those that stand beside a report's path, and are for its tables and its checks too.
inline constexpr std::array<std::string_view, 3> kKeysOfWholeReport = {"dialect", "time_zone",
                                                                       "trust_files"};

struct CheckFile {
  struct Input {
    std::string path;  // From the working directory.
    std::string format;
    v1::QueryQuestion options;
    // Those of `options` that were written, since false and [] also replace a check's.
    std::vector<const google::protobuf::FieldDescriptor*> written;
  };
  struct Table {
    std::string name;
    std::vector<Input> inputs;
  };
  struct Check {
    std::string name;
    int line = 0;
    v1::QueryQuestion question;
    std::optional<Input> claimed;
  };

  // `text` is that of the file at `path`.
  static absl::StatusOr<CheckFile> Parse(const std::string& path, std::string_view text);

  bool has_report_checks() const { return report || !of_report.checks().empty(); }
  query::Views views() const {
    return {of_report.views().data(), static_cast<size_t>(of_report.views_size())};
  }
  // Adds its tables, its report unless `files` has one, and all that it says of them.
  void AddReportTo(v1::ReportQuestion& question, Files& files) const;

  std::optional<std::string> database;
  std::vector<Table> tables;
  std::vector<Check> checks;  // But for those that claim a part of a report.
  std::optional<Input> report;
  int report_line = 0;
  v1::ReportQuestion of_report;  // Those, the views, and what to ignore.
};

}  // namespace tablecheck::cli
