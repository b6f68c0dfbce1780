#include "core/describe/cell_survey.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/describe/value_counts.h"
#include "core/values/spellings.h"

namespace tablecheck::describe {
namespace {

std::string CellsAre(int64_t count) {
  return absl::StrCat(count, count == 1 ? " cell is" : " cells are");
}

std::string AsNote(const absl::Status& refusal) {
  return DetailOf(
      Reworded(refusal, [](std::string_view field) { return absl::StrCat("`", field, "`"); }));
}

}  // namespace

CellSurvey::Family CellSurvey::ReadAsNumber(const Cell& cell, std::string_view text) {
  const absl::StatusOr<WrittenNumber> number = ReadNumber(cell, spelling_.numbers);
  if (number.ok()) {
    numbers_.Add(number->value, [&] { return number->value.ToString(); });
  } else if (tallies_[kNumbers].unread_count++ == 0) {
    tallies_[kNumbers].first_refusal = number.status();
  }
  if (first_code_.empty() && HasLeadingZero(text)) first_code_ = text.substr(0, kMaxHeldBytes);
  return kNumbers;
}

CellSurvey::Family CellSurvey::Read(const Cell& cell, std::string_view text) {
  if (cell.kind() == Cell::Kind::kBoolean) return kBooleans;
  if (cell.kind() != Cell::Kind::kText || ScanShortDecimal(text)) return ReadAsNumber(cell, text);
  if (std::ranges::none_of(text, absl::ascii_isdigit) || text.starts_with('#')) {
    if (ScanBoolean(text)) return kBooleans;
    return LooksLikeNull(text) ? kNullWords : kWords;
  }
  if (const std::optional<Moment> moment = ScanMoment(text, spelling_.dates)) {
    has_times_of_day_ |= !moment->is_bare_date;
    moments_.Add({zone_.ToInstant(*moment), moment->nanoseconds},
                 [&] { return PrintMoment(*moment); });
    return kMoments;
  }
  if (const std::optional<SpeltDate> date = SpeltDate::Scan(text)) {
    const std::optional<Moment> either = date->month_first ? date->month_first : date->day_first;
    has_times_of_day_ |= either && !either->is_bare_date;
    if (tallies_[kMoments].unread_count++ == 0) {
      tallies_[kMoments].first_refusal = NotAMoment(text, spelling_.dates);
    }
    return kMoments;
  }
  if (const std::optional<Moment> time = ScanTimeOfDay(text)) {
    times_.Add({time->seconds, time->nanoseconds},
               [&] { return PrintTimeOfDay(time->seconds, time->nanoseconds); });
    return kTimes;
  }
  const bool is_number = Numeral::Scan(absl::StripAsciiWhitespace(text)) || CouldBeNumber(text);
  return is_number ? ReadAsNumber(cell, text) : kWords;
}

void CellSurvey::Count(Family family, std::string_view text) {
  // The start of the least text is the least of the starts.
  text = text.substr(0, kMaxHeldBytes);
  if (tallies_[family].count++ == 0) tallies_[family].first = text;
  if (!texts_) texts_ = {std::string(text), std::string(text)};
  if (text < texts_->min) texts_->min = text;
  if (text > texts_->max) texts_->max = text;
}

void CellSurvey::AddUntyped(const Cell& cell, std::string_view text) {
  Count(Read(cell, text), text);
}

void CellSurvey::AddTyped(const Key& key, std::string_view text) {
  const Key::Kind kind = key.kind();
  if (kind == Key::Kind::kText) return Count(kWords, text);
  if (kind <= Key::Kind::kNumber) return AddUntyped(key.ToCell(), text);
  const bool is_time = kind == Key::Kind::kTime;
  has_times_of_day_ |= kind != Key::Kind::kDate;
  (is_time ? times_ : moments_).Add({key.moment().seconds, key.moment().nanoseconds}, [&] {
    return text;
  });
  Count(is_time ? kTimes : kMoments, text);
}

CellSurvey::Family CellSurvey::MainFamily() const {
  int64_t total = -tallies_[kNullWords].count;
  for (const Tally& tally : tallies_) total += tally.count;
  for (const Family family : {kNumbers, kMoments, kTimes, kBooleans}) {
    if (2 * tallies_[family].count > total) return family;
  }
  return kWords;
}

bool CellSurvey::NoteStrays(Family family, ColumnDescription& column) const {
  const size_t note_count = column.notes.size();
  if (const Tally& own = tallies_[family]; own.unread_count > 0) {
    column.notes.push_back(
        absl::StrCat(CellsAre(own.unread_count), " not read: ", AsNote(own.first_refusal), "."));
  }
  int64_t count = 0;
  std::string_view example;
  for (const Family other : {kNumbers, kMoments, kTimes, kBooleans, kWords}) {
    if (other == family || family == kWords || tallies_[other].count == 0) continue;
    count += tallies_[other].count;
    example = tallies_[other].first;
  }
  if (count > 0) {
    column.notes.push_back(
        absl::StrCat(CellsAre(count), " no ", column.type, ", such as ", Quote(example), "."));
  }
  if (const Tally& words = tallies_[kNullWords]; words.count > 0) {
    column.notes.push_back(absl::StrCat(CellsAre(words.count), " text like ", Quote(words.first),
                                        "; if that stands for a missing value, use `null_tokens` ",
                                        Quote(words.first), "."));
  }
  return column.notes.size() > note_count;
}

void CellSurvey::Conclude(ColumnDescription& column) const {
  Family family = MainFamily();
  if (family == kNumbers && !first_code_.empty()) {
    family = kWords;
    column.notes.push_back(absl::StrCat("Codes like ", Quote(first_code_), " have leading zeros."));
  }
  Notes notes;
  switch (family) {
    case kNumbers:
      column.type = "number";
      column.range = numbers_.range;
      spelling_.NoteNumbers(column.name, notes);
      break;
    case kMoments:
      column.type = has_times_of_day_ ? "timestamp" : "date";
      column.range = moments_.range;
      spelling_.NoteDates(column.name, notes);
      break;
    case kTimes:
      column.type = "time";
      column.range = times_.range;
      break;
    case kBooleans:
      column.type = "boolean";
      break;
    default:
      column.type = texts_ ? "text" : "empty";
      column.range = texts_;
  }
  for (const auto& [note, warning] : notes.all()) column.notes.push_back(note);
  if (NoteStrays(family, column) && family != kWords) column.range.reset();
}

}  // namespace tablecheck::describe
