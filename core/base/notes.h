#pragma once

#include <algorithm>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

namespace tablecheck {

// Callers match on these words, so one is never renamed. docs/values.md lists them.
using Warning = std::string_view;

inline constexpr Warning kNothingChecked = "nothing_checked";
inline constexpr Warning kColumnsUnchecked = "columns_unchecked";
inline constexpr Warning kFilterMatchesNothing = "filter_matches_nothing";
inline constexpr Warning kLastDayMissed = "last_day_missed";
inline constexpr Warning kNearMatch = "near_match";
inline constexpr Warning kComparedAsText = "compared_as_text";
inline constexpr Warning kOuterSpaces = "outer_spaces";
inline constexpr Warning kEmptyRows = "empty_rows";
inline constexpr Warning kTotalRow = "total_row";
inline constexpr Warning kDoubtfulHeader = "doubtful_header";
inline constexpr Warning kDoubtfulFooter = "doubtful_footer";
inline constexpr Warning kAmbiguousNumber = "ambiguous_number";
inline constexpr Warning kNullWords = "null_words";
inline constexpr Warning kFilesDiffer = "files_differ";
inline constexpr Warning kJoinFanOut = "join_fan_out";
inline constexpr Warning kNotInWithNull = "not_in_with_null";
inline constexpr Warning kLeftJoinFiltered = "left_join_filtered";
inline constexpr Warning kTieAtLimit = "tie_at_limit";

inline constexpr std::string_view kFloatsNote =
    "Binary floats were read as the shortest decimal that reads back to each.";

// Remarks for the reply. Each is kept once and in sorted order, so timing cannot change them. Add
// from any thread.
class Notes {
 public:
  using Note = std::pair<std::string, Warning>;

  // A note that casts doubt on the verdict has a warning. It names an option as `field`.
  void Add(std::string note, Warning warning = "") {
    const std::scoped_lock lock(mutex_);
    notes_.emplace(std::move(note), warning);
  }
  // These only once reading is over.
  bool Has(Warning warning) const { return std::ranges::count(notes_, warning, &Note::second) > 0; }
  void Clear() { notes_.clear(); }
  const std::set<Note>& all() const { return notes_; }

 private:
  std::mutex mutex_;
  std::set<Note> notes_;
};

// The refusal that `strict` gives in place of a verdict with warnings.
absl::Status DoubtfulVerdict(const Notes& notes);

// Sets a reply's notes and warnings.
template <typename Reply>
absl::Status WriteNotes(const Notes& notes, bool is_strict, Reply& reply) {
  std::set<Warning> warnings;
  for (const auto& [note, warning] : notes.all()) {
    if (reply.notes().empty() || *reply.notes().rbegin() != note) reply.add_notes(note);
    if (!warning.empty()) warnings.insert(warning);
  }
  for (const Warning warning : warnings) reply.add_warnings(warning);
  return is_strict && !warnings.empty() ? DoubtfulVerdict(notes) : absl::OkStatus();
}

}  // namespace tablecheck
