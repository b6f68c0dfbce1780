// The flags that several commands have, and the commands that check files.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>

#include "client/cli/check.h"
#include "client/cli/exit_code.h"
#include "client/cli/remote.h"
#include "core/base/work.h"

namespace tablecheck::cli {

void AddResourceFlags(CLI::App& command, Resources& resources, std::optional<int>& max_seconds);
void AddDatabaseFlag(CLI::App& command, std::optional<std::string>& database);
void AddRemoteFlags(CLI::App& command, Remote& remote);
void AddReportFlags(CLI::App& command, ReportFlags& flags);
// Those that a query and a diff share.
void AddComparisonFlags(CLI::App& command, QueryFlags& flags);
// An option that calls `take` with each value. CLI11's own lists would split a value like [NULL].
CLI::Option* AddRepeatable(CLI::App& command, const std::string& name,
                           const std::function<void(const std::string&)>& take,
                           const std::string& help);

// Each sets `exit_code` if it is run.
void AddAudit(CLI::App& app, ExitCode& exit_code);
void AddQuery(CLI::App& app, ExitCode& exit_code);
void AddLint(CLI::App& app, ExitCode& exit_code);
void AddDescribe(CLI::App& app, ExitCode& exit_code);

}  // namespace tablecheck::cli
