// `tablecheck check`, which runs the checks that a file lists.
#pragma once

#include <CLI/CLI.hpp>

#include "client/cli/exit_code.h"

namespace tablecheck::cli {

// It sets `exit_code` if it is run.
void AddCheck(CLI::App& app, ExitCode& exit_code);

}  // namespace tablecheck::cli
