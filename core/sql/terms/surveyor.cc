#include "core/sql/terms/surveyor.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/key_index.h"
#include "core/engine/readings.h"
#include "core/sql/terms/source.h"

namespace tablecheck {
namespace {

using CellSink = absl::FunctionRef<absl::Status(int thread, uint32_t piece, std::string_view text)>;

// For each cell that is not null.
absl::Status ScanCells(Origin origin, CellSink sink) {
  uint32_t piece_count = 0;
  const auto add = [&](int thread, uint32_t piece, const Batch& batch) {
    const Vector cells = batch.columns[0].Flat();
    for (const Cell& cell : cells.Get<Cell>()) {
      if (cell.is_null()) continue;
      TC_RETURN_IF_ERROR(cell.has_text() ? sink(thread, piece, cell.text())
                                         : sink(thread, piece, PrintCell(cell)));
    }
    return absl::OkStatus();
  };
  return origin.table->Scan({&origin.column, 1}, add, piece_count);
}

std::optional<Key> AsNumber(std::string_view text, NumberFormat format, TextStore& store) {
  return ReadKey(Key::Kind::kNumber, text, format, {}, store);
}

// Also one that cannot be read until the caller has said more.
std::optional<Moment> AnyMoment(std::string_view text, DateOrder order) {
  const std::optional<Moment> moment = ScanMoment(text);
  const std::optional<SpeltDate> date =
      moment || order == DateOrder::kIso ? std::nullopt : SpeltDate::Scan(text);
  if (!date) return moment;
  return date->month_first ? date->month_first : date->day_first;
}

std::optional<Key> AsValue(std::string_view text, NumberFormat format, DateOrder order,
                           TextStore& store) {
  const std::optional<Moment> moment = ScanMoment(text, order);
  if (!moment) return AsNumber(text, format, store);
  return Key::Temporal(Key::Kind::kInstant, Zone().ToInstant(*moment), moment->nanoseconds);
}

std::string CastOf(const Traits& cells, std::string_view type) {
  return absl::StrCat("CAST(", Shorten(SpellName(cells.name), 60), " AS ", type, ")");
}

}  // namespace

void Surveyor::Survey::Add(std::string_view text, uint32_t piece, const Spelling& spelling) {
  const NumberFormat& format = spelling.numbers;
  Class found = kOthers;
  if (const auto usual = format.takes_plain() ? ScanShortDecimal(text) : std::nullopt) {
    found = kNumbers;
    has_odd_spellings |= usual->scale > 0 ? text.ends_with('0') : text == "-0";
  } else if (const std::optional<Moment> moment = AnyMoment(text, spelling.dates)) {
    found = kMoments;
    has_odd_spellings |= spelling.dates != DateOrder::kIso;
    if (!moment->is_bare_date) {
      moment_type =
          std::max(moment_type, moment->offset_seconds ? Type::kInstant : Type::kTimestamp);
    }
  } else if (TextStore store; const std::optional<Key> number = AsNumber(text, format, store)) {
    found = kNumbers;
    has_odd_spellings |= number->Print() != text;
  } else if (format.has_signs && CouldBeNumber(text)) {
    // Whoever reads it as one will say why that cannot be done.
    found = kNumbers;
  } else if (ScanTimeOfDay(text)) {
    found = kTimes;
  }
  if (!firsts[found]) firsts[found] = {piece, std::string(text)};
}

void Surveyor::Survey::Merge(const Survey& other) {
  for (size_t i = 0; i < kClassCount; ++i) {
    if (!firsts[i] || (other.firsts[i] && other.firsts[i] < firsts[i])) firsts[i] = other.firsts[i];
  }
  moment_type = std::max(moment_type, other.moment_type);
  has_odd_spellings |= other.has_odd_spellings;
}

absl::StatusOr<Surveyor::Survey> Surveyor::SurveyOf(std::span<const Origin> origins) {
  Survey all;
  for (const Origin& origin : origins) {
    const std::pair key(origin.table, origin.column);
    if (!surveys_.contains(key)) {
      struct alignas(64) Share : Survey {};
      std::vector<Share> shares(job_.threads());
      TC_RETURN_IF_ERROR(ScanCells(origin, [&](int thread, uint32_t piece, std::string_view text) {
        shares[thread].Add(text, piece, *origin.spelling);
        return absl::OkStatus();
      }));
      for (const Survey& share : shares) surveys_[key].Merge(share);
    }
    all.Merge(surveys_[key]);
  }
  return all;
}

absl::StatusOr<Type> Surveyor::TypeOf(const Traits& cells) {
  TC_ASSIGN_OR_RETURN(const Survey survey, SurveyOf(cells.origins));
  const auto& [number, moment, time, other] = survey.firsts;
  if (!number && !moment) {
    if (other) return Type::kText;
    return time ? Type::kTime : Type::kUntyped;
  }
  const auto& value = number ? number : moment;
  const auto& stray = other ? other : (time || !number ? time : moment);
  if (!stray) return number ? Type::kNumber : survey.moment_type;
  const std::string fault =
      absl::StrCat("column ", Quote(cells.name), " has ", number ? "numbers" : "dates", " like ",
                   Quote(value->second), " and also ", Quote(stray->second),
                   ", so it has no one order; write ", CastOf(cells, "text"));
  if (!LooksLikeNull(stray->second)) {
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat(fault, " or ", CastOf(cells, number ? "numeric" : "timestamp")));
  }
  return Refusal(kAmbiguousInput, "", fault + ", or if it stands for a missing value, use",
                 {{"null_tokens", Quote(stray->second)}});
}

absl::StatusOr<Type> Surveyor::TypeForArithmetic(const Traits& cells) {
  if (cells.origins.empty()) return Type::kUntyped;
  const Origin& origin = cells.origins[0];
  const auto [known, is_new] = starts_with_number_.try_emplace({origin.table, origin.column});
  if (is_new) {
    // A scan gives the fault that comes first in the table, so this finds the first cell.
    const absl::Status first =
        ScanCells(origin, [&](int /*thread*/, uint32_t /*piece*/, std::string_view text) {
          return AnyMoment(text, origin.spelling->dates) || ScanTimeOfDay(text)
                     ? absl::AbortedError("")
                     : absl::OutOfRangeError("");
        });
    if (!absl::IsAborted(first) && !absl::IsOutOfRange(first)) TC_RETURN_IF_ERROR(first);
    known->second = absl::IsOutOfRange(first);
  }
  return known->second ? Type::kNumber : TypeOf(cells);
}

absl::Status Surveyor::CheckSpellingsAgree(const Traits& one, const Traits& other) {
  TC_ASSIGN_OR_RETURN(const Survey left, SurveyOf(one.origins));
  if (!left.firsts[kNumbers] && !left.firsts[kMoments]) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(const Survey right, SurveyOf(other.origins));
  const bool numbers_may_differ = left.firsts[kNumbers] && right.firsts[kNumbers] &&
                                  (left.has_odd_spellings || right.has_odd_spellings);
  const bool moments_may_differ = left.firsts[kMoments] && right.firsts[kMoments] &&
                                  (std::max(left.moment_type, right.moment_type) > Type::kDate ||
                                   left.has_odd_spellings || right.has_odd_spellings);
  if (!numbers_may_differ && !moments_may_differ) {
    return absl::OkStatus();
  }
  if (&one == &other) return CheckSpellingsAgree(one, Traits(other));
  const absl::StatusOr<DateOrder> order = SharedOrder(one.SpellingOr(), other.SpellingOr());
  TC_RETURN_IF_ERROR(Within(absl::StrCat("columns ", Quote(one.name), " and ", Quote(other.name)),
                            order.status()));
  KeyIndex values(job_.budget());
  KeyIndex spellings(job_.budget());
  // For each value of `one`: the id of a spelling, and of another if there is one.
  Array<std::array<uint32_t, 2>> spellings_of(job_.budget());

  std::mutex mutex;
  NumberFormat format;
  const auto learn = [&](int /*thread*/, uint32_t /*piece*/,
                         std::string_view text) -> absl::Status {
    TextStore store;
    const std::optional<Key> value = AsValue(text, format, *order, store);
    if (!value) return absl::OkStatus();
    const std::scoped_lock lock(mutex);
    TC_ASSIGN_OR_RETURN(const uint32_t id, values.Intern(*value));
    TC_ASSIGN_OR_RETURN(const uint32_t spelling, spellings.Intern(Key::Text(text)));
    TC_RETURN_IF_ERROR(spellings_of.GrowTo(values.size(), {spelling, spelling}));
    // The least and the greatest, which no timing can change.
    auto& [least, greatest] = spellings_of[id];
    if (text < spellings.key(least).text()) least = spelling;
    if (text > spellings.key(greatest).text()) greatest = spelling;
    return absl::OkStatus();
  };
  const auto check = [&](int /*thread*/, uint32_t /*piece*/, std::string_view text) {
    TextStore store;
    const std::optional<Key> value = AsValue(text, format, *order, store);
    const uint32_t id = value ? values.Find(*value) : KeyIndex::kAbsent;
    if (id == KeyIndex::kAbsent) return absl::OkStatus();
    for (const uint32_t spelling : spellings_of[id]) {
      if (spellings.key(spelling).text() == text) continue;
      const bool is_moment = ScanMoment(text, *order).has_value();
      return Refusal(kAmbiguousInput, "",
                     absl::StrCat("column ", Quote(other.name), " has ", Quote(text),
                                  " where column ", Quote(one.name), " has ",
                                  Quote(spellings.key(spelling).text()), ", which match as ",
                                  is_moment ? "times" : "numbers", " but not as text; write ",
                                  CastOf(one, is_moment ? "timestamptz" : "numeric"), " or ",
                                  CastOf(one, "text")));
    }
    return absl::OkStatus();
  };
  for (const Traits* side : {&one, &other}) {
    for (const Origin& origin : side->origins) {
      format = origin.spelling->numbers;
      TC_RETURN_IF_ERROR(side == &one ? ScanCells(origin, learn) : ScanCells(origin, check));
    }
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
