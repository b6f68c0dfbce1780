// `tablecheck diff`.
#pragma once

#include <CLI/CLI.hpp>

#include "client/cli/exit_code.h"

namespace tablecheck::cli {

// It sets `exit_code` if it is run.
void AddDiff(CLI::App& app, ExitCode& exit_code);

}  // namespace tablecheck::cli
