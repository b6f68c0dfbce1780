#include "client/cli/check.h"

#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/advice.h"
#include "client/cli/overwriting.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "client/cli/upload.h"
#include "core/base/read_file.h"
#include "core/check/ask/lint.h"
#include "core/report/ways_in.h"
#include "core/tables/formats.h"
#include "core/wire/json_writer.h"

namespace tablecheck::cli {
namespace {

absl::StatusOr<v1::AuditTableResponse> Ask(const AuditFlags& flags, const Connection* client) {
  if (!client) return audit::AuditFiles(flags.question, flags.files, flags.resources);
  return client->StreamAudit(
      [&](Client::Send send) { return Upload(flags.question, flags.files, send); });
}

absl::StatusOr<v1::CheckQueryResponse> Ask(const QueryFlags& flags, const Connection* client) {
  if (!client) return query::CheckFiles(flags.question, flags.files, flags.resources);
  return client->StreamQuery(
      [&](Client::SendQuery send) { return Upload(flags.question, flags.files, send); });
}

// The file is emptied first, so that a run that is refused leaves no earlier list.
absl::StatusOr<v1::CheckQueryResponse> Ask(const ListingFlags& flags, const Connection* /*none*/) {
  const std::string& path = flags.out_path;
  if (IsReadAs(path, flags.files.tables.at(0).path) ||
      IsReadAs(path, flags.files.claimed.value())) {
    return Refusal(kInvalidValue, "",
                   Printable(path) + " is an input, or in a folder that is; write to another path");
  }
  if (path == "-" ||
      FormatOfExtension(path).value_or(v1::TABLE_FORMAT_CSV) != v1::TABLE_FORMAT_CSV) {
    return Refusal(kInvalidValue, "",
                   Printable(path) + " is no name for the differences; end it in .csv");
  }
  std::ofstream out(path, std::ios::binary);
  if (!out) return UnreadableFile("cannot write " + Printable(path));
  TC_ASSIGN_OR_RETURN(v1::CheckQueryResponse reply,
                      query::CheckFilesAndList(flags.question, flags.files, flags.resources, out));
  out.close();
  if (!out) return UnreadableFile("cannot write " + Printable(path));
  return reply;
}

absl::StatusOr<v1::CheckReportResponse> Ask(const ReportFlags& flags, const Connection* client) {
  v1::CheckReportRequest request;
  *request.mutable_question() = flags.question;
  if (!client) return report::CheckFiles(request, flags.files, flags.resources);
  return client->StreamReport(
      [&](Client::SendReport send) { return Upload(flags.question, flags.files, send); });
}

template <typename Flags>
auto AskWithProgress(Flags& flags) -> decltype(Ask(flags, nullptr)) {
  ProgressBar bar;
  flags.files.on_progress = [&](std::optional<double> fraction) { bar.Show(fraction); };
  TC_ASSIGN_OR_RETURN(const auto client, flags.remote.Connect(absl::InfiniteDuration()));
  return Ask(flags, client.get());
}

std::string ForShell(const std::string& path) {
  if (path == "standard input") return "-";
  const auto is_plain = [](char byte) {
    return absl::ascii_isalnum(byte) || absl::StrContains("./_-=#", byte);
  };
  if (std::ranges::all_of(path, is_plain)) return path;
  return absl::StrCat("'", absl::StrReplaceAll(path, {{"'", "'\\''"}}), "'");
}

absl::Status WithFlags(const absl::Status& status, const Remote& remote) {
  return Reworded(status, [&](std::string_view field) {
    const bool is_servers =
        remote.server && (field == "max_memory" || field == "max_disk" || field == "max_seconds");
    const std::string file = FileOf(status);
    return absl::StrCat(is_servers ? "the server's " : "",
                        file.empty() ? "" : "--for " + ForShell(file) + " ", FlagOf(field));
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

ExitCode Refuse(const auto& flags, const absl::Status& status) {
  const absl::Status reworded = WithFlags(status, flags.remote);
  return flags.json ? RefuseInJson(reworded) : RefuseInWords(InWords(reworded));
}

absl::StatusOr<std::string> ReadSql(const std::string& path) {
  constexpr size_t kMaxBytes = 1 << 20;
  TC_ASSIGN_OR_RETURN(const std::string sql, ReadFile(path, kMaxBytes + 1));
  if (sql.size() <= kMaxBytes) return std::string(absl::StripPrefix(sql, "\xEF\xBB\xBF"));
  return Refusal(kLimitExceeded, "",
                 absl::StrCat(Quote(path), " has more than ", kMaxBytes, " bytes of SQL"));
}

ExitCode Check(auto& flags) {
  flags.resources.max_seconds = flags.max_seconds.value_or(flags.resources.max_seconds);
  const auto reply = AskWithProgress(flags);
  if (!reply.ok()) return Refuse(flags, reply.status());
  const absl::StatusOr<std::string> text =
      flags.json ? ToJson(*reply) + "\n" : Report(flags.question, *reply);
  if (!text.ok()) return Refuse(flags, text.status());
  std::cout << *text;
  return ExitCodeOf(reply->valid());
}

}  // namespace

ExitCode Audit(AuditFlags flags) {
  flags.resources.max_seconds = audit::kUsualSeconds;
  return Check(flags);
}

ExitCode Query(QueryFlags flags, const std::optional<std::string>& sql_path) {
  if (sql_path) {
    const absl::StatusOr<std::string> sql = ReadSql(*sql_path);
    if (!sql.ok()) return Refuse(flags, sql.status());
    flags.question.set_sql(*sql);
  }
  return Check(flags);
}

ExitCode Diff(ListingFlags flags) { return Check(flags); }

ExitCode AccountFor(ReportFlags flags,
                    absl::FunctionRef<absl::Status(const v1::CheckReportResponse&)> keep) {
  flags.resources.max_seconds = flags.max_seconds.value_or(flags.resources.max_seconds);
  absl::StatusOr<v1::CheckReportResponse> reply = AskWithProgress(flags);
  if (!reply.ok()) return Refuse(flags, reply.status());
  const absl::Status kept = keep(*reply);
  reply->clear_html();
  std::cout << (flags.json ? ToJson(*reply) + "\n" : Report(*reply));
  if (!kept.ok()) return Refuse(flags, kept);
  return reply->valid() || reply->counts().wrong() > 0 ? ExitCodeOf(reply->valid()) : kNotChecked;
}

ExitCode Lint(QueryFlags flags, const std::vector<std::string>& sql_paths) {
  flags.resources.max_seconds = flags.max_seconds.value_or(flags.resources.max_seconds);
  std::vector<std::string> scripts;
  for (const std::string& path : sql_paths) {
    const absl::StatusOr<std::string> sql = ReadSql(path);
    if (!sql.ok()) return Refuse(flags, sql.status());
    scripts.push_back(*sql);
  }
  const auto all = query::Lint(scripts, flags.question, flags.files, flags.resources);
  if (!all.ok()) return Refuse(flags, all.status());
  ExitCode exit_code = kHolds;
  for (size_t i = 0; const query::Linted& linted : *all) {
    const auto at = [&, path = Printable(sql_paths[i++])](const Note& note) {
      return absl::StrCat(path, ":", note.line, ":", note.column, ": ");
    };
    for (const Note& note : linted.warnings) {
      std::cout << at(note) << Styled(Style::kHint, note.warning) << ": "
                << Printable(NoteWithFlags(note.text)) << "\n";
      exit_code = std::max(exit_code, ExitCodeOf(false));
    }
    for (const auto& [start, status] : linted.refusals) {
      exit_code = RefuseInWords(absl::StrCat(at(start), DetailOf(WithFlags(status, flags.remote)),
                                             " [", CauseOf(status), "]"));
    }
  }
  return exit_code;
}

}  // namespace tablecheck::cli
