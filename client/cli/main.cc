#include <CLI/CLI.hpp>

#include "client/cli/run.h"
#include "core/version.h"

namespace tablecheck::cli {
namespace {

void AddRemoteFlags(CLI::App& command, Remote& remote) {
  auto* server =
      command
          .add_option("--server", remote.server, "Ask this server instead of checking in process")
          ->type_name("HOST:PORT")
          ->group("Server");
  const auto add = [&](const std::string& name, auto& value, const std::string& help) {
    return command.add_option(name, value, help)->type_name("FILE")->group("Server")->needs(server);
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

void AddRun(CLI::App& app, ExitCode& exit_code) {
  struct Flags {
    std::string tool_id;
    std::string path = "-";
    Remote remote;
  };
  const auto flags = std::make_shared<Flags>();
  CLI::App& run = *app.add_subcommand("run", "Check one JSON request and print the reply as JSON");
  run.add_option("TOOL_ID", flags->tool_id, "One of `tablecheck tools`")->required();
  run.add_option("FILE", flags->path, "The request; - or nothing for standard input");
  AddRemoteFlags(run, flags->remote);
  run.callback(
      [flags, &exit_code] { exit_code = Run(flags->tool_id, flags->path, flags->remote); });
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
  CLI::App app("Decides claims about tables exactly, and names what is wrong.", "tablecheck");
  app.set_version_flag("--version", "tablecheck " + std::string(kVersion));
  app.footer("Exit codes: 0 the claim holds, 1 it does not, 2 it could not be checked.");
  app.require_subcommand(1);
  ExitCode exit_code = kNotChecked;
  AddRun(app, exit_code);
  AddTools(app, exit_code);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return static_cast<ExitCode>(app.exit(error));
    std::cerr << "tablecheck: " << Printable(error.what()) << "\nRun with --help for more.\n";
    return kNotChecked;
  }
  // A verdict that nobody could read is no verdict.
  return std::cout.flush() ? exit_code : kNotChecked;
}

}  // namespace
}  // namespace tablecheck::cli

int main(int argc, char** argv) { return tablecheck::cli::Main(argc, argv); }
