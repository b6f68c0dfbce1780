// Finds the columns that a question names among those that a table has.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tablecheck {

using Names = std::span<const std::string_view>;

// Whether two names differ at most in ASCII letter case and outer spaces.
bool NamesAreAlike(std::string_view one, std::string_view other);

// The wanted columns of one table, which may span files. Use from any thread.
class Columns {
 public:
  explicit Columns(std::vector<std::string> wanted);

  const std::vector<std::string>& wanted() const { return wanted_; }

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
    bool is_found = false;
    std::set<std::string, std::less<>> spellings;           // At most two.
    std::optional<std::pair<size_t, std::string>> nearest;  // Its edit distance, and the name.
  };

  absl::StatusOr<std::optional<size_t>> Find(size_t column, Names names) const;
  void NoteOthers(Names names, std::span<const std::optional<size_t>> positions);
  static void NoteNearest(std::string_view wanted, Names names, Search& search);
  static absl::Status NotFound(std::string_view wanted, const Search& search);

  std::vector<std::string> wanted_;
  std::mutex mutex_;
  std::vector<Search> searches_;
  std::set<std::string, std::less<>> others_;
};

}  // namespace tablecheck
