// table-audit over local files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/audit/question.h"
#include "core/inputs/local_file.h"

namespace tablecheck::audit {

struct Files : FileAccess {
  std::vector<std::string> tables;
  std::optional<std::string> claimed;
  // For AuditFiles, in place of `claimed`: a request whose `claimed_rows` are the claimed table.
  Tables* claimed_rows = nullptr;
};

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question,
                                                  const Files& files, const Resources& resources);

// Visits the table's files and then the claimed one. It stops at an error, and puts the file's name
// in it.
absl::Status ForEachFile(const Question& question, const Files& files,
                         absl::FunctionRef<absl::Status(const LocalFile&, Role)> visit);

}  // namespace tablecheck::audit
