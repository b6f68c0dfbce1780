#include "core/spread/summary.h"

#include <algorithm>

#include "core/check/ask/check.h"
#include "core/check/plain/warnings.h"

namespace tablecheck::spread {
namespace {

void PutPairs(const auto& pairs, StateWriter& writer) {
  writer.PutNumber(std::ssize(pairs));
  for (const auto& [first, second] : pairs) {
    writer.PutText(first);
    writer.PutText(second);
  }
}

absl::Status GetPairs(StateReader& reader, auto& pairs) {
  TC_ASSIGN_OR_RETURN(int64_t count, reader.GetNumber(0));
  for (; count > 0; --count) {
    TC_ASSIGN_OR_RETURN(const std::string_view first, reader.GetText());
    TC_ASSIGN_OR_RETURN(const std::string_view second, reader.GetText());
    pairs.emplace(first, second);
  }
  return absl::OkStatus();
}

}  // namespace

Summary Summary::Of(const v1::AuditTableResponse& reply, const Exchange& exchange, bool has_rows) {
  Summary summary{.is_judged = exchange.judges};
  if (exchange.judges) summary.reply = reply;
  summary.reply.set_rows_read(reply.rows_read());
  summary.reply.set_rows_matched(reply.rows_matched());
  Unmatched unmatched;
  for (const auto& [note, warning] : exchange.notes) {
    if (warning == kFilterMatchesNothing) {
      unmatched.emplace(note.substr(0, note.find(" matched no row.")), note);
    } else if (warning != kNothingChecked) {
      summary.notes.emplace(note, warning);
    }
  }
  if (has_rows) summary.unmatched[exchange.judges ? 1 : 0] = std::move(unmatched);
  if (exchange.has_all_letters) summary.notes.emplace(query::kAllLettersNote, "");
  return summary;
}

void Summary::Write(StateWriter& writer) const {
  writer.PutText(reply.SerializeAsString());
  writer.PutNumber(is_judged ? 1 : 0);
  PutPairs(notes, writer);
  for (const std::optional<Unmatched>& each : unmatched) {
    writer.PutNumber(each ? 1 : 0);
    if (each) PutPairs(*each, writer);
  }
}

absl::StatusOr<Summary> Summary::Read(StateReader& reader) {
  Summary summary;
  TC_ASSIGN_OR_RETURN(const std::string_view reply, reader.GetText());
  if (!summary.reply.ParseFromString(reply)) return StateReader::Corrupt();
  TC_ASSIGN_OR_RETURN(summary.is_judged, reader.GetNumber(0, 1));
  TC_RETURN_IF_ERROR(GetPairs(reader, summary.notes));
  for (std::optional<Unmatched>& each : summary.unmatched) {
    TC_ASSIGN_OR_RETURN(const bool is_set, reader.GetNumber(0, 1));
    if (is_set) TC_RETURN_IF_ERROR(GetPairs(reader, each.emplace()));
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

absl::StatusOr<v1::AuditTableResponse> Summary::ToReply(const audit::Question& question) const {
  v1::AuditTableResponse whole = reply;
  whole.set_valid(whole.discrepancy_count() == 0);
  Notes all;
  for (const auto& [note, warning] : notes) {
    const auto is_about = [&](const std::string& column) {
      return note == audit::OuterSpacesNote(column);
    };
    const bool may_explain = !whole.valid() && std::ranges::any_of(question.plan.columns, is_about);
    all.Add(note, may_explain ? kOuterSpaces : Warning(warning));
  }
  for (const std::optional<Unmatched>& each : unmatched) {
    for (const auto& [start, note] : each.value_or(Unmatched())) {
      all.Add(note, kFilterMatchesNothing);
    }
  }
  if (whole.valid() && whole.cells_checked() == 0 && (question.is_plain || question.partial)) {
    all.Add("The claimed table has no rows, so nothing was checked.", kNothingChecked);
  }
  TC_RETURN_IF_ERROR(WriteNotes(all, question.strict, whole));
  return whole;
}

}  // namespace tablecheck::spread
