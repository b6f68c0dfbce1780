#include "server/serve.h"

#include <sys/resource.h>

#include <csignal>
#include <iostream>

#include "absl/log/globals.h"
#include "absl/time/clock.h"
#include "core/base/error.h"
#include "core/base/module.h"
#include "core/readers/arrow_module.h"
#include "server/calls/listener.h"

namespace tablecheck::server {
namespace {

// The usual soft limit of 1,024 is below --max-connections.
void AllowManyDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Blocked before any thread starts, so that they reach only sigwait.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

void Drain(Shared& shared, Listener& grpc) {
  shared.phase = Phase::kDraining;
  grpc.ReportNotServing();
  absl::SleepFor(absl::Seconds(shared.options.drain_delay_seconds));
  shared.phase = Phase::kClosing;
  if (shared.supervisor.AwaitNoCalls(std::chrono::seconds(shared.options.shutdown_grace_seconds))) {
    return;
  }
  shared.supervisor.StopAll();
  // Long enough for those that are stopped to say so. One whose peer is stalled is just dropped.
  shared.supervisor.AwaitNoCalls(std::chrono::milliseconds(100));
}

}  // namespace

absl::Status Serve(const Options& options) {
  const sigset_t stop_signals = BlockStopSignals();
  AllowManyDescriptors();
  // Now, since a later install may put another version in its place.
  TC_RETURN_IF_ERROR(LoadModule<ArrowModule>().status());
  // The libraries' own lines would break the log's format, and any peer could provoke them.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);

  TC_ASSIGN_OR_RETURN(Address grpc_address, ResolveAddress(options.grpc_address));
  TC_ASSIGN_OR_RETURN(Address http_address, ResolveAddress(options.http_address));
  TC_ASSIGN_OR_RETURN(Credentials credentials, Credentials::Load(options));
  Shared shared{options, std::move(credentials)};
  // HTTP goes first because it can say what is wrong with a certificate.
  TC_ASSIGN_OR_RETURN(const auto http, ListenForHttp(shared, http_address));
  TC_ASSIGN_OR_RETURN(const auto grpc, ListenForGrpc(shared, grpc_address));

  if (!(grpc_address.is_loopback && http_address.is_loopback) && options.token_file.empty() &&
      options.tls_client_ca.empty()) {
    std::cerr << "tablecheck-server: warning: listening beyond loopback with no authentication; "
                 "see --token-file and --tls-client-ca\n";
  }
  std::cout << "gRPC listening on " << grpc_address.ToString() << "\nREST listening on "
            << (options.tls_cert.empty() ? "http://" : "https://") << http_address.ToString()
            << "\n"
            << std::flush;

  int signal = 0;
  sigwait(&stop_signals, &signal);
  Drain(shared, *grpc);
  return absl::OkStatus();
}

}  // namespace tablecheck::server
