// Lists the files that an agent could ask about.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/mcp/roots.h"

namespace tablecheck::mcp {

// One JSON object. The shallowest files come first, since the list may be cut.
absl::StatusOr<std::string> ListDataFiles(const Roots& roots);

}  // namespace tablecheck::mcp
