// Runs a tool on the arguments that MCP gives it.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/mcp/rigor.h"
#include "client/mcp/roots.h"
#include "core/tables/local_paths.h"
#include "core/tools/tools.h"

namespace tablecheck::mcp {

// How a caller follows a check of files, and stops it.
struct Oversight {
  std::function<absl::Status()> interruption = absl::OkStatus;
  Progress on_progress = [](std::optional<double>) {};
};

// The other tools are over in a moment.
bool MayTakeLong(std::string_view id);

// The tool's output, as JSON. `arguments` is JSON as the agent wrote it.
absl::StatusOr<std::string> CallTool(std::string_view id, std::string_view arguments,
                                     const Roots& roots, const Rigor& rigor,
                                     const Oversight& oversight);

}  // namespace tablecheck::mcp
