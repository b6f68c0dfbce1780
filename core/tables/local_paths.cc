#include "core/tables/local_paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/base/read_file.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxFolderEntries = 100'000;

// Found without opening it, since that waits for a named pipe's writer.
bool IsPipeOrDevice(const std::string& path) {
  struct stat info{};
  return path != "-" && stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode) &&
         !S_ISDIR(info.st_mode);
}

bool IsPassedOver(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.') || name.starts_with("~$");
}

// Any other file whose format is unknown may hold rows, and is refused.
bool IsNoData(std::string_view file) {
  const std::string name = absl::AsciiStrToLower(file);
  const auto ends_it = [&](std::string_view end) { return name.ends_with(end); };
  // license_fees.csv is data.
  const bool is_prose = !FormatOfExtension(name) || name.ends_with(".txt");
  const std::string stem = name.substr(0, name.find_first_of(is_prose ? ".-" : ""));
  return stem == "readme" || stem == "license" || stem == "licence" ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{
                 ".md", ".crc", ".md5", ".sha256", ".log", ".pdf", ".png", ".jpg", ".yaml", ".yml",
                 ".sql", ".py", ".ipynb", "thumbs.db", "desktop.ini", "_$folder$"},
             ends_it);
}

class FileFinder {
 public:
  FileFinder(const FileAccess& access, Role role) : access_(access), role_(role) {}

  absl::StatusOr<std::vector<LocalPath>> Run(const std::string& text) && {
    std::error_code unused;
    const LocalPath named =
        std::filesystem::exists(text, unused) ? LocalPath{text} : LocalPath::Split(text);
    TC_RETURN_IF_ERROR(IsPipeOrDevice(named.path) ? AddFile(named) : Add(named, /*is_named=*/true));
    if (!found_.empty()) return std::move(found_);
    return Refusal(kUnreadableFile, "", text + " is a folder with no data files in it");
  }

 private:
  absl::Status AddFile(LocalPath file) {
    std::optional<v1::TableFormat> format = FormatOfExtension(file.path);
    if (!access_.format.empty() && (role_ == Role::kTable || !format)) {
      format = FormatNamed(access_.format);
    }
    if (!format && file.path != "-") {
      const bool is_other_workbook = absl::EndsWithIgnoreCase(file.path, ".xls") ||
                                     absl::EndsWithIgnoreCase(file.path, ".ods");
      return Refusal(kAmbiguousInput, "",
                     absl::StrCat(file.path, ": its name does not give a format that can be read; ",
                                  is_other_workbook ? "save it as xlsx, or if it is text, " : "",
                                  "name one of ", absl::StrJoin(FormatNames(), ", "), " with"),
                     {{"format"}});
    }
    file.format = format.value_or(v1::TABLE_FORMAT_CSV);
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
      return AddFolder(file, descriptor);
    }
    // Spark writes an empty file for a partition with no rows.
    if (!is_named && (info.st_size == 0 || IsNoData(name))) return absl::OkStatus();
    file.version = FileVersion::Of(descriptor);
    TC_RETURN_IF_ERROR(AddFile(std::move(file)));
    // Spark and DuckDB give the extension .json to JSON Lines.
    char first = 0;
    if (found_.back().format == v1::TABLE_FORMAT_JSON && access_.format.empty() &&
        (name.starts_with("part-") || name.starts_with("data_")) && !is_named &&
        pread(descriptor, &first, 1, 0) == 1 && first != '[') {
      found_.back().format = v1::TABLE_FORMAT_JSON_LINES;
    }
    return absl::OkStatus();
  }

  absl::Status AddFolder(const LocalPath& folder, int descriptor) {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(fdopendir(dup(descriptor)), closedir);
    if (entries == nullptr) return UnreadableFile(folder.path);
    std::set<std::string> names;
    errno = 0;
    while (const dirent* entry = readdir(entries.get())) {
      const std::string_view name = entry->d_name;
      if (name == "_delta_log" || name == ".hoodie") {
        return Refusal(
            kAmbiguousInput, "",
            folder.path +
                " is a Delta or Hudi table, whose files may hold deleted rows; export it first");
      }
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
      if (IsPipeOrDevice(path)) return Refusal(kUnreadableFile, "", path + " is no regular file");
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
  for (size_t sign = text.find('#'); sign != std::string::npos; sign = text.find('#', sign + 1)) {
    const std::string path = text.substr(0, sign);
    if (path == "-" || FormatOfExtension(path) == v1::TABLE_FORMAT_XLSX) {
      return {path, text.substr(sign + 1)};
    }
  }
  return {text};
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
