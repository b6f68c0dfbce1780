// `tablecheck run --batch`.
#pragma once

#include <string>

#include "client/cli/exit_code.h"
#include "client/cli/remote.h"

namespace tablecheck::cli {

// The exit code is that of the worst line.
ExitCode RunBatch(const std::string& path, const Remote& remote);

}  // namespace tablecheck::cli
