#include "core/values/column_spelling.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/values/cell_class.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

void KeepFirst(std::string& first, std::string_view text) {
  if (first.empty()) first = absl::StripAsciiWhitespace(text);
}

}  // namespace

Spelling Spelling::Common(const Spelling& one, const Spelling& other) {
  Spelling common = one.has_marks || !other.has_marks ? one : other;
  const Spelling& rest = one.has_marks || !other.has_marks ? other : one;
  NumberFormat& numbers = common.numbers;
  common.has_mixed_marks = one.has_mixed_marks || other.has_mixed_marks ||
                           (rest.has_marks && rest.numbers.decimal_comma != numbers.decimal_comma);
  numbers.thousands |= rest.numbers.thousands;
  numbers.is_open |= rest.numbers.is_open;
  numbers.has_signs |= rest.numbers.has_signs;
  if (numbers.unit != rest.numbers.unit) numbers.unit = "";
  common.has_dates |= rest.has_dates;
  common.has_open_dates |= rest.has_open_dates;
  const bool differ = one.dates != other.dates && (IsSettled(one.dates) || one.has_open_dates) &&
                      (IsSettled(other.dates) || other.has_open_dates);
  common.dates = differ ? DateOrder::kMixed : std::max(one.dates, other.dates);
  KeepFirst(common.unusual_number, rest.unusual_number);
  KeepFirst(common.doubtful_number, rest.doubtful_number);
  KeepFirst(common.unusual_date, rest.unusual_date);
  return common;
}

void Spelling::NoteNumbers(std::string_view column, Notes& notes) const {
  if (!doubtful_number.empty()) {
    notes.Raise(
        {Doubt::kThousandsPoints, absl::StrCat("in column ", Quote(column), ", the point of ",
                                               Quote(doubtful_number), " may separate thousands")});
  }
  if (unusual_number.empty()) return;
  NumberFormat format = numbers;
  format.thousands |= format.decimal_comma;
  if (const auto number = ReadNumber(Cell::Text(unusual_number), format); number.ok()) {
    notes.Add(absl::StrCat("Column ", Quote(column), " has numbers like ", Quote(unusual_number),
                           ", which was read as ", Shorten(number->value.ToString(), 40), "."));
  }
}

void Spelling::NoteDates(std::string_view column, Notes& notes) const {
  if (const std::optional<Moment> moment = ScanMoment(unusual_date, dates)) {
    notes.Add(absl::StrCat("Column ", Quote(column), " has dates like ", Quote(unusual_date),
                           ", which was read as ", PrintMoment(*moment), "."));
  }
}

absl::StatusOr<DateOrder> SharedOrder(const Spelling& one, const Spelling& other) {
  if (IsSettled(one.dates) && IsSettled(other.dates) && one.dates != other.dates) {
    return Refusal(kAmbiguousInput, "",
                   "one side writes the day first and the other the month; CAST them to date");
  }
  const DateOrder order = std::max(one.dates, other.dates);
  if (order != DateOrder::kEvident || !(one.has_open_dates || other.has_open_dates)) return order;
  const Spelling& open = one.has_open_dates ? one : other;
  const Spelling& rest = one.has_open_dates ? other : one;
  if (rest.has_open_dates || !rest.has_dates) return DateOrder::kAsSpelt;
  return NotAMoment(open.unusual_date, order);
}

void SpellingSample::AddNumber(std::string_view text) {
  const SignedText parts = SignedText::Split(text);
  const bool is_plain = ScanShortDecimal(text) || Numeral::Scan(absl::StripAsciiWhitespace(text));
  const bool with_point = is_plain || Respell(parts.digits, {false, true});
  const bool with_comma = Respell(parts.digits, {true, true}).has_value();

  if (parts.HasTwoReadings()) {
    KeepFirst(absl::StrContains(parts.digits, '.') ? either_with_point_ : either_with_comma_, text);
  } else if (with_point != with_comma) {
    KeepFirst(with_point ? only_with_point_ : only_with_comma_, text);
  }
  if (!is_plain) KeepFirst(not_plain_, text);
  const bool is_zero = parts.digits.find_first_not_of("0.,") == std::string_view::npos;
  if (parts.unit.empty() ? !is_zero : !unit_) unit_ = parts.unit;
}

void SpellingSample::AddDate(std::string_view text) {
  const std::optional<SpeltDate> date = ScanMoment(text) ? std::nullopt : SpeltDate::Scan(text);
  if (!date) return;
  if (!date->has_short_year && !date->day_first) KeepFirst(only_month_first_, text);
  if (!date->has_short_year && !date->month_first) KeepFirst(only_day_first_, text);
  if (!has_either_order_ && (date->has_two_readings() || date->has_short_year)) {
    has_either_order_ = true;
    not_iso_.clear();
  }
  KeepFirst(not_iso_, text);
}

void SpellingSample::Add(const Cell& cell) {
  if (cell.is_null() || cell.kind() == Cell::Kind::kBoolean) return;
  if (cell.kind() != Cell::Kind::kText) {
    has_typed_fractions_ = has_typed_fractions_ || absl::StrContains(PrintCell(cell), '.');
    unit_ = "";
    ++number_count_;
    return;
  }
  const std::string_view text = cell.text();
  const CellClass found = Classify(text);
  if (IsMoment(found)) {
    AddDate(text);
    ++date_count_;
  } else if (found == CellClass::kNumber || found == CellClass::kCode) {
    const std::string_view digits = SignedText::Split(text).digits;
    if (LeadingDigits(digits) == digits.size()) {
      (digits.size() <= 3 ? has_short_wholes_ : has_long_wholes_) = true;
    }
    const bool tells_nothing_new = unit_ == "" && ScanShortDecimal(text) &&
                                   (!only_with_point_.empty() || !absl::StrContains(text, '.'));
    if (!tells_nothing_new && text.size() <= kMaxNumberChars) AddNumber(text);
    ++number_count_;
  } else if (found != CellClass::kMark) {
    ++other_count_;
  }
}

void SpellingSample::SettleNumbers(Circumstances circumstances, Spelling& spelling) const {
  const NumberFormat given = spelling.numbers;
  NumberFormat& numbers = spelling.numbers;
  const bool is_given = given.decimal_comma || given.thousands;
  const bool has_point = !only_with_point_.empty();
  const bool has_comma = !only_with_comma_.empty();
  const bool has_either = !either_with_point_.empty() || !either_with_comma_.empty();
  spelling.has_marks = has_point || has_comma || has_either;
  // A few cells of a column of text settle nothing.
  if (number_count_ < date_count_ + other_count_) return;
  numbers.has_signs = true;
  numbers.unit = unit_.value_or("");
  if (!is_given) numbers.decimal_comma = has_comma && !has_point && !has_typed_fractions_;
  if (circumstances.is_claim && has_point && !has_comma) numbers.decimal_comma = false;
  const bool is_told = numbers.decimal_comma ? has_comma : has_point;
  const bool is_contested = numbers.decimal_comma ? has_point : has_comma;
  const bool trusts_given = is_given && (!circumstances.is_claim || circumstances.hints_at_commas ||
                                         either_with_point_.empty());
  if (!is_contested && (is_told || trusts_given || !has_either)) {
    numbers.thousands |= !not_plain_.empty() || numbers.decimal_comma;
  } else if (!is_given && !is_contested) {
    numbers.thousands = true;
    numbers.is_open = true;
    spelling.has_open_commas = !either_with_comma_.empty();
    if (!has_long_wholes_ && !has_typed_fractions_ &&
        (has_short_wholes_ || circumstances.has_other_commas)) {
      spelling.doubtful_number = either_with_point_;
    }
    if (!either_with_point_.empty() && circumstances.readings.Takes(Doubt::kThousandsPoints) &&
        (!spelling.doubtful_number.empty() || circumstances.is_claim)) {
      numbers.decimal_comma = true;
      numbers.is_open = false;
    }
  } else if (!is_given) {
    numbers.is_open = true;
  } else if (!is_contested && numbers.decimal_comma) {
    spelling.unusual_number = either_with_point_;
  }
  // Nothing but whole numbers leaves open what a later comma would be.
  if (!is_given && !spelling.has_marks) numbers.is_open = true;
  for (const std::string* cell : {&either_with_comma_, &either_with_point_, &not_plain_}) {
    if (Respell(*cell, numbers) != Respell(*cell, given)) KeepFirst(spelling.unusual_number, *cell);
  }
}

void SpellingSample::SettleDates(Spelling& spelling) const {
  spelling.has_dates = date_count_ > 0 && date_count_ >= number_count_ + other_count_;
  if (!spelling.has_dates || not_iso_.empty() || spelling.dates != DateOrder::kIso) return;
  spelling.unusual_date = not_iso_;
  if (only_month_first_.empty() && only_day_first_.empty()) {
    spelling.dates = DateOrder::kEvident;
    spelling.has_open_dates = has_either_order_;
  } else if (only_day_first_.empty()) {
    spelling.dates = DateOrder::kMonthFirst;
  } else {
    spelling.dates = only_month_first_.empty() ? DateOrder::kDayFirst : DateOrder::kMixed;
  }
}

Spelling SpellingSample::Settle(const Spelling& given, Circumstances circumstances) const {
  Spelling spelling = given;
  // Else a later $9 or 1/2/2025 would pass for text, and be put in the order of text.
  const bool is_blank = number_count_ + date_count_ + other_count_ == 0;
  if (is_blank) spelling.dates = std::max(spelling.dates, DateOrder::kEvident);
  if (number_count_ > 0 || is_blank) SettleNumbers(circumstances, spelling);
  SettleDates(spelling);
  return spelling;
}

}  // namespace tablecheck
