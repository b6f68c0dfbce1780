#include "core/audit/files.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/audit/as_query.h"
#include "core/audit/auditor.h"
#include "core/base/error.h"

namespace tablecheck::audit {
namespace {

// The progress through the file at `index`, as a share of the whole table's.
Progress ShareOfProgress(const Files& files, size_t index) {
  return [&files, index](std::optional<double> fraction) {
    if (fraction) {
      fraction = std::min(
          1.0, (static_cast<double>(index) + *fraction) / static_cast<double>(files.tables.size()));
    }
    files.on_progress(fraction);
  };
}

// What can be refused before a long read is.
absl::Status CheckHasClaimedIfGrouped(const Question& question, const Files& files) {
  if (question.is_grouped() == (files.claimed || files.claimed_rows != nullptr)) {
    return absl::OkStatus();
  }
  return Refusal(kInvalidValue, "", "a claimed table and columns to group by go together");
}

absl::StatusOr<v1::AuditTableResponse> AuditFilesAsQuery(const Question& question,
                                                         const Files& files,
                                                         const Resources& resources) {
  TC_RETURN_IF_ERROR(CheckHasClaimedIfGrouped(question, files));
  query::Files named{files, {}, files.claimed, files.claimed_rows};
  for (const std::string& path : files.tables) {
    named.tables.push_back({std::string(kTableName), path});
  }
  query::Inputs inputs(resources);
  TC_RETURN_IF_ERROR(inputs.AddFiles(named, question));
  return AuditAsQuery(question, inputs, resources);
}

// Found without opening it, since that waits for a named pipe's writer.
bool CannotBeReread(const std::string& path) {
  struct stat info{};
  return path == "-" || (stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode));
}

Passes PassesOver(const Files& files) {
  const bool has_pipe = std::ranges::any_of(files.tables, CannotBeReread) ||
                        (files.claimed && CannotBeReread(*files.claimed));
  return has_pipe ? Passes::kOne : Passes::kAsNeeded;
}

// Feeds the files to each pass of one audit. There may be more of them than a process can hold
// open, so each pass opens them anew, and makes sure that they are what the first pass read.
class FileFeed {
 public:
  FileFeed(const Question& question, Files files, const Resources& resources)
      : question_(question), files_(std::move(files)), resources_(resources) {}

  absl::Status Pass(Auditor& auditor) {
    // Nobody knows how many passes there will be, so only the first has a fraction to tell.
    if (++pass_count_ == 2) {
      files_.on_progress = [tell = files_.on_progress](auto) { tell(std::nullopt); };
    }
    size_t index = 0;
    TC_RETURN_IF_ERROR(ForEachFile(question_, files_, [&](const LocalFile& file, Role role) {
      if (index == versions_.size()) versions_.push_back(file.version());
      TC_RETURN_IF_ERROR(file.CheckIs(versions_[index++]));
      return auditor.Read(
          role, [&](const ReadContext& context) { return file.OpenReader(resources_, context); });
    }));
    if (files_.claimed_rows == nullptr) return absl::OkStatus();
    return auditor.Read(Role::kClaimed, [&](const ReadContext& context) {
      return OpenInlineRows(*files_.claimed_rows, "claimed_rows", context);
    });
  }

 private:
  const Question& question_;
  Files files_;
  const Resources& resources_;
  int pass_count_ = 0;
  std::vector<LocalFile::Version> versions_;
};

}  // namespace

absl::Status ForEachFile(const Question& question, const Files& files,
                         absl::FunctionRef<absl::Status(const LocalFile&, Role)> visit) {
  TC_RETURN_IF_ERROR(CheckHasClaimedIfGrouped(question, files));
  if (std::ranges::count(files.tables, "-") + (files.claimed == "-" ? 1 : 0) > 1) {
    return Refusal(kInvalidValue, "", "standard input can be read only once");
  }
  std::unique_ptr<LocalFile> claimed;
  if (files.claimed) {
    TC_ASSIGN_OR_RETURN(claimed, LocalFile::Open(files, *files.claimed, Role::kClaimed,
                                                 ShareOfProgress(files, files.tables.size())));
  }
  for (size_t i = 0; i < files.tables.size(); ++i) {
    TC_ASSIGN_OR_RETURN(const auto file, LocalFile::Open(files, files.tables[i], Role::kTable,
                                                         ShareOfProgress(files, i)));
    TC_RETURN_IF_ERROR(InFile(file->name(), visit(*file, Role::kTable)));
  }
  return claimed ? InFile(claimed->name(), visit(*claimed, Role::kClaimed)) : absl::OkStatus();
}

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question,
                                                  const Files& files, const Resources& resources) {
  TC_ASSIGN_OR_RETURN(const Question parsed, Question::Parse(question));
  if (!parsed.is_plain) return AuditFilesAsQuery(parsed, files, resources);
  FileFeed feed(parsed, files, resources);
  return Audit(parsed, resources, PassesOver(files),
               [&](Auditor& auditor) { return feed.Pass(auditor); });
}

}  // namespace tablecheck::audit
