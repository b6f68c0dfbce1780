#include "client/engine/engine.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "client/engine/local_checks.h"
#include "client/engine/spread_steps.h"
#include "google/rpc/status.pb.h"

namespace tablecheck::cli {
namespace {

using engine::Frames;

absl::StatusOr<Frames> AnswerFrames(const Frames& message, engine::SpreadSteps& steps) {
  if (message.empty()) return engine::BadMessage();
  const std::string& verb = message[0];
  const auto arguments = std::span(message).subspan(1);
  for (const std::string kind : {"audit", "query", "report"}) {
    if (verb == kind) return engine::CheckLocally(kind, arguments);
    if (verb == "report-" + kind) return engine::ReportOn(kind, arguments);
  }
  return steps.Answer(verb, arguments);
}

ExitCode ServeParent(pid_t parent) {
  // The parent may have gone before the signal was asked for.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) return kNotChecked;
  engine::SpreadSteps steps;
  while (const std::optional<Frames> message = engine::ReadFrames(std::cin)) {
    absl::StatusOr<Frames> reply = Work::Contain([&] { return AnswerFrames(*message, steps); });
    if (reply.ok()) {
      reply->insert(reply->begin(), "ok");
    } else {
      reply = Frames{"refused", ToEnvelope(reply.status()).SerializeAsString()};
    }
    if (!engine::WriteFrames(*reply, std::cout)) return kNotChecked;
  }
  return kHolds;
}

}  // namespace

void AddEngine(CLI::App& app, ExitCode& exit_code) {
  const auto parent = std::make_shared<pid_t>();
  CLI::App& command = *app.add_subcommand("engine", "For the Python package alone")->group("");
  command.add_option("PARENT_PID", *parent)->required();
  command.callback([parent, &exit_code] { exit_code = ServeParent(*parent); });
}

}  // namespace tablecheck::cli
