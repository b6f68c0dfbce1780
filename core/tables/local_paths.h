// From a path that a caller names to the files that it stands for.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/tables/database_address.h"
#include "core/tables/table_file.h"

namespace tablecheck {

// "-" is standard input. The caller owns the descriptor.
absl::StatusOr<int> OpenPath(const std::string& path);

// Told how much of the work is done, from 0 to 1, if that is known. One call at a time.
using Progress = std::function<void(std::optional<double> fraction)>;

class KeptColumns;

// How paths become files.
struct FileAccess {
  // One of FormatNames(). It overrides the tables' extensions, and stands in for the claimed
  // table's if that has none.
  std::string format;
  std::function<absl::StatusOr<int>(const std::string& path)> open = OpenPath;
  Progress on_progress = [](std::optional<double>) {};
  // Whether nothing may be learnt of a path but through `open`. There are then no pipes.
  bool is_confined = false;
  std::optional<std::string> allowed_database;  // If it is confined, the only one that can be read.
  KeptColumns* kept = nullptr;                  // If several checks are to read them.
};

// It differs once the file has been written to or replaced.
struct FileVersion {
  // None for a pipe, or whatever else cannot be read twice.
  static std::optional<FileVersion> Of(int descriptor);

  bool operator==(const FileVersion&) const = default;

  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modified_seconds = 0;
  int64_t modified_nanoseconds = 0;
};

struct LocalPath {
  // For "book.xlsx#Sheet" or "shop.db#table", with no password. Any other path has no sheet.
  static LocalPath Split(const std::string& text);

  // What to call it in errors.
  std::string name() const;

  std::string path;
  std::string sheet;
  std::string folders;  // Between the folder that was named and the file.
  v1::TableFormat format = v1::TABLE_FORMAT_UNSPECIFIED;
  std::optional<FileVersion> version;
  std::optional<DatabaseAddress> address;  // If it is no file, but a table of a database.
};

// Refuses a file or a folder that lies in a table of Delta, Iceberg or their like.
absl::Status CheckIsInNoTableFormat(const FileAccess& access, const std::string& path);

// One file or sheet, or the data files of a folder at any depth, in the order of their names.
absl::StatusOr<std::vector<LocalPath>> FindFiles(const FileAccess& access, const std::string& text,
                                                 Role role);

}  // namespace tablecheck
