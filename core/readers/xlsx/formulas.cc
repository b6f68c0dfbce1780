#include "core/readers/xlsx/formulas.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/readers/cell_names.h"
#include "re2/re2.h"

namespace tablecheck {

bool AddsUpItsColumn(std::string_view formula, int64_t row, int64_t column) {
  static const RE2 call(R"((?i)\+?(?:ROUND\()?(?:SUM\(|SUBTOTAL\(\d+,)([^()]*)\)(?:,\d\))?)");
  std::string_view terms = formula;
  const bool is_call = RE2::FullMatch(formula, call, &terms);
  // As Excel writes a table's own totals row.
  if (is_call && absl::StartsWithIgnoreCase(formula, "SUBTOTAL") && terms.ends_with(']')) {
    return !absl::StrContains(terms, "#This Row");
  }
  int count = 0;
  for (const std::string_view term :
       absl::StrSplit(terms, absl::ByAnyChar(",+"), absl::SkipEmpty())) {
    const std::optional<CellRange> cells = CellRange::Parse(term);
    if (!cells || cells->first_column != column || cells->last_column != column ||
        cells->Has(row, column)) {
      return false;
    }
    ++count;
  }
  return count >= (is_call ? 1 : 2);
}

}  // namespace tablecheck
