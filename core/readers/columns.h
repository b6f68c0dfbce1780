// Finds the columns that a question names among those that a table has.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "core/base/names.h"
#include "core/base/notes.h"
#include "core/values/cell.h"

namespace tablecheck {

using Names = std::span<const std::string_view>;

// All the columns of one file, for a query, which may use any.
struct Listing {
  static constexpr size_t kMaxColumns = 1 << 14;

  std::vector<std::string> hints;  // Names that the header may have.
  std::vector<std::string> names;
  // If each row carries its own names: for each column, a bit for each Cell::Kind that it has.
  std::vector<unsigned> kinds;
};

// The names of one file, but for placeholders, without letter case and outer spaces.
class NameSet {
 public:
  void Add(std::string_view name);
  // Notes a column that only one of two files of a table has. A file with no names has no rows.
  void NoteDifference(const NameSet& other, Notes& notes) const;
  bool empty() const { return names_.empty(); }

 private:
  std::map<std::string, std::string> names_;  // And as they were written.
};

// The wanted columns of one table, which may span files. Use from any thread.
class Columns {
 public:
  explicit Columns(std::vector<std::string> wanted);

  // It wants none, and fills in `listing` as the file is read by one thread.
  explicit Columns(Listing& listing) : listing_(&listing), unfilled_(&listing) {}
  // It wants those of the file that was listed.
  Columns(const Listing& listing, std::vector<size_t> positions);

  // Call these around each file of a table that is not listed. The file's folders give it the
  // columns `given`, so those are not wanted of it. For each of the table's columns, the result has
  // its place in `given`, if it is one of them.
  std::vector<std::optional<size_t>> StartFile(std::span<const std::string> given);
  void EndFile(Notes& notes);

  // Of the file in hand.
  const std::vector<std::string>& wanted() const { return wanted_; }
  const Listing* listing() const { return listing_; }
  // Give it every row that carries its own names, after Pick.
  void List(std::span<const Cell> cells) {
    for (size_t i = 0; i < positions_.size() && unfilled_ != nullptr; ++i) {
      unfilled_->kinds[positions_[i]] |= 1U << static_cast<int>(cells[i].kind());
    }
  }

  // For a table with a header or a schema: the position in `names` of each wanted column.
  absl::StatusOr<std::vector<size_t>> Require(Names names);

  // The same for a row that carries its own names, where a column may be absent.
  absl::StatusOr<std::vector<std::optional<size_t>>> Pick(Names names);

  // At the table's end: refuses a column that no row had, or that rows spelt in several ways.
  absl::Status CheckAllFound() const;

  // At the table's end: the first few, in sorted order, of the names that were not wanted. A blank
  // name and pandas' name for an unnamed index do not count.
  const std::set<std::string, std::less<>>& others() const { return others_; }

 private:
  struct Search {
    std::string name;
    bool is_found = false;
    std::set<std::string, std::less<>> spellings;  // At most two.
  };

  absl::StatusOr<std::optional<size_t>> Find(size_t column, Names names) const;
  absl::Status AddToListing(Names names);
  void NoteOthers(Names names, std::span<const std::optional<size_t>> positions);

  std::vector<std::string> wanted_;
  const Listing* listing_ = nullptr;
  Listing* unfilled_ = nullptr;
  std::vector<size_t> positions_;  // In the listing: of the wanted columns, or of the last row's.
  std::map<std::string, size_t, std::less<>> listed_;
  std::mutex mutex_;
  std::vector<Search> searches_;
  std::vector<size_t> sought_;  // The search for each wanted column.
  NameSet first_names_;
  NameSet file_names_;
  std::vector<std::string> given_;
  // The names that rows have carried, in the first file and in this one.
  std::set<std::string, std::less<>> picked_names_;
  absl::flat_hash_set<std::string> file_picked_;
  size_t picked_bytes_ = 0;
  std::set<std::string, std::less<>> others_;
};

}  // namespace tablecheck
