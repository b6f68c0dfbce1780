// Keeps a summary from being written over a file that the checks need.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/checks/check_file.h"
#include "client/cli/overwriting.h"

namespace tablecheck::cli {

// `path`, `text` and `file` are the check file's.
absl::Status CheckOutputPath(const std::string& output, const std::string& path,
                             std::string_view text, const absl::StatusOr<CheckFile>& file);

}  // namespace tablecheck::cli
