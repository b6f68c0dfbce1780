#include "core/values/calendar.h"

#include <algorithm>
#include <array>
#include <string>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace tablecheck {
namespace {

int64_t FirstOf(int year, int month) { return Midnight(year, month, 1).value_or(0); }

int DaysIn(int year, int month) {
  const std::chrono::year_month_day_last last =
      std::chrono::year(year) / std::chrono::month(month) / std::chrono::last;
  return static_cast<int>(static_cast<unsigned>(last.day()));
}

// SQL has no year 0.
int64_t Era(int64_t count) { return count > 0 ? count : count - 1; }

}  // namespace

int Day::day_of_year() const {
  return static_cast<int>(number - FirstOf(year, 1) / kSecondsPerDay) + 1;
}

std::optional<int64_t> AddMonths(int64_t seconds, int64_t months) {
  if (!IsOnCalendar(seconds) || !IsOnCalendar(seconds + months * 31 * kSecondsPerDay)) {
    return std::nullopt;
  }
  const Day start(seconds);
  const int64_t total = int64_t{start.year} * 12 + start.month - 1 + months;
  const auto year = static_cast<int>(FloorDivide(total, 12));
  const auto month = static_cast<int>(total - int64_t{year} * 12) + 1;
  return FirstOf(year, month) + (std::min(start.day, DaysIn(year, month)) - 1) * kSecondsPerDay +
         SecondsIntoDay(seconds);
}

Interval Age(const Moment& later, const Moment& earlier) {
  if (std::tie(later.seconds, later.nanoseconds) < std::tie(earlier.seconds, earlier.nanoseconds)) {
    const Interval age =
        Age(/*later=*/earlier, /*earlier=*/later);  // NOLINT(readability-suspicious-call-argument)
    return {-age.months, -age.days, -age.time};
  }
  const Day to(later.seconds);
  const Day from(earlier.seconds);
  Interval age{
      (to.year - from.year) * 12 + to.month - from.month, to.day - from.day,
      (SecondsIntoDay(later.seconds) - SecondsIntoDay(earlier.seconds)) * kNanosecondsPerSecond +
          later.nanoseconds - earlier.nanoseconds};
  if (age.time < 0) {
    age.time += kNanosecondsPerDay;
    --age.days;
  }
  if (age.days < 0) {
    age.days += DaysIn(from.year, from.month);
    --age.months;
  }
  return age;
}

std::optional<Field> FieldNamed(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"century", "decade", "year", "quarter", "month", "week", "day", "hour", "minute", "second",
       "epoch", "dow", "isodow", "doy", "isoyear"});
  const std::string lower = absl::AsciiStrToLower(name);
  const auto* const found = std::ranges::find(kNames, absl::StripSuffix(lower, "s"));
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Field>(found - kNames.begin());
}

int64_t Extract(Field field, int64_t seconds) {
  const Day day(seconds);
  switch (field) {
    case Field::kCentury:
      return Era(FloorDivide(day.year + 99, 100));
    case Field::kDecade:
      return FloorDivide(day.year, 10);
    case Field::kYear:
      return Era(day.year);
    case Field::kQuarter:
      return (day.month + 2) / 3;
    case Field::kMonth:
      return day.month;
    case Field::kWeek:
      return day.iso_week();
    case Field::kDay:
      return day.day;
    case Field::kHour:
      return SecondsIntoDay(seconds) / 3600;
    case Field::kMinute:
      return SecondsIntoDay(seconds) / 60 % 60;
    case Field::kSecond:
      return SecondsIntoDay(seconds) % 60;
    case Field::kDayOfWeek:
      return day.iso_weekday() % 7;
    case Field::kIsoDayOfWeek:
      return day.iso_weekday();
    case Field::kDayOfYear:
      return day.day_of_year();
    case Field::kIsoYear:
      return Era(day.thursday().year);
    default:
      return seconds;
  }
}

int64_t Truncate(Field field, int64_t seconds) {
  const Day day(seconds);
  switch (field) {
    case Field::kCentury:
      return FirstOf(static_cast<int>(FloorDivide(day.year - 1, 100)) * 100 + 1, 1);
    case Field::kDecade:
      return FirstOf(static_cast<int>(FloorDivide(day.year, 10)) * 10, 1);
    case Field::kYear:
      return FirstOf(day.year, 1);
    case Field::kQuarter:
      return FirstOf(day.year, day.month - (day.month - 1) % 3);
    case Field::kMonth:
      return FirstOf(day.year, day.month);
    case Field::kWeek:
      return (day.number + 1 - day.iso_weekday()) * kSecondsPerDay;
    case Field::kDay:
      return day.number * kSecondsPerDay;
    case Field::kHour:
      return FloorDivide(seconds, 3600) * 3600;
    case Field::kMinute:
      return FloorDivide(seconds, 60) * 60;
    default:
      return seconds;
  }
}

std::optional<Decimal> Extract(Field field, const Interval& interval) {
  constexpr int64_t kMinute = 60 * kNanosecondsPerSecond;
  const auto seconds = [](Int128 time) {
    return Decimal::OfUnits(time, kNanosecondPlaces).Trimmed();
  };
  const int64_t years = interval.months / 12;
  switch (field) {
    case Field::kCentury:
      return Decimal(years / 100);
    case Field::kDecade:
      return Decimal(years / 10);
    case Field::kYear:
      return Decimal(years);
    case Field::kMonth:
      return Decimal(interval.months % 12);
    case Field::kDay:
      return Decimal(interval.days);
    case Field::kHour:
      return Decimal::OfUnits(interval.time / kMinute / 60, 0);
    case Field::kMinute:
      return Decimal::OfUnits(interval.time / kMinute % 60, 0);
    case Field::kSecond:
      return seconds(interval.time % kMinute);
    case Field::kEpoch:
      // Here a year has 365.25 days, and not twelve months of 30.
      return seconds(interval.span() + Int128{years} * 21 * (kNanosecondsPerDay / 4));
    default:
      return std::nullopt;
  }
}

}  // namespace tablecheck
