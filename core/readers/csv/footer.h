// The lines at the end of a CSV file that are no rows.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tablecheck {

struct Footer {
  // `text` is whole lines. If more follow, the footer starts no earlier. Blank lines at the end are
  // not among the `line_count` that the caller asked to drop. A count of the rows may stand above
  // those.
  static Footer Find(std::string_view text, int line_count);

  size_t start = 0;      // The text's size, if it has no footer.
  bool is_whole = true;  // Whether there were that many lines.
  std::string_view first_dropped;
  std::string_view last_dropped;
  std::optional<int64_t> row_count;  // From "(2 rows)".
};

}  // namespace tablecheck
