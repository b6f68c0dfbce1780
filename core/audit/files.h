// table-audit over local files, here or by streaming them to a server.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/audit/audit.h"

namespace tablecheck::audit {

// "-" is standard input. The caller owns the descriptor.
absl::StatusOr<int> OpenPath(const std::string& path);

struct Files {
  std::vector<std::string> tables;
  std::optional<std::string> claimed;
  // For AuditFiles, in place of `claimed`: a request whose `claimed_rows` are the claimed table.
  Tables* claimed_rows = nullptr;
  // One of FormatNames(). It overrides the tables' extensions, and stands in for the claimed
  // table's if that has none.
  std::string format;
  std::function<absl::StatusOr<int>(const std::string& path)> open = OpenPath;
  // How much of the work is done, from 0 to 1, if that is known. One call at a time.
  std::function<void(std::optional<double> fraction)> on_progress = [](std::optional<double>) {};
};

std::vector<std::string> FormatNames();

// One for each core, up to the number that can keep busy.
int UsualThreads();

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question,
                                                  const Files& files, const Resources& resources);

// Sends all the messages of a StreamAudit call. It stops, with an error, once `send` gives false.
absl::Status StreamFiles(const v1::AuditQuestion& question, const Files& files,
                         absl::FunctionRef<bool(const v1::StreamAuditRequest&)> send);

}  // namespace tablecheck::audit
