// `tablecheck run` and `tablecheck tools`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/exit_code.h"
#include "client/cli/remote.h"

namespace tablecheck::cli {

// The usual deadline where a request may be large: to send it, wait its turn and be checked.
inline constexpr absl::Duration kLargeCallTimeout = absl::Minutes(5);

struct Verdict {
  bool valid = false;
  std::string json;
};

// Checks one JSON request: through `client` if there is one, and otherwise in this process.
absl::StatusOr<Verdict> CheckJson(const Connection* client, std::string_view tool_id,
                                  std::string_view body);

ExitCode Run(const std::string& tool_id, const std::string& path, const Remote& remote);

// Lists the tools, or describes the one named.
ExitCode ShowTools(const std::string& tool_id, bool as_json);

}  // namespace tablecheck::cli
