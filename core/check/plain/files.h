// table-audit over local files.
#pragma once

#include "core/check/plain/question.h"
#include "core/tables/local_file.h"

namespace tablecheck::audit {

// The tables of `files` are one, whatever their names.
absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question, Files files,
                                                  const Resources& resources);

// What can be refused before a long read is.
absl::Status CheckHasClaimedIfGrouped(const Question& question, const Files& files);

}  // namespace tablecheck::audit
