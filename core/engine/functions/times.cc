#include "core/engine/functions/times.h"

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/engine/functions/rows.h"

namespace tablecheck {
namespace {

using Result = absl::StatusOr<Decimal>;

absl::Status OutOfRange() {
  return Refusal(kUndefinedResult, "", "a date or an interval is out of range");
}

// The row's value in the first argument, on the zone's clock if it is an instant.
absl::StatusOr<Moment> ClockOf(Row row, const Zone& zone = {}) {
  Moment moment = row.moment(0);
  if (!IsOnCalendar(moment.seconds)) return OutOfRange();
  if (row.arguments[0].type == Type::kInstant) moment.seconds = zone.ToClock(moment.seconds);
  return moment;
}

Int128 NanosecondsOf(const Moment& moment) {
  return Int128{moment.seconds} * kNanosecondsPerSecond + moment.nanoseconds;
}

Decimal AsSeconds(Int128 nanoseconds) {
  if (FitsShort(nanoseconds) || nanoseconds % kNanosecondsPerSecond != 0) {
    return Decimal::OfUnits(nanoseconds, kNanosecondPlaces).Trimmed();
  }
  return Decimal::OfUnits(nanoseconds / kNanosecondsPerSecond, 0);
}

Result Packed(const std::optional<Interval>& interval) {
  const std::optional<Int128> packed = interval ? interval->Pack() : std::nullopt;
  return packed ? Result(Decimal::OfUnits(*packed, 0)) : OutOfRange();
}

Type WithTimeOfDay(Type type) { return type == Type::kDate ? Type::kTimestamp : type; }

}  // namespace

absl::StatusOr<Vector> OnClock(Arguments moments, Type type, const Zone& zone) {
  return MapToDecimals(moments, type, [&](Row row) -> Result {
    TC_ASSIGN_OR_RETURN(const Moment clock, ClockOf(row, zone));
    if (type == Type::kDate) return Decimal(clock.seconds - SecondsIntoDay(clock.seconds));
    return clock.At(type == Type::kTime ? SecondsIntoDay(clock.seconds) : clock.seconds);
  });
}

absl::StatusOr<Vector> FromSeconds(Arguments numbers, Type type) {
  return MapToDecimals(numbers, type, [](Row row) -> Result {
    Decimal seconds = row.number(0).dividend.Trimmed();
    const std::optional<Int128> nanoseconds = seconds.WideUnitsAt(kNanosecondPlaces);
    if (!nanoseconds || !IsOnCalendar(*nanoseconds / kNanosecondsPerSecond)) return OutOfRange();
    return seconds;
  });
}

absl::StatusOr<Vector> MakeDate(Arguments numbers) {
  return MapToDecimals(numbers, Type::kDate, [](Row row) -> Result {
    const auto part = [&](size_t i) {
      return static_cast<int>(std::clamp<int64_t>(row.whole(i), 0, 10'000));
    };
    const std::optional<int64_t> midnight = Midnight(part(0), part(1), part(2));
    if (midnight && part(0) >= 1 && part(0) <= 9999) return Decimal(*midnight);
    return Refusal(
        kUndefinedResult, "",
        absl::StrCat("there is no date ", row.whole(0), "-", row.whole(1), "-", row.whole(2)));
  });
}

absl::StatusOr<Vector> Shift(Arguments arguments, const Zone& zone) {
  const Type type = WithTimeOfDay(arguments[0].type);
  return MapToDecimals(arguments, type, [&](Row row) -> Result {
    Moment moment = row.moment(0);
    const Interval interval = row.interval(1);
    if (!IsOnCalendar(moment.seconds)) return OutOfRange();
    if (type == Type::kTime) {
      const Int128 time = (NanosecondsOf(moment) + interval.time) % kNanosecondsPerDay;
      return AsSeconds(time < 0 ? time + kNanosecondsPerDay : time);
    }
    // Months and then days are added on the clock, and the rest as time that passes.
    for (const auto& [months, days] : {std::pair(interval.months, 0L), {0, interval.days}}) {
      if (months == 0 && days == 0) continue;
      const bool has_zone = type == Type::kInstant;
      const std::optional<int64_t> moved = AddMonths(
          (has_zone ? zone.ToClock(moment.seconds) : moment.seconds) + days * kSecondsPerDay,
          months);
      if (!moved) return OutOfRange();
      moment.seconds = has_zone ? zone.ToInstant(*moved) : *moved;
    }
    if (interval.time == 0) return moment.At(moment.seconds);
    const Int128 time = NanosecondsOf(moment) + interval.time;
    return IsOnCalendar(time / kNanosecondsPerSecond) ? Result(AsSeconds(time)) : OutOfRange();
  });
}

absl::StatusOr<Vector> Elapsed(Arguments later_and_earlier) {
  const bool has_days = later_and_earlier[0].type != Type::kTime;
  return MapToDecimals(later_and_earlier, Type::kInterval, [=](Row row) {
    const Int128 time = NanosecondsOf(row.moment(0)) - NanosecondsOf(row.moment(1));
    const auto days = static_cast<int64_t>(has_days ? time / kNanosecondsPerDay : 0);
    return Packed(Interval{0, days, time - Int128{days} * kNanosecondsPerDay});
  });
}

absl::StatusOr<Vector> AgeOf(Arguments later_and_earlier) {
  return MapToDecimals(later_and_earlier, Type::kInterval, [](Row row) -> Result {
    const Moment later = row.moment(0);
    const Moment earlier = row.moment(1);
    if (!IsOnCalendar(later.seconds) || !IsOnCalendar(earlier.seconds)) return OutOfRange();
    return Packed(Age(later, earlier));
  });
}

absl::StatusOr<Vector> DaysBetween(Arguments later_and_earlier) {
  return MapToDecimals(later_and_earlier, Type::kNumber, [](Row row) {
    return Decimal(row.moment(0).seconds / kSecondsPerDay - row.moment(1).seconds / kSecondsPerDay);
  });
}

absl::StatusOr<Vector> ExtractField(Arguments values, Field field) {
  return MapToDecimals(values, Type::kNumber, [=](Row row) -> Result {
    if (values[0].type == Type::kInterval) {
      return Extract(field, row.interval(0)).value_or(Decimal());
    }
    TC_ASSIGN_OR_RETURN(const Moment clock, ClockOf(row));
    // PostgreSQL's time of day can be 24:00.
    const bool is_end_of_day = values[0].type == Type::kTime && clock.seconds == kSecondsPerDay;
    const int64_t part =
        is_end_of_day && field == Field::kHour ? 24 : Extract(field, clock.seconds);
    return field == Field::kSecond || field == Field::kEpoch ? clock.At(part) : Decimal(part);
  });
}

absl::StatusOr<Vector> TruncateTo(Arguments moments, Field field, const Zone& zone) {
  const Type type = WithTimeOfDay(moments[0].type);
  return MapToDecimals(moments, type, [&](Row row) -> Result {
    TC_ASSIGN_OR_RETURN(const Moment clock, ClockOf(row, zone));
    const int64_t start = Truncate(field, clock.seconds);
    if (type != Type::kInstant) return Decimal(start);
    // An hour that the clock repeats has two starts.
    return Decimal(IsOfTime(field) ? row.moment(0).seconds - (clock.seconds - start)
                                   : zone.ToInstant(start));
  });
}

absl::StatusOr<Vector> PrintByPattern(Arguments clocks, const DatePattern& pattern) {
  return MapToText(clocks, [&](Row row, std::string& out) {
    TC_ASSIGN_OR_RETURN(const Moment clock, ClockOf(row));
    pattern.Print(clock, out);
    return absl::OkStatus();
  });
}

absl::StatusOr<Vector> ScanByPattern(Arguments texts, const DatePattern& pattern) {
  return MapToDecimals(texts, Type::kTimestamp, [&](Row row) -> Result {
    const std::optional<Moment> moment = pattern.Scan(row.text(0));
    if (moment) return moment->At(moment->seconds);
    return Refusal(kWrongType, "", Quote(row.text(0)) + " is not a date in that pattern");
  });
}

absl::StatusOr<Vector> MakeInterval(Arguments months_days_and_seconds) {
  return MapToDecimals(months_days_and_seconds, Type::kInterval, [](Row row) {
    return Packed(Interval::Of(row.number(0), row.number(1), row.number(2)));
  });
}

absl::StatusOr<Vector> MonthsOf(Arguments intervals) {
  return MapToDecimals(intervals, Type::kNumber,
                       [](Row row) { return Decimal(row.interval(0).months); });
}

absl::StatusOr<Vector> DaysOf(Arguments intervals) {
  return MapToDecimals(intervals, Type::kNumber,
                       [](Row row) { return Decimal(row.interval(0).days); });
}

absl::StatusOr<Vector> SecondsOf(Arguments intervals) {
  return MapToDecimals(intervals, Type::kNumber,
                       [](Row row) { return AsSeconds(row.interval(0).time); });
}

absl::StatusOr<Vector> SpansOf(Arguments intervals) {
  return MapToDecimals(intervals, Type::kNumber,
                       [](Row row) { return AsSeconds(row.interval(0).span()); });
}

}  // namespace tablecheck
