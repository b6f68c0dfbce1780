#include "core/check/plain/files.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/check/plain/as_query.h"
#include "core/check/plain/auditor.h"

namespace tablecheck::audit {
namespace {

absl::Status FeedFiles(const Question& question, const Files& files,
                       std::span<const LocalFile> found, Arrivals& arrivals, Auditor& auditor) {
  for (const LocalFile& local : found) {
    TC_ASSIGN_OR_RETURN(TableFile file, local.AsTableFile(files, question));
    if (!local.version) {
      TC_ASSIGN_OR_RETURN(ByteSource bytes, local.OpenBytes(files));
      TC_RETURN_IF_ERROR(arrivals.Lend(std::move(bytes), file));
    }
    TC_RETURN_IF_ERROR(auditor.Add(local.table ? Role::kTable : Role::kClaimed, std::move(file)));
  }
  if (files.claimed_rows == nullptr) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(TableFile rows,
                      TableFile::Inline(question, *files.claimed_rows, "claimed_", nullptr));
  return auditor.Add(Role::kClaimed, std::move(rows));
}

}  // namespace

absl::Status CheckHasClaimedIfGrouped(const Question& question, const Files& files) {
  if (question.is_grouped() == (files.claimed || files.claimed_rows != nullptr)) {
    return absl::OkStatus();
  }
  return Refusal(kInvalidValue, "", "a claimed table and columns to group by go together");
}

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question, Files files,
                                                  const Resources& resources) {
  return Work::Run(resources, [&]() -> absl::StatusOr<v1::AuditTableResponse> {
    TC_ASSIGN_OR_RETURN(const Question parsed, Question::Parse(question));
    TC_RETURN_IF_ERROR(CheckHasClaimedIfGrouped(parsed, files));
    for (Files::Named& table : files.tables) table.name = kTableName;
    if (!parsed.is_plain) {
      query::Inputs inputs;
      TC_RETURN_IF_ERROR(inputs.AddFiles(files, parsed));
      return AuditAsQuery(parsed, inputs, resources);
    }
    TC_ASSIGN_OR_RETURN(const std::vector<LocalFile> found, files.Find());
    const bool has_pipe =
        std::ranges::any_of(found, [](const LocalFile& file) { return !file.version; });
    Arrivals arrivals;
    int pass_count = 0;
    return Audit(parsed, resources, has_pipe ? Passes::kOne : Passes::kAsNeeded,
                 [&](Auditor& auditor) {
                   // Nobody knows how many passes there will be, so only the first has a fraction
                   // to tell.
                   if (++pass_count == 2) {
                     files.on_progress = [tell = files.on_progress](auto) { tell(std::nullopt); };
                   }
                   return FeedFiles(parsed, files, found, arrivals, auditor);
                 });
  });
}

}  // namespace tablecheck::audit
