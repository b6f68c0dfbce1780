#include "core/base/notes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"

namespace tablecheck {

absl::Status DoubtfulVerdict(const std::set<Warning>& warnings, std::string_view reasons) {
  return Refusal(
      kDoubtfulVerdict, "",
      absl::StrCat("the verdict is in doubt (", absl::StrJoin(warnings, ", "), ").", reasons));
}

}  // namespace tablecheck
