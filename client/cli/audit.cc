#include "client/cli/audit.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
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
      [&](Client::Send send) { return audit::StreamFiles(flags.question, files, send); });
}

// A person wrote flags, not a request, so a pointer into the question becomes the flag's name.
std::string InWords(const absl::Status& status) {
  std::string detail = DetailOf(status);
  const std::string path = PathOf(status);
  if (std::string_view field = path; absl::ConsumePrefix(&field, "/question/")) {
    const std::string flag = absl::StrReplaceAll(
        field.substr(0, field.find('/')),
        {{"claims", "claim"}, {"aggregates", "aggregate"}, {"null_tokens", "null"}, {"_", "-"}});
    detail.replace(0, detail.find(':'), "--" + flag);
  }
  const std::string cause = CauseOf(status);
  return cause.empty() ? detail : absl::StrCat(detail, " [", cause, "]");
}

}  // namespace

ExitCode Audit(const AuditFlags& flags) {
  const auto refuse = [&](const absl::Status& status) {
    return flags.json ? RefuseInJson(status) : RefuseInWords(InWords(status));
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
