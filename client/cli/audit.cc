#include "client/cli/audit.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "client/cli/upload.h"
#include "core/wire/json_writer.h"

namespace tablecheck::cli {
namespace {

absl::StatusOr<v1::AuditTableResponse> Ask(const AuditFlags& flags) {
  ProgressBar bar;
  audit::Files files = flags.files;
  files.on_progress = [&](std::optional<double> fraction) { bar.Show(fraction); };
  TC_ASSIGN_OR_RETURN(const auto client, flags.remote.Connect(absl::InfiniteDuration()));
  if (!client) return audit::AuditFiles(flags.question, files, flags.resources);
  return client->StreamAudit(
      [&](Client::Send send) { return Upload(flags.question, files, send); });
}

std::string FlagOf(std::string_view field) {
  if (field == "claims") return "--claim";
  if (field == "aggregates") return "--aggregate";
  if (field == "null_tokens") return "--null";
  return "--" + absl::StrReplaceAll(field, {{"_", "-"}});
}

absl::Status WithFlags(const absl::Status& status, const Remote& remote) {
  return Reworded(status, [&](std::string_view field) {
    const bool is_servers = remote.server && (field == "max_memory" || field == "max_disk");
    return absl::StrCat(is_servers ? "the server's " : "", FlagOf(field));
  });
}

// A person wrote flags, not a request, so a pointer into the question becomes the flag's name.
std::string InWords(const absl::Status& status) {
  const std::string path = PathOf(status);
  std::string_view field = path;
  const std::string detail =
      absl::ConsumePrefix(&field, "/question/")
          ? absl::StrCat(FlagOf(field.substr(0, field.find('/'))), ": ", DetailOf(status))
          : DetailOf(status);
  const std::string cause = CauseOf(status);
  return cause.empty() ? detail : absl::StrCat(detail, " [", cause, "]");
}

}  // namespace

ExitCode Audit(const AuditFlags& flags) {
  const auto refuse = [&](const absl::Status& status) {
    const absl::Status reworded = WithFlags(status, flags.remote);
    return flags.json ? RefuseInJson(reworded) : RefuseInWords(InWords(reworded));
  };
  const absl::StatusOr<v1::AuditTableResponse> reply = Ask(flags);
  if (!reply.ok()) return refuse(reply.status());
  const absl::StatusOr<std::string> text =
      flags.json ? ToJson(*reply) + "\n" : Report(flags.question, *reply);
  if (!text.ok()) return refuse(text.status());
  std::cout << *text;
  return ExitCodeOf(reply->valid());
}

}  // namespace tablecheck::cli
