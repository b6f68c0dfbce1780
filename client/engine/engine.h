// `tablecheck engine`: the Python package's private child. Both come in one wheel, so nothing here
// is a public interface.
#pragma once

#include <CLI/CLI.hpp>

#include "client/cli/exit_code.h"

namespace tablecheck::cli {

void AddEngine(CLI::App& app, ExitCode& exit_code);

}  // namespace tablecheck::cli
