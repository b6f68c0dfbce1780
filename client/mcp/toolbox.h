// The one table of tools, as MCP offers it. Only table-audit differs from its REST form: it takes
// paths, so that the agent being checked does not supply the rows.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/mcp/roots.h"
#include "core/inputs/local_paths.h"
#include "core/tools/tools.h"

namespace tablecheck::mcp {

// A JSON array of MCP's Tool.
std::string ListTools(const Roots& roots);

// How a caller follows a check of files, and stops it.
struct Oversight {
  std::function<absl::Status()> interruption = absl::OkStatus;
  Progress on_progress = [](std::optional<double>) {};
};

// The tool's output, as JSON. `arguments` is JSON as the agent wrote it.
absl::StatusOr<std::string> CallTool(const Tool& tool, std::string_view arguments,
                                     const Roots& roots, const Oversight& oversight);

}  // namespace tablecheck::mcp
