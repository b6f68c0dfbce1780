#include "core/spread/summary.h"
#include <ranges>
#include "core/check/compare/verdict.h"

namespace tablecheck::spread {
namespace {

void PutNotes(const auto& notes, StateWriter& writer) {
  writer.PutNumber(std::ranges::distance(notes));
  for (const Note& note : notes) {
    for (const std::string* text : {&note.text, &note.warning, &note.subject}) {
      writer.PutText(*text);
    }
  }
}

absl::StatusOr<std::set<Note>> GetNotes(StateReader& reader) {
  std::set<Note> notes;
  TC_ASSIGN_OR_RETURN(int64_t count, reader.GetNumber(0));
  for (; count > 0; --count) {
    Note note;
    for (std::string* text : {&note.text, &note.warning, &note.subject}) {
      TC_ASSIGN_OR_RETURN(*text, reader.GetText());
    }

    notes.insert(std::move(note));
  }
  return notes;
}

}  // namespace

Summary Summary::Of(v1::AuditTableResponse reply, const Notes& notes, bool is_judged,
                    bool has_rows) {
  Summary summary{std::move(reply), is_judged};
  Unmatched unmatched;
  for (const Note& note : notes.all()) {
    if (note.warning == kFilterMatchesNothing) {
      unmatched.emplace(note.subject, note);
    } else {
      summary.notes.insert(note);
    }
  }
  if (has_rows) summary.unmatched[is_judged ? 1 : 0] = std::move(unmatched);
  return summary;
}

void Summary::Write(StateWriter& writer) const {
  writer.PutText(reply.SerializeAsString());
  writer.PutNumber(is_judged ? 1 : 0);
  PutNotes(notes, writer);
  for (const std::optional<Unmatched>& each : unmatched) {
    writer.PutNumber(each ? 1 : 0);
    if (each) PutNotes(std::views::values(*each), writer);
  }
}

absl::StatusOr<Summary> Summary::Read(StateReader& reader) {
  Summary summary;
  TC_ASSIGN_OR_RETURN(const std::string_view reply, reader.GetText());
  if (!summary.reply.ParseFromString(reply)) return StateReader::Corrupt();
  TC_ASSIGN_OR_RETURN(summary.is_judged, reader.GetNumber(0, 1));
  TC_ASSIGN_OR_RETURN(summary.notes, GetNotes(reader));
  for (std::optional<Unmatched>& each : summary.unmatched) {
    TC_ASSIGN_OR_RETURN(const bool is_set, reader.GetNumber(0, 1));
    if (!is_set) continue;
    TC_ASSIGN_OR_RETURN(const std::set<Note> some, GetNotes(reader));
    Unmatched& by_subject = each.emplace();
    for (const Note& note : some) by_subject.emplace(note.subject, note);
  }
  return summary;
}

void Summary::Merge(const Summary& other, int max_discrepancies) {
  const v1::AuditTableResponse& theirs = other.reply;
  if (theirs.discrepancy_count() > 0) {
    // Each is from "1e-1" to "1e-9", so the widest is the first in the order of text.
    if (!theirs.has_sufficient_tolerance()) {
      reply.clear_sufficient_tolerance();
    } else if (reply.discrepancy_count() == 0 ||
               theirs.sufficient_tolerance() < reply.sufficient_tolerance()) {
      reply.set_sufficient_tolerance(theirs.sufficient_tolerance());
    }
  }
  reply.set_rows_read(reply.rows_read() + theirs.rows_read());
  reply.set_rows_matched(reply.rows_matched() + theirs.rows_matched());
  reply.set_cells_checked(reply.cells_checked() + theirs.cells_checked());
  reply.set_discrepancy_count(reply.discrepancy_count() + theirs.discrepancy_count());
  for (const v1::AuditDiscrepancy& each : theirs.discrepancies()) {
    if (reply.discrepancies_size() < max_discrepancies) *reply.add_discrepancies() = each;
  }
  is_judged |= other.is_judged;
  notes.insert(other.notes.begin(), other.notes.end());
  for (size_t i = 0; i < unmatched.size(); ++i) {
    std::optional<Unmatched>& own = unmatched[i];
    const std::optional<Unmatched>& more = other.unmatched[i];
    if (!own) {
      own = more;
    } else if (more) {
      std::erase_if(*own, [&](const auto& each) { return !more->contains(each.first); });
    }
  }
}

absl::StatusOr<v1::AuditTableResponse> Summary::ToReply(bool is_partial, bool is_strict) const {
  v1::AuditTableResponse whole = reply;
  whole.set_valid(whole.discrepancy_count() == 0);
  Notes all;
  all.AddAll(notes);
  for (const std::optional<Unmatched>& each : unmatched) {
    for (const auto& [subject, note] : each.value_or(Unmatched())) all.Add(note);
  }
  if (is_partial) TC_RETURN_IF_ERROR(query::CheckHasCells(whole));
  TC_RETURN_IF_ERROR(WriteNotes(all, is_strict, whole));
  return whole;
}

}  // namespace tablecheck::spread
