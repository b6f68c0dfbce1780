// The files of one check.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <set>
#include "core/tables/local_file.h"

namespace tablecheck {

// The name of a file's table. The claim's files have none.
using Use = std::optional<std::string>;
inline constexpr std::nullopt_t kClaim = std::nullopt;

// Whether a query's FROM 'text' names the file at `path`: by that path or its end, by a folder that
// it is in, or by a pattern with *.
bool IsPathTo(std::string_view text, std::string_view path);

// Whether the `file` of some OwnOptions names the file at `path`.
bool IsNamedBy(std::string_view text, const Use& use, std::string_view path);

struct InputFiles {
  std::map<std::string, std::vector<TableFile>> tables;
  std::vector<TableFile> claim;
  std::vector<std::string> unread_tables;  // As for Files.
};

// Files are taken in the order in which they come. It pauses at a table's file that comes only once
// and is too long to hold, since that may be read as it flows by. All that it is given must outlive
// it.
class Inputs {
 public:
  static constexpr size_t kMaxFiles = 100'000;
  // Gives the next file to Add or Receive, or else says false.
  using Supplier = std::function<absl::StatusOr<bool>(Inputs&)>;

  explicit Inputs(std::span<const v1::OwnOptions> own_options = {}) : own_options_(own_options) {}

  absl::Status Add(const Use& use, TableFile file);
  absl::Status Receive(const Use& use, TableFile file, ByteSource bytes);
  // As for TableFile::Inline.
  absl::Status AddInline(const Use& use, const FileOptions& options, Tables& request,
                         const std::string& prefix, const std::string* csv);

  // These take files until they end, or it pauses.
  absl::Status Load(Supplier supplier);
  absl::Status Load(const Files& files, const FileOptions& options);

  // The table at which it has paused.
  const std::optional<std::string>& flowing_table() const { return flowing_table_; }
  // Whether its options alone keep that table from being read as it flows by.
  bool needs_second_pass() const {
    return flowing_table_ && last_->options.text.skip_total_rows == true;
  }
  // Once that table's files have been read: its next one. None when all files have been taken.
  absl::StatusOr<std::optional<TableFile>> NextFlowing();
  // Takes all that is left, to disk if need be. A file that has not been read can then be read any
  // number of times.
  absl::Status Drain();

  const InputFiles& files() const { return files_; }
  size_t file_count() const { return file_count_; }

 private:
  absl::StatusOr<bool> TakeNext();
  absl::Status SpoolLast();

  std::span<const v1::OwnOptions> own_options_;
  std::set<std::string> named_files_;  // By those, of the files that have come.
  Supplier supplier_;
  Spool spool_;
  size_t held_bytes_ = 0;
  size_t file_count_ = 0;
  InputFiles files_;
  Use last_use_;
  TableFile* last_ = nullptr;
  std::optional<std::string> flowing_table_;
};

}  // namespace tablecheck
