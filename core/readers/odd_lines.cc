#include "core/readers/odd_lines.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

void OddLines::AddTotal(LineRun line, std::string_view place, std::string_view label) {
  totals.push_back(line);
  if (first_total) return;
  first_total = {Doubt::kTotalRows,
                 absl::StrCat(place, ": the row ", label.empty() ? "with no label" : Quote(label),
                              " may be a total"),
                 "", /*can_stand_alone=*/true};
}

}  // namespace tablecheck
