#include "core/base/notes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"

namespace tablecheck {

absl::Status DoubtfulVerdict(const Notes& notes) {
  std::set<Warning> words;
  std::string reasons;
  for (const auto& [note, warning] : notes.all()) {
    if (warning.empty()) continue;
    words.insert(warning);
    absl::StrAppend(&reasons, " ", note);
  }
  return Refusal(
      kDoubtfulVerdict, "",
      absl::StrCat("the verdict is in doubt (", absl::StrJoin(words, ", "), ").", reasons));
}

}  // namespace tablecheck
