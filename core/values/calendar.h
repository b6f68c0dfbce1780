// The Gregorian calendar, on a clock in no particular zone.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/values/intervals.h"
#include "core/values/moments.h"

namespace tablecheck {

inline int64_t FloorDivide(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}
inline int64_t SecondsIntoDay(int64_t seconds) {
  return seconds - FloorDivide(seconds, kSecondsPerDay) * kSecondsPerDay;
}

// Whether a moment is within about 30,000 years of 1970. Everything else here needs that.
inline bool IsOnCalendar(Int128 seconds) {
  constexpr int64_t kLimit = kSecondsPerDay * 365 * 30'000;
  return seconds > -kLimit && seconds < kLimit;
}

struct Day {
  explicit Day(int64_t seconds) : number(FloorDivide(seconds, kSecondsPerDay)) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(number))};
    year = static_cast<int>(date.year());
    month = static_cast<int>(static_cast<unsigned>(date.month()));
    day = static_cast<int>(static_cast<unsigned>(date.day()));
  }

  // From 1 for Monday.
  int iso_weekday() const {
    return static_cast<int>(number + 3 - FloorDivide(number + 3, 7) * 7) + 1;
  }
  int day_of_year() const;
  // An ISO week belongs to the year of its Thursday.
  Day thursday() const { return Day((number + 4 - iso_weekday()) * kSecondsPerDay); }
  int iso_week() const { return (thursday().day_of_year() + 6) / 7; }

  int64_t number;  // Since 1970.
  int year;        // 0 is 1 BC.
  int month;
  int day;
};

// The same day and time of another month, or that month's last day. None if it is off the calendar.
std::optional<int64_t> AddMonths(int64_t seconds, int64_t months);

// `later` less `earlier`, field by field, as PostgreSQL's age gives it.
Interval Age(const Moment& later, const Moment& earlier);

// What extract and date_trunc take.
enum class Field : uint8_t {
  kCentury,
  kDecade,
  kYear,
  kQuarter,
  kMonth,
  kWeek,
  kDay,
  kHour,
  kMinute,
  kSecond,
  // The rest are not for date_trunc.
  kEpoch,
  kDayOfWeek,
  kIsoDayOfWeek,
  kDayOfYear,
  kIsoYear,
};

std::optional<Field> FieldNamed(std::string_view name);
inline bool IsOfTime(Field field) { return field >= Field::kHour && field <= Field::kEpoch; }

// Without any fraction of a second.
int64_t Extract(Field field, int64_t seconds);
int64_t Truncate(Field field, int64_t seconds);
// None for a field that intervals lack.
std::optional<Decimal> Extract(Field field, const Interval& interval);

}  // namespace tablecheck
