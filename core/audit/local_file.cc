#include "core/audit/local_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/read_file.h"

namespace tablecheck::audit {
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

}  // namespace

std::vector<std::string> FormatNames() {
  return {"csv", "tsv", "jsonl", "json", "parquet", "arrow"};
}

absl::StatusOr<int> OpenPath(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return UnreadableFile(path);
  return descriptor;
}

absl::StatusOr<std::unique_ptr<LocalFile>> LocalFile::Open(const Files& files,
                                                           const std::string& path,
                                                           bool is_claimed) {
  TC_ASSIGN_OR_RETURN(const int descriptor, files.open(path));
  auto file = std::make_unique<LocalFile>(descriptor);
  struct stat info{};
  if (fstat(descriptor, &info) != 0) return UnreadableFile(path);
  if (S_ISDIR(info.st_mode)) {
    return Refusal(kUnreadableFile, "", path + " is a folder; name the files in it");
  }
  if (S_ISREG(info.st_mode)) file->size_ = info.st_size;

  std::string format = FormatOfExtension(path);
  if (!files.format.empty() && (!is_claimed || format.empty())) format = files.format;
  if (format.empty() && path == "-") format = "csv";
  if (std::ranges::count(FormatNames(), format) == 0) {
    return Refusal(
        kAmbiguousInput, "",
        absl::StrCat(
            path, ": its name does not give a format that can be read; use --format with one of ",
            absl::StrJoin(FormatNames(), ", ")));
  }
  file->is_parquet_ = format == "parquet";
  file->stream_format_ = v1::TABLE_FORMAT_ARROW;
  if (format == "csv" || format == "tsv") file->stream_format_ = v1::TABLE_FORMAT_CSV;
  if (format == "jsonl") file->stream_format_ = v1::TABLE_FORMAT_JSON_LINES;
  if (format == "json") file->stream_format_ = v1::TABLE_FORMAT_JSON;
  return file;
}

LocalFile::~LocalFile() { close(descriptor_); }

ByteSource LocalFile::Bytes(Progress on_progress) const {
  return [this, on_progress = std::move(on_progress), done = 0.0,
          at_end = false](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    ssize_t size = 0;
    while (!at_end && (size = read(descriptor_, buffer.data(), buffer.size())) < 0) {
      if (errno != EINTR) return UnreadableFile("reading failed");
    }
    at_end = size == 0;
    done += static_cast<double>(size);
    on_progress(size_ > 0 ? std::optional(done / static_cast<double>(size_.value_or(1)))
                          : std::nullopt);
    return size;
  };
}

absl::StatusOr<ColumnarFile> LocalFile::Columnar(const Progress& on_progress) {
  if (!size_) {
    // Parquet's index is at its end, so a pipe goes to a nameless file first.
    const std::unique_ptr<FILE, int (*)(FILE*)> copy(std::tmpfile(), std::fclose);
    const std::string what = "a temporary copy of the pipe";
    if (copy == nullptr) return UnreadableFile(what);
    const ByteSource bytes = Bytes(on_progress);
    std::vector<char> buffer(1 << 16);
    for (size_t size = 1; size > 0;) {
      TC_ASSIGN_OR_RETURN(size, bytes(buffer));
      if (std::fwrite(buffer.data(), 1, size, copy.get()) != size) return UnreadableFile(what);
    }
    if (std::fflush(copy.get()) != 0 || dup2(fileno(copy.get()), descriptor_) < 0) {
      return UnreadableFile(what);
    }
  }
  return ColumnarFile{descriptor_, is_parquet_, on_progress};
}

}  // namespace tablecheck::audit
