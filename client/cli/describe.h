// `tablecheck describe`.
#pragma once

#include <string>
#include <vector>

#include "client/cli/exit_code.h"
#include "core/tables/local_paths.h"

namespace tablecheck::cli {

struct DescribeFlags {
  std::vector<std::string> paths;
  v1::QueryQuestion question;  // For its reading options.
  FileAccess files;
  bool json = false;
};

ExitCode Describe(const DescribeFlags& flags);

}  // namespace tablecheck::cli
