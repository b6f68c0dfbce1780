#pragma once

#include <algorithm>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "core/base/doubts.h"

namespace tablecheck {

// Callers match on these words, so one is never renamed. docs/values.md lists them.
using Warning = std::string_view;

inline constexpr Warning kFilterMatchesNothing = "filter_matches_nothing";
inline constexpr Warning kLastDayMissed = "last_day_missed";
inline constexpr Warning kNearMatch = "near_match";
inline constexpr Warning kComparedAsText = "compared_as_text";
inline constexpr Warning kNullRanksFirst = "null_ranks_first";
inline constexpr Warning kNullInSum = "null_in_sum";
inline constexpr Warning kNoTableRead = "no_table_read";
inline constexpr Warning kJoinFanOut = "join_fan_out";
inline constexpr Warning kNotInWithNull = "not_in_with_null";
inline constexpr Warning kLeftJoinFiltered = "left_join_filtered";
inline constexpr Warning kTieAtLimit = "tie_at_limit";

inline constexpr std::string_view kFloatsNote =
    "Binary floats were read as the shortest decimal that reads back to each.";

struct Note {
  auto operator<=>(const Note&) const = default;

  std::string text;     // It names an option as `field`.
  std::string warning;  // If the data springs a trap in the query.
  std::string subject;  // What it is about, if its text depends on the rows that were seen.
  size_t line = 0;      // Of a warning, in the SQL. These count from 1.
  size_t column = 0;
};

// Remarks for the reply. Each is kept once and in sorted order, so timing cannot change them. Add
// from any thread.
class Notes {
 public:
  void Add(Note note) {
    const std::scoped_lock lock(mutex_);
    notes_.insert(std::move(note));
  }
  void Add(std::string text) { Add(Note{std::move(text)}); }
  void AddAll(const std::set<Note>& notes) {
    for (const Note& note : notes) Add(note);
  }

  void Raise(RaisedDoubt doubt) {
    const std::scoped_lock lock(mutex_);
    doubts_.insert(std::move(doubt));
  }
  void Merge(const Notes& other) {
    AddAll(other.notes_);
    for (const RaisedDoubt& doubt : other.doubts_) Raise(doubt);
  }

  // These only once reading is over.
  void Clear() {
    notes_.clear();
    doubts_.clear();
  }
  const std::set<Note>& all() const { return notes_; }
  const std::set<RaisedDoubt>& doubts() const { return doubts_; }

 private:
  std::mutex mutex_;
  std::set<Note> notes_;
  std::set<RaisedDoubt> doubts_;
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
    if (note.warning.empty()) continue;
    warnings.insert(note.warning);
    if (!reasons.ends_with(note.text)) reasons += " " + note.text;
  }
  for (const Warning warning : warnings) reply.add_warnings(warning);
  return is_strict && !warnings.empty() ? DoubtfulVerdict(warnings, reasons) : absl::OkStatus();
}

}  // namespace tablecheck
