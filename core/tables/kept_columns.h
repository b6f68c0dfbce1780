// Columns of CSV files that one check has read, kept in memory for the checks that follow.
#pragma once

#include <list>
#include <map>

#include "core/tables/local_paths.h"

namespace tablecheck {

// Use for one check at a time. What does not fit is read anew.
class KeptColumns {
 public:
  using Open = std::function<absl::Status(const ReadContext&, TableFile::Reader)>;

  explicit KeptColumns(size_t max_bytes) : max_bytes_(max_bytes) {}

  // Gives `reader` what `open` would. The header is read each time, since a check's names bear on
  // it.
  absl::Status Read(const LocalPath& file, const Open& open, const ReadContext& context,
                    TableFile::Reader reader);
  size_t max_bytes() const { return max_bytes_; }
  void Clear();

 private:
  // All that decides which rows a file has.
  struct Key {
    bool operator==(const Key&) const = default;

    std::string path;
    std::optional<FileVersion> version;
    TextOptions text;
    Readings readings;
    std::vector<std::string> null_tokens;
    std::string layout;
  };
  using Pieces = std::vector<std::vector<Batch>>;
  struct Rows {
    Key key;
    // Only a second scan keeps them, so that a file of one check costs no more.
    bool was_scanned = false;
    bool is_too_large = false;
    std::map<size_t, Pieces> columns;  // By position. Each batch has just that one.
    Notes notes;                       // Those that come after the header.
    bool may_have_odd_lines = false;
    std::optional<OddLines> odd_lines;
  };
  class Reader;

  size_t max_bytes_;
  size_t bytes_ = 0;
  std::list<Rows> files_;
};

}  // namespace tablecheck
