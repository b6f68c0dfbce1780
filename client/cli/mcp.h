// `tablecheck mcp`.
#pragma once

#include <string>
#include <vector>

#include "client/cli/exit_code.h"

namespace tablecheck::cli {

// Answers messages one at a time, until standard input ends.
ExitCode ServeMcp(const std::vector<std::string>& folders);

}  // namespace tablecheck::cli
