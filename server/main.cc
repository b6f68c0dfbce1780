#include <CLI/CLI.hpp>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/bundled_zones.h"
#include "core/base/error.h"
#include "core/base/version.h"
#include "server/serve.h"

namespace tablecheck::server {
namespace {

void AddFlags(CLI::App& app, Options& options) {
  const auto add = [&](const std::string& name, auto& value, const std::string& help) {
    const std::string variable = absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
    return app.add_option("--" + name, value, help)
        ->envname("TABLECHECK_" + variable)
        // An unset shell variable must not turn authentication off.
        ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; })
        ->capture_default_str();
  };
  const auto count = CLI::Range(1, 1'000'000).description("");
  const auto delay = CLI::Range(0, 1'000'000).description("");
  add("grpc-address", options.grpc_address, "Where to serve gRPC; port 0 takes any free port")
      ->type_name("HOST:PORT");
  add("http-address", options.http_address, "Where to serve REST, /healthz and /metrics")
      ->type_name("HOST:PORT");
  auto* cert =
      add("tls-cert", options.tls_cert, "PEM certificate chain; turns on TLS for both listeners")
          ->type_name("FILE");
  auto* key = add("tls-key", options.tls_key, "Its PEM private key")->type_name("FILE");
  cert->needs(key);
  key->needs(cert);
  add("tls-client-ca", options.tls_client_ca, "Demand client certificates signed by this CA")
      ->type_name("FILE")
      ->needs(cert);
  add("token-file", options.token_file, "Demand one of these bearer tokens, one on each line")
      ->type_name("FILE");
  add("threads", options.threads, "Threads that run checks")
      ->check(CLI::Range(1, 1024).description(""));
  add("max-calls", options.max_calls, "Calls being checked or queued")->check(count);
  add("max-streams", options.max_streams, "Streamed audits and queries in flight")->check(count);
  add("max-seconds", options.max_seconds, "Working time for a stream")->check(count);
  add("max-connections", options.max_connections, "Connections to each listener")->check(count);
  add("max-memory", options.max_memory_bytes, "The memory to keep to, such as 512MiB")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check(CLI::Range(size_t{64} << 20, size_t{1} << 40).description(""))
      ->type_name("SIZE")
      ->default_str("2GiB");
  add("max-disk", options.max_disk_bytes, "Temporary space for streamed files")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE")
      ->default_str("16GiB");
  add("idle-timeout", options.idle_timeout_seconds,
      "Seconds a connection or a stream may be silent")
      ->check(count);
  add("peer-timeout", options.peer_timeout_seconds,
      "Seconds a peer has to connect, send each MiB of a request or take a reply")
      ->check(count);
  add("drain-delay", options.drain_delay_seconds, "Seconds to keep taking calls after SIGTERM")
      ->check(delay);
  add("shutdown-grace", options.shutdown_grace_seconds,
      "Seconds after that for calls in flight to finish")
      ->check(delay);
}

// CLI11 passes over a variable that fails its check, which would leave a limit at its default.
void RejectBadVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    const char* value = std::getenv(option->get_envname().c_str());
    if (option->count() == 0 && value != nullptr && *value != '\0') {
      throw CLI::ValidationError(option->get_envname(), Quote(value) + " is not a valid value");
    }
  }
}

int Fail(std::string_view message) {
  std::cerr << "tablecheck-server: " << Printable(message) << "\n";
  return 2;
}

int Main(int argc, char** argv) {
  UseBundledZones();
  CLI::App app("Decides claims about tables exactly, over gRPC and REST.", "tablecheck-server");
  app.set_version_flag("--version", "tablecheck-server " + std::string(kVersion));
  Options options;
  AddFlags(app, options);
  try {
    app.parse(argc, argv);
    RejectBadVariables(app);
  } catch (const CLI::ParseError& error) {
    return error.get_exit_code() == 0 ? app.exit(error) : Fail(error.what());
  }
  const absl::Status status = Serve(options);
  return status.ok() ? 0 : Fail(status.message());
}

}  // namespace
}  // namespace tablecheck::server

int main(int argc, char** argv) { return tablecheck::server::Main(argc, argv); }
