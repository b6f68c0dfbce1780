#include "core/tables/local_file.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <memory>

#include "core/base/available_memory.h"
#include "core/base/error.h"
#include "core/base/read_file.h"
#include "core/tables/kept_columns.h"

namespace tablecheck {
namespace {

constexpr int kMaxUsualThreads = 16;
constexpr int kMaxKeptIndexes = 16;

int UsualThreads() {
  cpu_set_t cores;
  // It fails on a machine with more cores than the set holds.
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return kMaxUsualThreads;
  return std::min(CPU_COUNT(&cores), kMaxUsualThreads);
}

class OpenFile {
 public:
  static absl::StatusOr<std::shared_ptr<OpenFile>> Open(const FileAccess& access,
                                                        const LocalPath& file) {
    TC_ASSIGN_OR_RETURN(const int descriptor, access.open(file.path));
    auto opened = std::make_shared<OpenFile>(descriptor, file.version);
    TC_RETURN_IF_ERROR(opened->CheckIsUnchanged());
    return opened;
  }

  OpenFile(int descriptor, std::optional<FileVersion> version)
      : descriptor_(descriptor), version_(version) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  absl::Status CheckIsUnchanged() const {
    if (!version_ || FileVersion::Of(descriptor_) == version_) return absl::OkStatus();
    return Refusal(kUnreadableFile, "",
                   "it changed while it was being read; check it once it is whole");
  }

 private:
  int descriptor_;
  std::optional<FileVersion> version_;
};

ByteSource BytesOfPipe(int descriptor, const Progress& on_progress) {
  return [descriptor, &on_progress,
          at_end = false](std::span<char> buffer) mutable -> absl::StatusOr<size_t> {
    const Work::Wait wait;
    ssize_t size = 0;
    while (!at_end && (size = read(descriptor, buffer.data(), buffer.size())) < 0) {
      if (errno != EINTR) return UnreadableFile("reading failed");
    }
    at_end = size == 0;
    on_progress(std::nullopt);
    return size;
  };
}

std::function<void(double)> ShareOfProgress(const FileAccess& access, const LocalFile& file) {
  return [&access, before = file.done_before, share = file.share](double fraction) {
    access.on_progress(std::min(1.0, before + fraction * share));
  };
}

}  // namespace

Resources UsualResources() {
  return {.max_memory_bytes = AvailableMemoryBytes() / 2, .threads = UsualThreads()};
}

absl::StatusOr<ByteSource> LocalFile::OpenBytes(const FileAccess& access) const {
  if (address) return NoDatabasesOnServers();
  TC_ASSIGN_OR_RETURN(std::shared_ptr<OpenFile> file, OpenFile::Open(access, *this));
  ByteSource bytes =
      version ? BytesOf(file->descriptor(), {0, version->size}, ShareOfProgress(access, *this))
              : BytesOfPipe(file->descriptor(), access.on_progress);
  return [file = std::move(file),
          bytes = std::move(bytes)](std::span<char> buffer) -> absl::StatusOr<size_t> {
    TC_ASSIGN_OR_RETURN(const size_t size, bytes(buffer));
    if (size == 0) TC_RETURN_IF_ERROR(file->CheckIsUnchanged());
    return size;
  };
}

absl::StatusOr<TableFile> LocalFile::AsTableFile(const FileAccess& access,
                                                 const FileOptions& options) const {
  TableFile file{name(), format, options, sheet};
  const absl::StatusOr<Partition> partition = Partition::Parse(folders);
  TC_RETURN_IF_ERROR(file.Placed(partition.status()));
  file.partition = *partition;
  if (!version) return file;
  file.size = version->size;
  file.open_bytes = [&access, local = *this] { return local.OpenBytes(access); };
  // Only so many files can have such a share, which bounds what is kept.
  const auto index =
      share > 1.0 / kMaxKeptIndexes ? std::make_shared<std::shared_ptr<void>>() : nullptr;
  file.open = [&access, local = *this, size = file.size, index](
                  ReadContext context, TableFile::Reader reader) -> absl::Status {
    context.kept_index = index.get();
    TC_ASSIGN_OR_RETURN(const auto opened, OpenFile::Open(access, local));
    const std::function<void(double)> tell =
        context.is_preview ? [](double) {} : ShareOfProgress(access, local);
    absl::Status status =
        ReadWith(OpenExtent(local.format, opened->descriptor(), {0, size}, tell, context), reader);
    // A change may be what made it look malformed.
    TC_RETURN_IF_ERROR(opened->CheckIsUnchanged());
    return status;
  };
  if (access.kept != nullptr && table) {
    file.open = std::bind_front(&KeptColumns::Read, access.kept, *this, std::move(file.open));
  }
  return file;
}

Files::Named Files::Named::Parse(const std::string& text) {
  // In sales/year=2025/part.csv the sign is part of the path.
  if (const size_t sign = text.find('='); sign < text.find('/') && !IsConnectionString(text)) {
    return {text.substr(0, sign), text.substr(sign + 1)};
  }
  return Unnamed(text);
}

Files::Named Files::Named::Unnamed(const std::string& text) {
  LocalPath book = LocalPath::Split(text);
  if (book.address && !book.sheet.empty()) {
    return {book.sheet.substr(book.sheet.find('.') + 1), text};
  }
  CellRange::TakeFrom(book.sheet);
  if (!book.sheet.empty()) return {book.sheet, text};
  const std::string_view path = WithoutCompression(book.path);
  return {std::filesystem::path(path.substr(0, path.find_last_not_of('/') + 1)).stem().string(),
          text};
}

absl::StatusOr<std::vector<LocalFile>> Files::Find() const {
  if (std::ranges::count(tables, "-", &Named::path) + (claimed == "-" ? 1 : 0) > 1) {
    return Refusal(kInvalidValue, "", "standard input can be read only once");
  }
  std::vector<LocalFile> files;
  const auto add = [&](const std::string& text, const std::optional<std::string>& table,
                       const Own& own) -> absl::Status {
    FileAccess access = static_cast<const FileAccess&>(*this);
    if (!own.format.empty()) access.format = own.format;
    const Role role = table || !own.format.empty() ? Role::kTable : Role::kClaimed;
    TC_ASSIGN_OR_RETURN(std::vector<LocalPath> paths, FindFiles(access, text, role));
    for (LocalPath& path : paths) {
      files.push_back({std::move(path), table});
      if (own.options) files.back().own_options = &*own.options;
    }
    return absl::OkStatus();
  };
  for (const auto& [name, path, own] : tables) TC_RETURN_IF_ERROR(add(path, name, own));
  if (claimed) TC_RETURN_IF_ERROR(add(*claimed, std::nullopt, claimed_own));
  // A shell may have made these from a pattern.
  std::map<std::optional<std::string>, int> counts;
  for (const LocalFile& file : files) {
    if (file.format == v1::TABLE_FORMAT_PARQUET && file.version && ++counts[file.table] == 2) {
      TC_RETURN_IF_ERROR(CheckIsInNoTableFormat(*this, file.path));
    }
  }
  const auto size = [](const LocalFile& file) {
    return static_cast<double>(file.version ? file.version->size : 0);
  };
  double total = 0;
  for (const LocalFile& file : files) total += size(file);
  for (double done = 0; LocalFile& file : files) {
    file.share = size(file) / std::max(total, 1.0);
    file.done_before = std::exchange(done, done + file.share);
  }
  return files;
}

}  // namespace tablecheck
