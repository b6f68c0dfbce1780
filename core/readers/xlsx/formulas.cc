#include "core/readers/xlsx/formulas.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/readers/cell_names.h"
#include "re2/re2.h"

namespace tablecheck {

bool AddsUpItsColumn(std::string_view formula, std::string_view sheet, int64_t row,
                     int64_t column) {
  // As Excel writes a table's own totals row.
  if (absl::StartsWithIgnoreCase(formula, "SUBTOTAL(") && formula.ends_with("])")) {
    return !absl::StrContains(formula, "#This Row");
  }
  const std::string local = absl::StrReplaceAll(
      formula, {{absl::StrCat("'", sheet, "'!"), ""}, {absl::StrCat("(", sheet, "!"), "("}});
  const auto is_in_column = [&](std::string_view term) {
    const std::optional<CellRange> cells = CellRange::Parse(term);
    return cells && cells->first_column == column && cells->last_column == column &&
           !cells->Has(row, column);
  };
  static const RE2 call(R"((?i)\b(?:SUM(?:IFS?)?|SUBTOTAL|AGGREGATE|AVERAGE)\(([^()]*)\))");
  if (std::string_view arguments; RE2::PartialMatch(local, call, &arguments)) {
    const std::vector<std::string_view> terms = absl::StrSplit(arguments, absl::ByAnyChar(",+"));
    return std::ranges::any_of(terms, is_in_column);
  }
  const std::vector<std::string_view> terms = absl::StrSplit(local, '+', absl::SkipEmpty());
  return terms.size() > 1 && std::ranges::all_of(terms, is_in_column);
}

}  // namespace tablecheck
