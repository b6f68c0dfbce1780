#include "core/audit/files.h"

#include <sched.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/audit/auditor.h"
#include "core/audit/local_file.h"
#include "core/base/available_memory.h"
#include "core/base/error.h"

namespace tablecheck::audit {
namespace {

constexpr int kMaxUsualThreads = 16;

int UsualThreads() {
  cpu_set_t cores;
  // It fails on a machine with more cores than the set holds.
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return kMaxUsualThreads;
  return std::min(CPU_COUNT(&cores), kMaxUsualThreads);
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
      TC_RETURN_IF_ERROR(CheckUnchanged(index++, file.version()));
      return auditor.Read(
          role, [&](const ReadContext& context) { return file.OpenReader(resources_, context); });
    }));
    if (files_.claimed_rows == nullptr) return absl::OkStatus();
    return auditor.Read(Role::kClaimed, [&](const ReadContext& context) {
      return OpenInlineRows(*files_.claimed_rows, "claimed_rows", context);
    });
  }

 private:
  absl::Status CheckUnchanged(size_t index, const LocalFile::Version& version) {
    if (index == versions_.size()) versions_.push_back(version);
    if (versions_[index] == version) return absl::OkStatus();
    return Refusal(kUnreadableFile, "", "it changed while it was being read");
  }

  const Question& question_;
  Files files_;
  const Resources& resources_;
  int pass_count_ = 0;
  std::vector<LocalFile::Version> versions_;
};

}  // namespace

Resources UsualResources() {
  return {.max_memory_bytes = AvailableMemoryBytes() / 2, .threads = UsualThreads()};
}

absl::StatusOr<v1::AuditTableResponse> AuditFiles(const v1::AuditQuestion& question,
                                                  const Files& files, const Resources& resources) {
  TC_ASSIGN_OR_RETURN(const Question parsed, Question::Parse(question));
  FileFeed feed(parsed, files, resources);
  return Audit(parsed, resources, PassesOver(files),
               [&](Auditor& auditor) { return feed.Pass(auditor); });
}

}  // namespace tablecheck::audit
