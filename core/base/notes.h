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

struct Note {
  auto operator<=>(const Note&) const = default;

  std::string text;     // It names an option as `field`.
  std::string warning;  // If it casts doubt on the verdict.
  bool warns_only_if_wrong = false;
  std::string
      subject;  // What it is about, for a note whose text depends on the rows that were seen.
};

// Remarks for the reply. Each is kept once and in sorted order, so timing cannot change them. Add
// from any thread.
class Notes {
 public:
  void Add(Note note) {
    const std::scoped_lock lock(mutex_);
    notes_.insert(std::move(note));
  }
  void Add(std::string text, Warning warning = "") {
    Add(Note{std::move(text), std::string(warning)});
  }
  void AddAll(const std::set<Note>& notes) {
    for (const Note& note : notes) Add(note);
  }

  // These only once reading is over.
  bool Has(Warning warning) const {
    return std::ranges::count(notes_, warning, &Note::warning) > 0;
  }
  const std::set<Note>& all() const { return notes_; }

 private:
  std::mutex mutex_;
  std::set<Note> notes_;
};

// The refusal that `strict` gives in place of a verdict with these notes.
absl::Status DoubtfulVerdict(const std::set<Warning>& warnings, std::string_view reasons);

// Sets the notes and warnings of a reply that has its verdict.
template <typename Reply>
absl::Status WriteNotes(const Notes& notes, bool is_strict, Reply& reply) {
  std::set<Warning> warnings;
  std::string reasons;
  for (const Note& note : notes.all()) {
    if (reply.notes().empty() || *reply.notes().rbegin() != note.text) reply.add_notes(note.text);
    if (note.warning.empty() || (note.warns_only_if_wrong && reply.valid())) continue;
    warnings.insert(note.warning);
    if (!reasons.ends_with(note.text)) reasons += " " + note.text;
  }
  for (const Warning warning : warnings) reply.add_warnings(warning);
  return is_strict && !warnings.empty() ? DoubtfulVerdict(warnings, reasons) : absl::OkStatus();
}

}  // namespace tablecheck
