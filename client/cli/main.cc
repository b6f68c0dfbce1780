#include <CLI/CLI.hpp>

#include "absl/strings/str_join.h"
#include "client/cli/audit.h"
#include "client/cli/batch.h"
#include "client/cli/mcp.h"
#include "client/cli/run.h"
#include "core/base/bundled_zones.h"
#include "core/base/version.h"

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

std::string RefuseEmpty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

void AddRemoteFlags(CLI::App& command, Remote& remote) {
  auto* server =
      command
          .add_option("--server", remote.server, "Ask this server instead of checking in process")
          ->type_name("HOST:PORT")
          ->group("Server");
  const auto add = [&](const std::string& name, auto& value, const std::string& help) {
    // An unset shell variable must not turn TLS off.
    return command.add_option(name, value, help)
        ->check(RefuseEmpty)
        ->type_name("FILE")
        ->group("Server")
        ->needs(server);
  };
  add("--timeout", remote.timeout_seconds, "The call's deadline (run: 30; audit: none)")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber.description(""));
  command.add_flag("--tls", remote.tls, "Use TLS with the system's roots")
      ->group("Server")
      ->needs(server);
  add("--tls-ca", remote.tls_ca, "Use TLS and trust this PEM certificate");
  auto* cert = add("--tls-cert", remote.tls_cert, "Present this PEM certificate");
  cert->needs(add("--tls-key", remote.tls_key, "Its PEM private key")->needs(cert));
  add("--token-file", remote.token_file, "Send this file's first line as a bearer token");
}

// An option that calls `take` with each value. CLI11's own lists would split a value like [NULL].
CLI::Option* AddRepeatable(CLI::App& command, const std::string& name,
                           const std::function<void(const std::string&)>& take,
                           const std::string& help) {
  return command.add_option_function<std::string>(name, take, help)->trigger_on_parse();
}

template <typename Value>
CLI::Option* AddChoice(CLI::App& command, const std::string& name,
                       const std::map<std::string, Value>& choices,
                       const std::function<void(Value)>& take, const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [=](const std::string& word) { take(choices.at(word)); }, help)
      ->check(CLI::IsMember(choices).description(""));
}

void AddQuestionFlags(CLI::App& command, v1::AuditQuestion& question, audit::Files& files) {
  command.option_defaults()->group("What is claimed");
  AddRepeatable(
      command, "--claim", [&](const auto& text) { question.add_claims(text); },
      "Such as 'avg(amount) = 41.67'; repeat for more")
      ->type_name("CLAIM");
  command
      .add_option_function<std::string>(
          "--where", [&](const auto& text) { question.set_where(text); },
          "The rows to keep, such as \"status = 'paid'\"")
      ->type_name("CONDITION");
  AddChoice<v1::Rounding>(
      command, "--round",
      {{"half-up", v1::ROUNDING_HALF_UP},
       {"half-even", v1::ROUNDING_HALF_EVEN},
       {"down", v1::ROUNDING_DOWN}},
      [&](auto rounding) { question.set_round(rounding); },
      "Claims are rounded: half-up, half-even or down")
      ->type_name("RULE");
  command
      .add_option_function<int32_t>(
          "--places", [&](int32_t places) { question.set_places(places); },
          "With --round: to this many decimal places, however claims are written")
      ->type_name("N")
      ->check(RefuseEmpty);  // CLI11 would take it for 0.
  command
      .add_option_function<std::string>(
          "--tolerance", [&](const auto& text) { question.set_tolerance(text); },
          "The relative error to accept, such as 1e-9")
      ->type_name("R");
  AddRepeatable(
      command, "--group-by", [&](const auto& text) { question.add_group_by(text); },
      "A key column; repeat for more")
      ->type_name("COLUMN");
  AddRepeatable(
      command, "--aggregate", [&](const auto& text) { question.add_aggregates(text); },
      "Such as 'sum(amount) AS total'; repeat for more")
      ->type_name("SQL");
  command.add_option("--claimed", files.claimed, "A table of the keys and the AS names")
      ->type_name("FILE");
  command.add_flag_callback(
      "--partial", [&] { question.set_partial(true); }, "The claimed table may leave groups out");
  command.add_flag_callback(
      "--strict", [&] { question.set_strict(true); }, "Give no verdict if there is a warning");
}

void AddReadingFlags(CLI::App& command, v1::AuditQuestion& question, audit::Files& files) {
  command.option_defaults()->group("How to read the files");
  command
      .add_option(
          "--format", files.format,
          absl::StrJoin(audit::FormatNames(), ", ") + "; if not given, the extension decides")
      ->type_name("NAME")
      ->check(CLI::IsMember(audit::FormatNames()).description(""));
  AddRepeatable(
      command, "--null", [&](const auto& text) { question.add_null_tokens(text); },
      "Text that stands for null, such as NA; repeat for more")
      ->type_name("TOKEN");
  command.add_flag_callback(
      "--decimal-comma", [&] { question.set_decimal_comma(true); },
      "Numbers are written like 12,5");
  command.add_flag_callback(
      "--thousands", [&] { question.set_thousands(true); }, "Numbers may be written like 1,234.5");
  command
      .add_option_function<std::string>(
          "--delimiter",
          [&](const auto& text) {
            question.set_delimiter(text == "tab" || text == "\\t" ? "\t" : text);
          },
          "Between CSV fields: one character, or tab")
      ->type_name("CHARACTER");
  command
      .add_option_function<std::string>(
          "--encoding", [&](const auto& text) { question.set_encoding(text); },
          "Of every text file, such as windows-1252 (UTF-8)")
      ->type_name("NAME");
  command
      .add_option_function<std::string>(
          "--time-zone", [&](const auto& text) { question.set_time_zone(text); },
          "Of times that have none, such as Europe/London (UTC)")
      ->type_name("NAME");
  AddChoice<v1::TotalRow>(
      command, "--total-row", {{"skip", v1::TOTAL_ROW_SKIP}, {"keep", v1::TOTAL_ROW_KEEP}},
      [&](auto choice) { question.set_total_row(choice); },
      "skip or keep CSV rows labelled as totals")
      ->type_name("CHOICE");
}

void AddAudit(CLI::App& app, ExitCode& exit_code) {
  const auto flags = std::make_shared<AuditFlags>();
  CLI::App& command = *app.add_subcommand(
      "audit", "Check claims against files of any size, and say why one is wrong");
  command
      .add_option("FILE", flags->files.tables,
                  "The table, in one file or several; - is standard input")
      ->required()
      ->type_name("");
  command.add_flag("--json", flags->json, "Print the reply, or the error, as JSON");
  command
      .add_option_function<int32_t>(
          "--max-discrepancies",
          [flags](int32_t count) { flags->question.set_max_discrepancies(count); },
          "How many to list (20); all are counted")
      ->type_name("N");
  auto* memory =
      command
          .add_option("--max-memory", flags->resources.max_memory_bytes,
                      "For groups and distinct values, such as 256MiB (half of what is available)")
          ->type_name("SIZE")
          ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""));
  auto* threads = command
                      .add_option("--threads", flags->resources.threads,
                                  "How many read at once (one a core, up to 16)")
                      ->type_name("N")
                      ->check(CLI::Range(1, 64).description(""));
  AddQuestionFlags(command, flags->question, flags->files);
  AddReadingFlags(command, flags->question, flags->files);
  AddRemoteFlags(command, flags->remote);
  command.get_option("--server")->excludes(memory, threads);
  command.callback([flags, &exit_code] { exit_code = Audit(*flags); });
}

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
      "A folder that table-audit may read; repeat for more (the working directory)")
      ->type_name("DIR");
  mcp.callback([roots, &exit_code] { exit_code = ServeMcp(*roots); });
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

ExitCode Main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  UseBundledZones();
  CLI::App app("Decides claims about tables exactly, and names what is wrong.", "tablecheck");
  app.set_version_flag("--version", "tablecheck " + std::string(kVersion));
  app.footer("Exit codes: 0 the claim holds, 1 it does not, 2 it could not be checked.");
  app.formatter(std::make_shared<BriefHelp>());
  app.require_subcommand(1);
  ExitCode exit_code = kNotChecked;
  AddAudit(app, exit_code);
  AddRun(app, exit_code);
  AddMcp(app, exit_code);
  AddTools(app, exit_code);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitCode>(app.exit(error));
    return RefuseInWords(error.what() + std::string("; see --help"));
  }
  // A verdict that nobody could read is no verdict.
  return std::cout.flush() ? exit_code : kNotChecked;
}

}  // namespace
}  // namespace tablecheck::cli

int main(int argc, char** argv) { return tablecheck::cli::Main(argc, argv); }
