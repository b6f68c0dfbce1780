#include "core/check/compare/column_pair.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/check/claim/claimed_values.h"
#include "core/engine/key_index.h"
#include "core/engine/numbers.h"
#include "core/engine/readings.h"
#include "core/values/intervals.h"

namespace tablecheck::query {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string_view TextAt(const Vector& texts, uint32_t row) { return texts.Get<Cell>()[row].text(); }

Value NumberIn(std::string_view text, NumberFormat format) {
  if (HasLeadingZero(text) || !IsMeantAsNumber(text)) return std::nullopt;
  if (const auto usual = format.takes_plain() ? ScanShortDecimal(text) : std::nullopt) {
    return Fraction{Decimal(usual->units, usual->scale)};
  }
  if (!Respell(text, format)) return std::nullopt;
  absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(text), format);
  return number.ok() ? Value(Fraction{std::move(number->value)}) : std::nullopt;
}

// Intervals are equal if their spans are.
Fraction MeasureAt(const Vector& values, uint32_t row) {
  Fraction number = NumberAt(values, row);
  if (values.type != Type::kInterval) return number;
  return {Decimal::OfUnits(Interval::Unpack(number.dividend.WideUnitsAt(0).value()).span(), 0)};
}

double ToDouble(const Fraction& number) {
  const double quick = number.dividend.ToDouble() / number.divisor.ToDouble();
  return std::isnormal(quick) || number.dividend == Decimal()
             ? quick
             : std::clamp(number.ToRational().get_d(), -1e305, 1e305);
}

bool HasTwoReadings(std::string_view text) {
  const std::optional<SpeltDate> date = SpeltDate::Scan(text);
  return date ? date->has_two_readings() : SignedText::Split(text).HasTwoReadings();
}

bool IsWhole(const Fraction& number) {
  return number.is_decimal() && number.dividend.Trimmed().scale() == 0;
}

}  // namespace

struct ColumnPair::Meaning {
  Key key;
  std::optional<Claimed> number;  // In place of the key.
};

ColumnPair::ColumnPair(const ClaimedColumn& claimed, const Answer::Column& computed,
                       Closeness closeness, bool is_key)
    : claimed_(claimed),
      column_(computed),
      closeness_(std::move(closeness)),
      is_key_(is_key),
      computed_(HasCells(computed.values.type) && claimed.is_empty_null
                    ? WithoutEmptyText(computed.values)
                    : computed.values) {}

Value ColumnPair::NumberAt(uint32_t row) const {
  if (computed_.is_null(row)) return std::nullopt;
  if (is_untyped()) return NumberIn(TextAt(computed_, row), column_.spelling.numbers);
  return computed_.type == Type::kNumber ? ValueAt(computed_, row) : std::nullopt;
}

// The year 2024 is within 0.1% of 2025, but it names another group.
bool ColumnPair::IsClose(const std::optional<Claimed>& claimed, const Fraction& number) const {
  if (!claimed) return false;
  if (is_key_ && claimed->value && IsWhole(*claimed->value) && IsWhole(number)) {
    return claimed->Holds(number, {closeness_.rounding, closeness_.places});
  }
  return claimed->Holds(number, closeness_);
}

bool ColumnPair::IsTotal(uint32_t claimed_row) const {
  if (!HasCells(computed_.type)) return claimed_.oddity(claimed_row) == ClaimedColumn::kTotal;
  return !column_.is_total.empty() && !claimed_.values.is_null(claimed_row) &&
         MeansTotal(TextAt(claimed_.values, claimed_row));
}

DateOrder ColumnPair::OrderOf(bool is_claimed) const {
  return is_claimed || !IsSettled(column_.spelling.dates) ? claimed_.spelling.dates
                                                          : column_.spelling.dates;
}

bool ColumnPair::ReadsApart() const {
  const auto is_told = [](const Spelling& each) {
    return each.has_marks && each.numbers.has_signs && !each.numbers.is_open;
  };
  const Spelling& one = claimed_.spelling;
  const Spelling& other = column_.spelling;
  return is_untyped() && (OrderOf(true) != OrderOf(false) ||
                          (is_told(one) && is_told(other) &&
                           one.numbers.decimal_comma != other.numbers.decimal_comma));
}

bool ColumnPair::TextsAreAlike(uint32_t claimed_row, uint32_t row) const {
  const std::string_view claim = TextAt(claimed_.values, claimed_row);
  const std::string_view text = TextAt(computed_, row);
  if (!is_untyped() || (claim == text && !(ReadsApart() && HasTwoReadings(text)))) {
    return claim == text;
  }
  if (const Value number = NumberAt(row)) {
    return !HasLeadingZero(claim) &&
           !AreOtherCurrencies(SignedText::Split(claim).unit, SignedText::Split(text).unit) &&
           IsClose(claimed_.number(claimed_row), *number);
  }
  if (TextStore store; claimed_.written.type == Type::kBoolean ||
                       claimed_.cell(claimed_row, store).kind() == Cell::Kind::kBoolean) {
    return ScanBoolean(text) == ScanBoolean(claim);
  }
  const auto scan = [&, is_time = ScanTimeOfDay(text).has_value()](std::string_view each,
                                                                   bool is_claimed) {
    return is_time ? ScanTimeOfDay(each) : ScanMoment(each, OrderOf(is_claimed));
  };
  const std::optional<Moment> one = scan(claim, true);
  const std::optional<Moment> other = scan(text, false);
  if (!one || !other || one->nanoseconds != other->nanoseconds) return false;
  const Zone& zone = *claimed_.zone;
  const int offset_count = (one->offset_seconds ? 1 : 0) + (other->offset_seconds ? 1 : 0);
  return offset_count > (zone.is_named() ? 0 : 1) ? zone.ToInstant(*one) == zone.ToInstant(*other)
                                                  : one->seconds == other->seconds;
}

bool ColumnPair::Holds(uint32_t claimed_row, uint32_t row) const {
  if (!column_.is_total.empty() && column_.is_total[row] != 0 && IsTotal(claimed_row)) return true;
  if (claimed_.oddity(claimed_row) != ClaimedColumn::kNone) return false;
  const Vector& values = claimed_.values;
  if (values.is_null(claimed_row) || computed_.is_null(row)) {
    return values.is_null(claimed_row) && computed_.is_null(row);
  }
  if (HasCells(computed_.type)) return TextsAreAlike(claimed_row, row);
  if (computed_.type == Type::kBoolean) {
    return values.Get<uint8_t>()[claimed_row] == computed_.Get<uint8_t>()[row];
  }
  const Fraction number = MeasureAt(computed_, row);
  return MeasureAt(values, claimed_row) == number ||
         (is_close() && IsClose(claimed_.number(claimed_row), number));
}

// Without a named zone an offset counts only against another, and then equality is not transitive.
ColumnPair::Clocks ColumnPair::ClocksOf(Selection claimed_rows, Selection rows) const {
  if (!is_untyped() || claimed_.zone->is_named()) return Clocks::kInstants;
  bool has_plain = false;
  const auto has_offsets = [&](const Vector& texts, Selection some) {
    bool found = false;
    for (const uint32_t row : some) {
      const std::optional<Moment> moment =
          texts.is_null(row) ? std::nullopt
                             : ScanMoment(TextAt(texts, row), OrderOf(&texts != &computed_));
      if (moment) (moment->offset_seconds ? found : has_plain) = true;
    }
    return found;
  };
  if (!has_offsets(claimed_.values, claimed_rows) || !has_offsets(computed_, rows)) {
    return Clocks::kOwn;
  }
  return has_plain ? Clocks::kMixed : Clocks::kInstants;
}

bool ColumnPair::IsLoose() const {
  if (is_close() || !column_.is_total.empty()) return true;
  return is_untyped() && ClocksOf(RowRange(0, claimed_.values.size()),
                                  RowRange(0, computed_.size())) == Clocks::kMixed;
}

Key ColumnPair::KeyOfText(std::string_view text, bool is_claimed, Clocks clocks) const {
  if (!is_untyped()) return Key::Text(text);
  if (const std::optional<bool> truth = ScanBoolean(text)) return Key::Boolean(*truth);
  if (const std::optional<Moment> time = ScanTimeOfDay(text)) {
    return Key::Temporal(Key::Kind::kTime, time->seconds, time->nanoseconds);
  }
  const std::optional<Moment> moment = ScanMoment(text, OrderOf(is_claimed));
  if (!moment) return Key::Text(text);
  const int64_t seconds =
      clocks == Clocks::kInstants ? claimed_.zone->ToInstant(*moment) : moment->seconds;
  return Key::Temporal(Key::Kind::kInstant, clocks == Clocks::kMixed ? 0 : seconds,
                       moment->nanoseconds);
}

ColumnPair::Meaning ColumnPair::MeaningOf(bool is_claimed, uint32_t row, Clocks clocks) const {
  const Vector& values = is_claimed ? claimed_.values : computed_;
  if (values.is_null(row)) return {};
  if (values.type == Type::kBoolean) return {Key::Boolean(values.Get<uint8_t>()[row] != 0)};
  if (!HasCells(values.type)) {
    return {{}, is_claimed && is_close() ? claimed_.number(row) : Claimed{MeasureAt(values, row)}};
  }
  const std::string_view text = TextAt(values, row);
  if (!column_.is_total.empty() && MeansTotal(text)) return {};
  const Key key = KeyOfText(text, is_claimed, clocks);
  if (!is_untyped() || key.kind() != Key::Kind::kText || HasLeadingZero(text) ||
      !IsMeantAsNumber(text)) {
    return {key};
  }
  // Each side also tries the other's reading, so that the same text has the same meaning.
  std::optional<Claimed> number = is_claimed ? claimed_.number(row) : std::nullopt;
  if (Value plain = number ? Value() : NumberIn(text, column_.spelling.numbers)) {
    number = Claimed{std::move(plain)};
  }
  if (!number && !is_claimed) {
    if (auto prose = Claimed::ReadProse(Cell::Text(text), claimed_.spelling.numbers); prose.ok()) {
      number = *std::move(prose);
    }
  }
  return {key, std::move(number)};
}

Likeness::Reach ColumnPair::ReachOf(const Claimed& number) const {
  const double value = ToDouble(number.value.value());
  const double size = std::abs(value);
  const double tolerance = closeness_.tolerance ? closeness_.tolerance->ToDouble() : 0;
  const bool is_rounded = closeness_.rounding && number.places;
  const int places = closeness_.places.value_or(number.places.value_or(0));
  const double unit = is_rounded ? std::pow(10.0, -places) : 0;
  const double noise = size * 1e-13 + 1e-300;
  Likeness::Reach reach{value, unit + tolerance * (size + unit) / (1 - tolerance) * 1.001 + noise};
  if (size <= (tolerance + unit) * 1.001) reach.outer = std::max(reach.outer, size + noise);
  if (size > 1e300 || tolerance > 0.99 || !std::isfinite(reach.outer)) return {0, kInfinity};
  if (!is_rounded && !is_key_) reach.inner = size * tolerance / 2 - noise;
  if (is_rounded && closeness_.rounding != Rounding::kDown && number.places <= places) {
    reach.inner = unit * 0.499 - noise;
  }
  return reach;
}

absl::StatusOr<Likeness> ColumnPair::LikenessOf(Selection claimed_rows, Selection rows,
                                                Job& job) const {
  const Clocks clocks = ClocksOf(claimed_rows, rows);
  const size_t count = claimed_rows.size() + rows.size();
  Likeness likeness(job.budget());
  TC_RETURN_IF_ERROR(likeness.classes.GrowTo(count));
  TC_RETURN_IF_ERROR(likeness.reaches.GrowTo(is_close() ? claimed_rows.size() : 0));
  TC_RETURN_IF_ERROR(likeness.values.GrowTo(is_close() ? rows.size() : 0));
  KeyIndex keys(job.budget());
  // Whole numbers, such as ids, are only ever close to themselves.
  const bool is_tolerant = closeness_.tolerance && !is_key_;
  bool are_whole = !(closeness_.rounding == Rounding::kDown && is_tolerant) &&
                   closeness_.places.value_or(0) >= 0;
  const double tolerance = is_tolerant ? closeness_.tolerance->ToDouble() : 0;
  for (size_t i = 0; i < count; ++i) {
    if (i % kBatchRows == 0) TC_RETURN_IF_ERROR(Work::Check());
    const bool is_claimed = i < claimed_rows.size();
    const auto [key, number] =
        MeaningOf(is_claimed, is_claimed ? claimed_rows[i] : rows[i - claimed_rows.size()], clocks);
    const Fraction* const value = number && number->value ? &*number->value : nullptr;
    if (value != nullptr && is_close()) {
      const double rough = ToDouble(*value);
      are_whole = are_whole && IsWhole(*value) && number->places.value_or(0) >= 0 &&
                  (std::abs(rough) + 1) * tolerance < 0.2;
      if (is_claimed) likeness.reaches[i] = ReachOf(*number);
      // Text such as "$5" has a number's class, but matches only itself.
      if (is_claimed && is_untyped()) likeness.reaches[i].inner = -1;
      if (!is_claimed) likeness.values[i - claimed_rows.size()] = rough;
    }
    TextStore store;
    TC_ASSIGN_OR_RETURN(
        likeness.classes[i],
        keys.Intern(value == nullptr
                        ? key
                        : Key::Number(!is_close() || are_whole ? *value : Fraction(), store)));
  }
  if (!is_close()) return likeness;
  if (are_whole) {
    likeness.reaches = Array<Likeness::Reach>(job.budget());
    likeness.values = Array<double>(job.budget());
    return likeness;
  }
  for (uint32_t& id : likeness.classes.all()) {
    if (keys.key(id).kind() == Key::Kind::kNumber) id = KeyIndex::kAbsent;
  }
  return likeness;
}

}  // namespace tablecheck::query
