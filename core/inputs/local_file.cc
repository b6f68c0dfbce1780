#include "core/inputs/local_file.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/available_memory.h"
#include "core/base/error.h"
#include "core/base/read_file.h"
#include "core/inputs/formats.h"

namespace tablecheck {
namespace {

// The name of the format that the path's extension stands for, or "".
std::string FormatOfExtension(const std::string& path) {
  const std::map<std::string, std::string> aliases = {
      {"tab", "tsv"},    {"txt", "csv"},      {"psv", "csv"},       {"ndjson", "jsonl"},
      {"pq", "parquet"}, {"arrows", "arrow"}, {"feather", "arrow"}, {"ipc", "arrow"},
  };
  const std::filesystem::path plain(absl::StripSuffix(absl::AsciiStrToLower(path), ".gz"));
  std::string extension(absl::StripPrefix(plain.extension().string(), "."));
  if (aliases.contains(extension)) return aliases.at(extension);
  return std::ranges::count(FormatNames(), extension) > 0 ? extension : "";
}

absl::StatusOr<v1::TableFormat> FormatOf(const FileAccess& access, const std::string& path,
                                         Role role) {
  std::string name = FormatOfExtension(path);
  if (!access.format.empty() && (role == Role::kTable || name.empty())) name = access.format;
  if (name == "csv" || name == "tsv" || (name.empty() && path == "-")) return v1::TABLE_FORMAT_CSV;
  if (name == "jsonl") return v1::TABLE_FORMAT_JSON_LINES;
  if (name == "json") return v1::TABLE_FORMAT_JSON;
  if (name == "parquet") return v1::TABLE_FORMAT_PARQUET;
  if (name == "arrow") return v1::TABLE_FORMAT_ARROW;
  return Refusal(
      kAmbiguousInput, "",
      absl::StrCat(path, ": its name does not give a format that can be read; name one of ",
                   absl::StrJoin(FormatNames(), ", "), " with"),
      {{"format"}});
}

constexpr int kMaxUsualThreads = 16;

int UsualThreads() {
  cpu_set_t cores;
  // It fails on a machine with more cores than the set holds.
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return kMaxUsualThreads;
  return std::min(CPU_COUNT(&cores), kMaxUsualThreads);
}

}  // namespace

std::vector<std::string> FormatNames() {
  return {"csv", "tsv", "jsonl", "json", "parquet", "arrow"};
}

absl::StatusOr<int> OpenPath(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return UnreadableFile(path);
  return descriptor;
}

absl::StatusOr<std::unique_ptr<LocalFile>> LocalFile::Open(const FileAccess& access,
                                                           const std::string& path, Role role,
                                                           Progress on_progress) {
  TC_ASSIGN_OR_RETURN(const int descriptor, access.open(path));
  std::unique_ptr<LocalFile> file(new LocalFile(descriptor));
  struct stat info{};
  if (fstat(descriptor, &info) != 0) return UnreadableFile(path);
  if (S_ISDIR(info.st_mode)) {
    return Refusal(kUnreadableFile, "", path + " is a folder; name the files in it");
  }
  if (S_ISREG(info.st_mode)) {
    file->version_ = {info.st_ino, info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
  }
  TC_ASSIGN_OR_RETURN(file->format_, FormatOf(access, path, role));
  file->name_ = path == "-" ? "standard input" : Printable(path);
  file->on_progress_ = std::move(on_progress);
  return file;
}

LocalFile::~LocalFile() { close(descriptor_); }

ByteSource LocalFile::Bytes() const {
  const auto total = static_cast<double>(version_.size.value_or(0));
  return [this, total, done = 0.0,
          at_end = false](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    ssize_t size = 0;
    while (!at_end && (size = read(descriptor_, buffer.data(), buffer.size())) < 0) {
      if (errno != EINTR) return UnreadableFile("reading failed");
    }
    at_end = size == 0;
    done += static_cast<double>(size);
    on_progress_(total > 0 ? std::optional(done / total) : std::nullopt);
    return size;
  };
}

OpenedReader LocalFile::OpenReader(const Resources& resources, const ReadContext& context) const {
  if (version_.size && IsColumnar(format_)) {
    return OpenExtent(format_, descriptor_, {0, *version_.size}, on_progress_, context);
  }
  return OpenStream(format_, Bytes(), resources.max_disk_bytes, context);
}

absl::Status LocalFile::CheckIs(const Version& version) const {
  return version == version_ ? absl::OkStatus()
                             : Refusal(kUnreadableFile, "", "it changed while it was being read");
}

Resources UsualResources() {
  return {.max_memory_bytes = AvailableMemoryBytes() / 2, .threads = UsualThreads()};
}

}  // namespace tablecheck
