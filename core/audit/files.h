// table-audit over local files.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/audit/audit.h"

namespace tablecheck::audit {

// "-" is standard input. The caller owns the descriptor.
absl::StatusOr<int> OpenPath(const std::string& path);

// Told how much of the work is done, from 0 to 1, if that is known. One call at a time.
using Progress = std::function<void(std::optional<double> fraction)>;

struct Files {
  std::vector<std::string> tables;
  std::optional<std::string> claimed;
  // For AuditFiles, in place of `claimed`: a request whose `claimed_rows` are the claimed table.
  Tables* claimed_rows = nullptr;
  // One of FormatNames(). It overrides the tables' extensions, and stands in for the claimed
  // table's if that has none.
  std::string format;
  std::function<absl::StatusOr<int>(const std::string& path)> open = OpenPath;
  Progress on_progress = [](std::optional<double>) {};
};

std::vector<std::string> FormatNames();

// For an audit that has this process to itself: half of the memory that is available now, and a
// thread for each core that it may use, up to 16.
Resources UsualResources();

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question,
                                                  const Files& files, const Resources& resources);

}  // namespace tablecheck::audit
