#include "core/tables/local_paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include <glob.h>
#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/read_file.h"
#include "core/tables/file_names.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxFolderEntries = 100'000;

// Found without opening it, since that waits for a named pipe's writer.
bool IsPipeOrDevice(const std::string& path) {
  struct stat info{};
  return path != "-" && stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode) &&
         !S_ISDIR(info.st_mode);
}

absl::Status CheckHasNoMarker(const std::string& folder) {
  const std::string literal =
      absl::StrReplaceAll(folder, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
  for (const std::string_view marker : TableFormatMarkers()) {
    glob_t found{};
    const bool has_it =
        glob(absl::StrCat(literal, "/", marker).c_str(), GLOB_NOSORT, nullptr, &found) == 0;
    globfree(&found);
    if (has_it) return NoPlainTable(folder, marker);
  }
  return absl::OkStatus();
}

std::filesystem::path RealPathOf(int descriptor) {
  std::error_code unused;
  return std::filesystem::canonical(absl::StrCat("/proc/self/fd/", descriptor), unused);
}

class FileFinder {
 public:
  FileFinder(const FileAccess& access, Role role) : access_(access), role_(role) {}

  absl::StatusOr<std::vector<LocalPath>> Run(const std::string& text) && {
    std::error_code unused;
    if (LocalPath table = LocalPath::Split(text); table.address && !IsFolder(text)) {
      TC_RETURN_IF_ERROR(table.address->fault);
      return std::vector{std::move(table)};
    }
    const auto opens = [&] {
      const absl::StatusOr<int> descriptor = access_.open(text);
      return descriptor.ok() && close(*descriptor) == 0;
    };
    const bool exists = access_.is_confined ? opens() : std::filesystem::exists(text, unused);
    const LocalPath named = exists ? LocalPath{text} : LocalPath::Split(text);
    TC_RETURN_IF_ERROR(IsPipe(named.path) ? AddFile(named) : Add(named, /*is_named=*/true));
    if (!found_.empty()) return std::move(found_);
    return Refusal(kUnreadableFile, "", text + " is a folder with no data files in it");
  }

 private:
  // Hive calls one sales.db.
  bool IsFolder(const std::string& path) const {
    const absl::StatusOr<int> descriptor = IsPipe(path) ? -1 : access_.open(path);
    struct stat info{};
    const bool is_open = descriptor.ok() && fstat(*descriptor, &info) == 0;
    return is_open && close(*descriptor) == 0 && S_ISDIR(info.st_mode);
  }

  bool IsPipe(const std::string& path) const {
    return !access_.is_confined && IsPipeOrDevice(path);
  }

  absl::Status AddFile(LocalPath file, bool is_in_folder = false, std::string start = "") {
    TC_ASSIGN_OR_RETURN(
        const std::optional<v1::TableFormat> format,
        FormatOf({file.path, is_in_folder, std::move(start)}, access_.format, role_));
    if (!format) return absl::OkStatus();
    file.format = *format;
    found_.push_back(std::move(file));
    return absl::OkStatus();
  }

  absl::Status Add(LocalPath file, bool is_named) {
    TC_ASSIGN_OR_RETURN(const int descriptor, access_.open(file.path));
    const absl::Cleanup closer = [descriptor] { close(descriptor); };
    struct stat info{};
    if (fstat(descriptor, &info) != 0) return UnreadableFile(file.path);
    const std::string name = std::filesystem::path(file.path).filename();
    if (S_ISDIR(info.st_mode)) {
      if (!folders_.emplace(info.st_dev, info.st_ino).second) {
        return Refusal(kAmbiguousInput, "", file.path + " links to a folder that is read already");
      }
      if (!is_named) absl::StrAppend(&file.folders, file.folders.empty() ? "" : "/", name);
      TC_RETURN_IF_ERROR(is_named ? CheckIsInNoTableFormat(access_, file.path)
                                  : CheckHasNoMarker(RealPathOf(descriptor)));
      return AddFolder(file, descriptor);
    }
    file.version = FileVersion::Of(descriptor);
    char first = 0;
    const bool has_start = !is_named && pread(descriptor, &first, 1, 0) == 1;
    if (!is_named && !has_start && info.st_size > 0) return UnreadableFile(file.path);
    return AddFile(std::move(file), !is_named, std::string(has_start ? 1 : 0, first));
  }

  absl::Status AddFolder(const LocalPath& folder, int descriptor) {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(fdopendir(dup(descriptor)), closedir);
    if (entries == nullptr) return UnreadableFile(folder.path);
    std::set<std::string> names;
    errno = 0;
    while (const dirent* entry = readdir(entries.get())) {
      const std::string_view name = entry->d_name;
      if (IsPassedOver(name)) continue;
      if (++entry_count_ > kMaxFolderEntries) {
        return Refusal(
            kLimitExceeded, "",
            absl::StrCat("a folder may hold at most ", kMaxFolderEntries, " files and folders"));
      }
      names.emplace(name);
    }
    if (errno != 0) return UnreadableFile(folder.path);
    for (const std::string& name : names) {
      const std::string path = absl::StrCat(absl::StripSuffix(folder.path, "/"), "/", name);
      if (IsPipe(path)) return Refusal(kUnreadableFile, "", path + " is no regular file");
      TC_RETURN_IF_ERROR(Add({path, folder.sheet, folder.folders}, /*is_named=*/false));
    }
    return absl::OkStatus();
  }

  const FileAccess& access_;
  Role role_;
  std::vector<LocalPath> found_;
  std::set<std::pair<dev_t, ino_t>> folders_;
  size_t entry_count_ = 0;
};

}  // namespace

absl::StatusOr<int> OpenPath(const std::string& path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return UnreadableFile(path);
  return descriptor;
}

absl::Status CheckIsInNoTableFormat(const FileAccess& access, const std::string& path) {
  TC_ASSIGN_OR_RETURN(const int descriptor, access.open(path));
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  for (auto folder = RealPathOf(descriptor); folder.has_relative_path();
       folder = folder.parent_path()) {
    TC_RETURN_IF_ERROR(CheckHasNoMarker(folder));
  }
  return absl::OkStatus();
}

std::optional<FileVersion> FileVersion::Of(int descriptor) {
  struct stat info{};
  // A file of /proc has no size, and standard input may have been read in part.
  if (fstat(descriptor, &info) != 0 || !S_ISREG(info.st_mode) || info.st_size == 0 ||
      lseek(descriptor, 0, SEEK_CUR) != 0) {
    return std::nullopt;
  }
  return FileVersion{info.st_ino, info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
}

LocalPath LocalPath::Split(const std::string& text) {
  if (std::optional<DatabaseAddress> address = DatabaseAddress::Parse(text)) {
    return {.path = address->shown, .sheet = address->table, .address = address};
  }
  auto [path, sheet] = SplitSheet(text);
  return {std::move(path), std::move(sheet)};
}

std::string LocalPath::name() const {
  return Printable(
      absl::StrCat(path == "-" ? "standard input" : path, sheet.empty() ? "" : "#", sheet));
}

absl::StatusOr<std::vector<LocalPath>> FindFiles(const FileAccess& access, const std::string& text,
                                                 Role role) {
  return FileFinder(access, role).Run(text);
}

}  // namespace tablecheck
