#include <CLI/CLI.hpp>

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>
#include <csignal>
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/checks/command.h"
#include "client/checks/report_command.h"
#include "client/cli/batch.h"
#include "client/cli/diff.h"
#include "client/cli/flags.h"
#include "client/cli/mcp.h"
#include "client/cli/run.h"
#include "client/engine/engine.h"
#include "core/base/bundled_zones.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/tables/database_address.h"

namespace tablecheck::cli {
namespace {

// Help that fits 80 columns, and leaves it to errors to say which flags need or exclude others.
struct BriefHelp final : CLI::Formatter {
  BriefHelp() {
    column_width(28);
    right_column_width(51);
    long_option_alignment_ratio(0.22F);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_size() == 0 || option->get_expected_max() == 0
               ? ""
               : " " + option->get_type_name();
  }
};

void AddRun(CLI::App& app, ExitCode& exit_code) {
  struct Flags {
    std::optional<std::string> tool_id;
    std::optional<std::string> path;
    bool batch = false;
    Remote remote;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& run = *app.add_subcommand("run", "Check a JSON request and print the reply as JSON");
  run.add_option("TOOL_ID", flags->tool_id, "One of `tablecheck tools`; left out with --batch")
      ->type_name("");
  run.add_option("FILE", flags->path, "The request; - or nothing for standard input")
      ->type_name("");
  run.add_flag("--batch", flags->batch,
               "FILE has one {id, tool, input} a line; print one result a line");
  AddRemoteFlags(run, flags->remote);
  run.callback([flags, &exit_code] {
    if (flags->batch) {
      if (flags->path) throw CLI::ValidationError("--batch takes one FILE and no TOOL_ID");
      // The only positional argument went to the first place.
      exit_code = RunBatch(flags->tool_id.value_or("-"), flags->remote);
    } else {
      if (!flags->tool_id) throw CLI::RequiredError("TOOL_ID");
      exit_code = Run(*flags->tool_id, flags->path.value_or("-"), flags->remote);
    }
  });
}

void AddMcp(CLI::App& app, ExitCode& exit_code) {
  const auto roots = std::make_shared<std::vector<std::string>>();
  CLI::App& mcp =
      *app.add_subcommand("mcp", "Serve the tools to an agent over standard input and output");
  AddRepeatable(
      mcp, "--root", [roots](const auto& folder) { roots->push_back(folder); },
      "A folder whose files the tools may read; repeat for more (the working directory)")
      ->type_name("DIR");
  const auto database = std::make_shared<std::optional<std::string>>();
  AddDatabaseFlag(mcp, *database);
  const auto tool_ids = std::make_shared<std::vector<std::string>>();
  AddRepeatable(
      mcp, "--tools",
      [tool_ids](const std::string& list) {
        for (const std::string_view id : absl::StrSplit(list, ',')) tool_ids->emplace_back(id);
      },
      "Offer only these, briefly defined, such as table-describe,table-query-check (all)")
      ->type_name("ID,...");
  const auto rigor = std::make_shared<tablecheck::mcp::Rigor>();
  mcp.add_flag("--strict", rigor->is_strict,
               "No call gets a verdict with a warning, or leaves figures out");
  mcp.add_option("--max-tolerance", rigor->max_tolerance,
                 "The most tolerance that a call may ask for")
      ->type_name("R");
  mcp.callback([roots, database, tool_ids, rigor, &exit_code] {
    exit_code = ServeMcp(*roots, *database, *tool_ids, *rigor);
  });
}

void AddTools(CLI::App& app, ExitCode& exit_code) {
  const auto tool_id = std::make_shared<std::string>();
  CLI::App& tools =
      *app.add_subcommand("tools", "List the tools, or show one's schemas and examples");
  tools.add_option("TOOL_ID", *tool_id, "The tool to show");
  const CLI::Option* json = tools.add_flag("--json", "List every tool in full, as JSON");
  tools.callback(
      [tool_id, json, &exit_code] { exit_code = ShowTools(*tool_id, json->count() > 0); });
}

// Otherwise the next file to be opened would take the number of one, and get what was meant for it.
// Each is opened the wrong way round, so that using it still fails.
void FillClosedStreams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) {
      open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

// Left alone, malloc hands a batch's buffers back to the system, and faults them in for the next.
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

ExitCode Main(int argc, char** argv) {
  FillClosedStreams();
  KeepFreedMemory();
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails, as on a full disk.
  std::ios::sync_with_stdio(false);
  UseBundledZones();
  CLI::App app("Decides claims about tables exactly, and names what is wrong.", "tablecheck");
  app.set_version_flag("--version", "tablecheck " + std::string(kVersion));
  app.footer("Exit codes: 0 the claim holds, 1 it does not, 2 it could not be checked.");
  app.formatter(std::make_shared<BriefHelp>());
  app.require_subcommand(1);
  ExitCode exit_code = kNotChecked;
  AddReport(app, exit_code);
  AddQuery(app, exit_code);
  AddCheck(app, exit_code);
  AddDiff(app, exit_code);
  AddAudit(app, exit_code);
  AddDescribe(app, exit_code);
  AddLint(app, exit_code);
  AddRun(app, exit_code);
  AddMcp(app, exit_code);
  AddTools(app, exit_code);
  AddEngine(app, exit_code);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitCode>(app.exit(error));
    const std::vector<std::string> unknown = app.remaining();
    if (app.get_subcommands().empty() && !unknown.empty() && !unknown[0].starts_with('-')) {
      return RefuseInWords("unknown subcommand " + Quote(ShownPath(unknown[0])) + "; see --help");
    }
    std::vector<std::pair<std::string, std::string>> masks;
    for (const std::string argument : std::span(argv, argc)) {
      const std::string value =
          argument.substr(argument.starts_with("--") ? argument.find('=') + 1 : 0);
      masks.emplace_back(value, ShownPath(value));
    }
    return RefuseInWords(absl::StrReplaceAll(error.what(), masks) + "; see --help");
  }
  // A verdict that nobody could read is no verdict.
  return std::cout.flush() ? exit_code : RefuseInWords("cannot write to standard output");
}

}  // namespace
}  // namespace tablecheck::cli

int main(int argc, char** argv) { return tablecheck::cli::Main(argc, argv); }
