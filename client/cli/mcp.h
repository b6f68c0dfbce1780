// `tablecheck mcp`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/cli/exit_code.h"
#include "client/mcp/rigor.h"

namespace tablecheck::cli {

// Answers messages one at a time, until standard input ends. No `tool_ids` means all.
ExitCode ServeMcp(const std::vector<std::string>& folders,
                  const std::optional<std::string>& database,
                  const std::vector<std::string>& tool_ids, const mcp::Rigor& rigor);

}  // namespace tablecheck::cli
