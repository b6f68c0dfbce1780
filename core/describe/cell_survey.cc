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

CellSurvey::Family CellSurvey::ReadAsNumber(const Cell& cell) {
  const absl::StatusOr<WrittenNumber> number = ReadNumber(cell, spelling_.numbers);
  if (number.ok()) {
    numbers_.Add(number->value, [&] { return number->value.ToString(); });
  } else if (tallies_[kNumbers].unread_count++ == 0) {
    tallies_[kNumbers].first_refusal = number.status();
  }

  return kNumbers;
}

CellSurvey::Family CellSurvey::Read(const Cell& cell, std::string_view text) {
  const CellClass found = Classify(cell);
  if (found == CellClass::kNumber) return ReadAsNumber(cell);
  if (found == CellClass::kBoolean) return kBooleans;
  if (found == CellClass::kTime) {
    const Moment time = ScanTimeOfDay(text).value();
    times_.Add({time.seconds, time.nanoseconds},
               [&] { return PrintTimeOfDay(time.seconds, time.nanoseconds); });
    return kTimes;
  }
  if (!IsMoment(found)) return found == CellClass::kMark && !text.empty() ? kNullWords : kWords;
  if (const std::optional<Moment> moment = ScanMoment(text, spelling_.dates)) {
    moments_.Add({zone_.ToInstant(*moment), moment->nanoseconds},
                 [&] { return PrintMoment(*moment); });
  } else if (tallies_[kMoments].unread_count++ == 0) {
    tallies_[kMoments].first_refusal = NotAMoment(text, spelling_.dates);
  }
  return kMoments;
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
  cells_.Add({&cell, 1});
  Count(Read(cell, text), text);
}

void CellSurvey::AddTyped(const Key& key, std::string_view text) {
  const Key::Kind kind = key.kind();
  if (kind == Key::Kind::kText) {
    typed_ = Type::kText;
    return Count(kWords, text);
  }
  if (kind <= Key::Kind::kNumber) return AddUntyped(key.ToCell(), text);
  const bool is_time = kind == Key::Kind::kTime;
  typed_ = is_time ? Type::kTime : (kind == Key::Kind::kDate ? Type::kDate : Type::kTimestamp);
  (is_time ? times_ : moments_).Add({key.moment().seconds, key.moment().nanoseconds}, [&] {
    return text;
  });
  Count(is_time ? kTimes : kMoments, text);
}

void CellSurvey::AddInterval(const Decimal& packed, std::string_view text) {
  typed_ = Type::kInterval;
  numbers_.Add(packed, [&] { return text; });
}

CellSurvey::Family CellSurvey::MainFamily() const {
  int64_t total = -tallies_[kNullWords].count;
  for (const Tally& tally : tallies_) total += tally.count;
  for (const Family family : {kNumbers, kMoments, kTimes, kBooleans}) {
    if (2 * tallies_[family].count > total) return family;
  }
  return kWords;
}

void CellSurvey::NoteStrays(Family family, ColumnDescription& column) const {
  constexpr auto kNames = std::to_array<std::string_view>({"number", "date", "time", "boolean"});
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
    column.notes.push_back(absl::StrCat(CellsAre(count), " no ", kNames.at(family), ", such as ",
                                        Quote(example), "."));
  }
  if (const Tally& words = tallies_[kNullWords]; words.count > 0) {
    column.notes.push_back(absl::StrCat(CellsAre(words.count), " text like ", Quote(words.first),
                                        "; if that stands for a missing value, use `null_tokens` ",
                                        Quote(words.first), "."));
  }
}

void CellSurvey::Conclude(ColumnDescription& column) const {
  const Type type = std::max(typed_, cells_.type());
  Notes notes;
  if (type == Type::kNumber) {
    column.type = "number";
    column.range = numbers_.range;
    spelling_.NoteNumbers(column.name, notes);
  } else if (type >= Type::kDate) {
    column.type = type == Type::kDate ? "date" : "timestamp";
    column.range = moments_.range;
    spelling_.NoteDates(column.name, notes);
  } else if (type == Type::kTime) {
    column.type = "time";
    column.range = times_.range;
  } else if (type == Type::kInterval) {
    column.type = "interval";
    column.range = numbers_.range;
  } else if (type == Type::kBoolean) {
    column.type = "boolean";
  } else {
    column.type = texts_ ? "text" : "empty";
    if (!cells_.mixture()) column.range = texts_;
  }
  for (const Note& note : notes.all()) column.notes.push_back(note.text);
  const bool has_codes = cells_.Has(CellClass::kCode);
  if (has_codes) {
    column.notes.push_back(
        absl::StrCat("Codes like ", Quote(cells_.first(CellClass::kCode)), " have leading zeros."));
  }
  const Family family = has_codes ? kWords : MainFamily();
  NoteStrays(family, column);
  if (tallies_[family].unread_count > 0) column.range.reset();
}

}  // namespace tablecheck::describe
