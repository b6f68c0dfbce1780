#include "core/audit/local_file.h"

#include <fcntl.h>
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

absl::StatusOr<v1::TableFormat> FormatOf(const Files& files, const std::string& path, Role role) {
  std::string name = FormatOfExtension(path);
  if (!files.format.empty() && (role == Role::kTable || name.empty())) name = files.format;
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
                                                           const std::string& path, Role role,
                                                           Progress on_progress) {
  TC_ASSIGN_OR_RETURN(const int descriptor, files.open(path));
  std::unique_ptr<LocalFile> file(new LocalFile(descriptor));
  struct stat info{};
  if (fstat(descriptor, &info) != 0) return UnreadableFile(path);
  if (S_ISDIR(info.st_mode)) {
    return Refusal(kUnreadableFile, "", path + " is a folder; name the files in it");
  }
  if (S_ISREG(info.st_mode)) {
    file->version_ = {info.st_ino, info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
  }
  TC_ASSIGN_OR_RETURN(file->format_, FormatOf(files, path, role));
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
  const bool is_parquet = format_ == v1::TABLE_FORMAT_PARQUET;
  if (version_.size && (is_parquet || format_ == v1::TABLE_FORMAT_ARROW)) {
    return OpenColumnarFile(
        {descriptor_, is_parquet ? ColumnarFormat::kParquet : ColumnarFormat::kArrow, on_progress_},
        context);
  }
  return OpenStream(format_, Bytes(), resources, context);
}

absl::Status ForEachFile(const Question& question, const Files& files,
                         absl::FunctionRef<absl::Status(const LocalFile&, Role)> visit) {
  // What can be refused before a long read is.
  if (question.is_grouped() != (files.claimed || files.claimed_rows != nullptr)) {
    return Refusal(kInvalidValue, "", "a claimed table and columns to group by go together");
  }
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

}  // namespace tablecheck::audit
