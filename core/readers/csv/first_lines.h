// The start of a CSV file, as one delimiter splits it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/readers/table_reader.h"

namespace tablecheck {

inline constexpr size_t kHeaderSearchBytes = 1 << 20;
inline constexpr size_t kHeaderSearchLines = 100;

bool IsFilled(std::string_view field);
// A number or a date, which a column's name seldom is.
bool IsValueLike(std::string_view field);

struct CsvLine {
  size_t filled() const;
  // Spreadsheets save a title as one field, padded or not.
  bool MayBeTitle() const { return filled() == 1 && IsFilled(fields[margin]); }
  bool HasValues() const;
  size_t CountNamed(std::span<const std::string> names) const;

  char delimiter = ',';
  std::vector<std::string> fields;
  size_t begin = 0;
  size_t end = 0;
  size_t margin = 0;  // How many fields are empty at the start of every line.
  mutable absl::flat_hash_set<std::string> plain_fields;  // Once names have been sought.
};

using CsvLines = std::vector<CsvLine>;

// The lines of a sheet are all made as wide as the widest.
CsvLines SplitFirstLines(std::string_view text, char delimiter, const TextOptions& options,
                         bool is_sheet);

}  // namespace tablecheck
