#include "client/engine/local_checks.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "client/cli/report.h"
#include "core/base/read_file.h"
#include "core/check/ask/ways_in.h"
#include "core/check/audit/audit.h"
#include "core/report/ways_in.h"

namespace tablecheck::engine {
namespace {

constexpr size_t kLeadingFrames = 4;
constexpr size_t kFramesPerTable = 5;

absl::StatusOr<Files> FilesIn(std::span<const std::string> frames) {
  Files files;
  std::map<std::string, int> descriptors;
  for (; !frames.empty(); frames = frames.subspan(kFramesPerTable)) {
    const std::string& format = frames[3];
    if (!format.empty() && std::ranges::count(FormatNames(), format) == 0) return BadMessage();
    std::string path = frames[2] == "-" ? "./-" : frames[2];
    if (frames[0] == "database") {
      files.database = path;
      continue;
    }
    if (frames[0] == "format") {
      files.format = format;
      continue;
    }
    if (!frames[4].empty()) {
      // Its name, which may be that of another file, still tells its format.
      do {
        path.insert(0, "<open>/");
      } while (descriptors.contains(path));
      TC_ASSIGN_OR_RETURN(descriptors[path], NumberIn(frames[4], "a descriptor", 0, 0, INT32_MAX));
    }
    if (frames[0] == "claimed") {
      files.claimed = path;
      files.claimed_own.format = format;
    } else {
      files.tables.push_back({frames[1], path, {format}});
    }
  }
  files.open = [descriptors](const std::string& path) -> absl::StatusOr<int> {
    const auto found = descriptors.find(path);
    if (found == descriptors.end()) return OpenPath(path);
    const int copy = fcntl(found->second, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) return UnreadableFile(path);
    return copy;
  };
  return files;
}

absl::StatusOr<Frames> AsFrames(const auto& reply) {
  TC_RETURN_IF_ERROR(reply.status());
  return Frames{reply->SerializeAsString()};
}

template <typename Question, typename Reply>
absl::StatusOr<Frames> ReportOf(std::span<const std::string> arguments) {
  Question question;
  Reply reply;
  if (arguments.size() != 2 || !question.ParseFromString(arguments[0]) ||
      !reply.ParseFromString(arguments[1])) {
    return BadMessage();
  }
  TC_ASSIGN_OR_RETURN(std::string text, cli::Report(question, reply));
  return Frames{std::move(text)};
}

}  // namespace

absl::StatusOr<Frames> CheckLocally(std::string_view kind, std::span<const std::string> arguments) {
  if (arguments.size() % kFramesPerTable != kLeadingFrames) return BadMessage();
  const bool is_audit = kind == "audit";
  Resources resources = UsualResources();
  if (is_audit) resources.max_seconds = audit::kUsualSeconds;
  TC_ASSIGN_OR_RETURN(resources.max_memory_bytes,
                      NumberIn(arguments[1], "max_memory",
                               static_cast<int64_t>(resources.max_memory_bytes), 1, INT64_MAX));
  TC_ASSIGN_OR_RETURN(resources.max_seconds,
                      NumberIn(arguments[2], "max_seconds", resources.max_seconds, 1, INT32_MAX));
  TC_ASSIGN_OR_RETURN(resources.threads,
                      NumberIn(arguments[3], "threads", resources.threads, 1, 64));
  TC_ASSIGN_OR_RETURN(const Files files, FilesIn(arguments.subspan(kLeadingFrames)));
  if (kind == "report") {
    v1::CheckReportRequest request;
    if (!request.mutable_question()->ParseFromString(arguments[0])) return BadMessage();
    files.LendDialect(*request.mutable_question());
    return AsFrames(report::CheckFiles(request, files, resources));
  }
  if (!is_audit) {
    v1::QueryQuestion question;
    if (!question.ParseFromString(arguments[0])) return BadMessage();
    files.LendDialect(question);
    return AsFrames(query::CheckFiles(question, files, resources));
  }
  v1::AuditQuestion question;
  if (!question.ParseFromString(arguments[0])) return BadMessage();

  return AsFrames(audit::AuditFiles(question, files, resources));
}

absl::StatusOr<Frames> ReportOn(std::string_view kind, std::span<const std::string> arguments) {
  if (kind == "report") {
    v1::CheckReportResponse reply;
    if (arguments.size() != 2 || !reply.ParseFromString(arguments[1])) return BadMessage();
    return Frames{cli::Report(reply)};
  }
  return kind == "audit" ? ReportOf<v1::AuditQuestion, v1::AuditTableResponse>(arguments)
                         : ReportOf<v1::QueryQuestion, v1::CheckQueryResponse>(arguments);
}

}  // namespace tablecheck::engine
