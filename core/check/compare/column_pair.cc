#include "core/check/compare/column_pair.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>

#include "core/check/compare/matching.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/key_index.h"
#include "core/engine/numbers.h"
#include "core/values/bounds.h"
#include "core/values/intervals.h"
#include "core/values/totals.h"

namespace tablecheck::query {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::string_view TextAt(const Vector& texts, uint32_t row) { return texts.Get<Cell>()[row].text(); }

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
             : std::clamp(LowOf(number).ToRational().get_d(), -1e305, 1e305);
}

// At least how far apart its bounds are.
double WidthOf(const Fraction& number) {
  if (number.is_exact()) return 0;
  Decimal width = -number.dividend;
  width += number.bounds->high;
  return 2 * ToDouble({width});
}

}  // namespace

Value ColumnPair::NumberAt(uint32_t row) const {
  if (!has_numbers() || equated_.computed.is_null(row)) return std::nullopt;
  return MiddleOf(tablecheck::NumberAt(equated_.computed, row));
}

std::optional<ClaimedNumber> ColumnPair::ClaimedNumberAt(uint32_t claimed_row) const {
  if (!has_numbers() || equated_.claimed.oddity(claimed_row) != kNoOddity) return std::nullopt;
  if (equated_.claimed.values.is_null(claimed_row)) return ClaimedNumber();
  ClaimedNumber number = WrittenNumberAt(*claimed_, claimed_row).value_or(ClaimedNumber());
  number.value = tablecheck::NumberAt(equated_.claimed.values, claimed_row);
  return number;
}

bool ColumnPair::IsTotal(uint32_t claimed_row) const {
  const Vector& values = equated_.claimed.values;
  if (!HasCells(values.type)) return equated_.claimed.oddity(claimed_row) == kTotalLabel;
  return !values.is_null(claimed_row) && MeansTotal(TextAt(values, claimed_row));
}

bool ColumnPair::Holds(uint32_t claimed_row, uint32_t row) const {
  const Flags& is_total = computed_->is_total;
  if (!is_total.empty() && is_total[row] != 0 && IsTotal(claimed_row)) return true;
  if (equated_.claimed.oddity(claimed_row) != kNoOddity) return false;
  const Vector& claims = equated_.claimed.values;
  const Vector& values = equated_.computed;
  if (claims.is_null(claimed_row) || values.is_null(row)) {
    return claims.is_null(claimed_row) && values.is_null(row);
  }
  if (HasCells(values.type)) return TextAt(claims, claimed_row) == TextAt(values, row);
  if (values.type == Type::kBoolean) {
    return claims.Get<uint8_t>()[claimed_row] == values.Get<uint8_t>()[row];
  }
  const Fraction number = MeasureAt(values, row);
  const Fraction claimed = MeasureAt(claims, claimed_row);
  if (claims_side()) return ClaimedNumber{claimed}.Holds(number, closeness_);
  if (AreSurelyEqual(claimed, number)) return true;
  if (!claimed.is_exact()) return claimed == number;
  if (!is_close() && number.is_exact()) return false;
  const ClaimedNumber written =
      closeness_.rounding ? ClaimedNumberAt(claimed_row).value() : ClaimedNumber{claimed};
  const Likeness::Reach reach = ReachOf(written);
  return std::abs(reach.value - ToDouble(number)) + WidthOf(number) <= reach.inner ||
         written.Holds(number, closeness_);
}

absl::StatusOr<Flags> ColumnPair::AreSame(Selection claimed_rows, Selection rows) const {
  Flags flags(rows.size());
  if (has_bounds_) {
    for (size_t i = 0; i < rows.size(); ++i) flags[i] = Holds(claimed_rows[i], rows[i]) ? 1 : 0;
    return flags;
  }
  TC_ASSIGN_OR_RETURN(const Vector same,
                      tablecheck::AreSame(equated_.claimed.values.Gather(claimed_rows),
                                          equated_.computed.Gather(rows)));
  const Flags& are_equal = same.Get<uint8_t>();
  for (size_t i = 0; i < rows.size(); ++i) {
    flags[i] = equated_.claimed.oddity(claimed_rows[i]) == kNoOddity ? are_equal[i] : 0;
  }
  return flags;
}

absl::StatusOr<std::vector<uint32_t>> ColumnPair::Failures(Selection claimed_rows,
                                                           Selection rows) const {
  TC_ASSIGN_OR_RETURN(const Flags same, AreSame(claimed_rows, rows));
  const bool is_exact = IsExact();
  std::vector<uint32_t> places;
  for (uint32_t i = 0; i < rows.size(); ++i) {
    if (same[i] != 0 && !claims_side()) continue;
    if (is_exact || !Holds(claimed_rows[i], rows[i])) places.push_back(i);
  }
  return places;
}

Likeness::Reach ColumnPair::ReachOf(const ClaimedNumber& number) const {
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
  if (is_rounded && number.places > places) return reach;
  const double by_rounding = closeness_.rounding != Rounding::kDown ? unit * 0.499 : 0;
  reach.inner = std::max(size * tolerance / (1 + tolerance) * 0.9999, by_rounding) - noise;
  return reach;
}

// It has no classes if all are whole numbers, such as ids, which are only ever close to themselves.
absl::StatusOr<Likeness> ColumnPair::LikenessOfNumbers(Selection claimed_rows, Selection rows,
                                                       Job& job) const {
  Likeness likeness(job.budget());
  TC_RETURN_IF_ERROR(likeness.classes.GrowTo(claimed_rows.size() + rows.size()));
  TC_RETURN_IF_ERROR(likeness.reaches.GrowTo(claimed_rows.size()));
  TC_RETURN_IF_ERROR(likeness.values.GrowTo(rows.size()));
  const double tolerance = closeness_.tolerance ? closeness_.tolerance->ToDouble() : 0;
  std::atomic<bool> are_whole = !(closeness_.rounding == Rounding::kDown && closeness_.tolerance) &&
                                closeness_.places.value_or(0) >= 0;
  const auto number_at = [&](size_t i) {
    const size_t count = claimed_rows.size();
    if (i >= count) return ClaimedNumber{ValueAt(equated_.computed, rows[i - count])};
    // Only rounding asks how it was written.
    return closeness_.rounding || equated_.claimed.oddity(claimed_rows[i]) != kNoOddity
               ? ClaimedNumberAt(claimed_rows[i]).value_or(ClaimedNumber())
               : ClaimedNumber{ValueAt(equated_.claimed.values, claimed_rows[i])};
  };
  std::mutex mutex;
  double width = 0;
  TC_RETURN_IF_ERROR(InParallel(likeness.classes.size(), job, [&](size_t start, size_t size) {
    double own_width = 0;
    for (size_t i = start; i < start + size; ++i) {
      const ClaimedNumber number = number_at(i);
      if (!number.value) continue;
      likeness.classes[i] = 1;
      own_width = std::max(own_width, WidthOf(*number.value));
      const double rough = ToDouble(*number.value);
      if (are_whole &&
          !(number.value->is_decimal() && number.value->dividend.Trimmed().scale() == 0 &&
            number.places.value_or(0) >= 0 && (std::abs(rough) + 1) * tolerance < 0.2)) {
        are_whole = false;
      }
      if (i < claimed_rows.size()) {
        likeness.reaches[i] = ReachOf(number);
      } else {
        likeness.values[i - claimed_rows.size()] = rough;
      }
    }
    const std::scoped_lock lock(mutex);
    width = std::max(width, own_width);
    return absl::OkStatus();
  }));
  for (Likeness::Reach& reach : likeness.reaches.all()) {
    reach = {reach.value, reach.outer + width, reach.inner - width};
  }
  return are_whole ? Likeness(job.budget()) : std::move(likeness);
}

absl::StatusOr<Likeness> ColumnPair::LikenessOf(Selection claimed_rows, Selection rows,
                                                Job& job) const {
  if (is_close() || has_bounds_) {
    TC_ASSIGN_OR_RETURN(Likeness near, LikenessOfNumbers(claimed_rows, rows, job));
    if (near.classes.size() > 0) return near;
  }
  Likeness likeness(job.budget());
  TC_RETURN_IF_ERROR(likeness.classes.GrowTo(claimed_rows.size() + rows.size()));
  KeyIndex index(job.budget());
  uint32_t* next = likeness.classes.data();
  for (const auto& [values, some] :
       {std::pair(&equated_.claimed.values, claimed_rows), std::pair(&equated_.computed, rows)}) {
    for (size_t start = 0; start < some.size(); start += kBatchRows) {
      TC_RETURN_IF_ERROR(Work::Check());
      const Vector part =
          values->Gather(some.subspan(start, std::min(kBatchRows, some.size() - start)));
      TextStore store;
      TC_ASSIGN_OR_RETURN(Buffer<Key> keys, KeysOf(part, store));
      for (uint32_t i = 0;
           i < keys.size() && (part.type == Type::kInterval || !computed_->is_total.empty()); ++i) {
        if (part.is_null(i)) continue;
        if (part.type == Type::kInterval) keys[i] = Key::Number(MeasureAt(part, i), store);
        if (HasCells(part.type) && MeansTotal(TextAt(part, i))) keys[i] = Key();
      }
      TC_RETURN_IF_ERROR(index.Intern(keys, next));
      next += keys.size();
    }
  }
  return likeness;
}

}  // namespace tablecheck::query
