#include "core/engine/functions/date_texts.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "core/base/text.h"
#include "core/engine/functions/logic.h"
#include "core/engine/functions/rows.h"
#include "core/values/calendar.h"
#include "core/values/number_format.h"
#include "core/values/rounding.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

constexpr int64_t kMillisecondsPerDay = kSecondsPerDay * 1000;
// In milliseconds since 1970. None stands for null.
using LooseTime = absl::StatusOr<std::optional<int64_t>>;

absl::Status IsNoSureTime(std::string_view text) {
  return Refusal(kUnsupportedSql, "",
                 Quote(text) + " is not supported in SQLite's functions of dates");
}

// Years before 1000 and after 9999 are written in more than one way.
LooseTime InPlainYears(const Rational& milliseconds) {
  const Integer whole(Round(milliseconds, 0, Rounding::kHalfUp));
  if (whole >= Midnight(1000, 1, 1).value() * 1000 &&
      whole < Midnight(10'000, 1, 1).value() * 1000) {
    return whole.get_si();
  }
  return Refusal(
      kUnsupportedSql, "",
      "a date is not within the years 1000 to 9999; SQLite reads a bare number as a Julian day");
}

LooseTime ScanTimeValue(std::string_view text) {
  if (const std::optional<int64_t> midnight = ScanDate(text)) return *midnight * 1000;
  static const RE2 shape(
      R"((\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))?[\sT]*)"
      R"(((?:[01]\d|2[0-4]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?)?\s*([zZ]|[-+](?:0\d|1[0-4]):[0-5]\d)?\s*)");
  std::string_view day;
  std::string_view time;
  std::string_view zone;
  if (absl::EqualsIgnoreCase(text, "now")) return IsNoSureTime(text);
  if (text.empty() || !absl::ascii_isdigit(text[0]) ||
      !RE2::FullMatch(text, shape, &day, &time, &zone) || (time.empty() && !zone.empty())) {
    return std::nullopt;
  }
  const std::optional<Moment> moment = ScanMoment(
      absl::StrCat(day.empty() ? "2000-01-01" : day, " ", time, absl::AsciiStrToUpper(zone)));
  if (!moment || time.starts_with("24")) return IsNoSureTime(text);
  return Zone().ToInstant(*moment) * 1000 +
         std::min(999, (moment->nanoseconds + 500'000) / 1'000'000);
}

LooseTime Modified(int64_t time, const std::string& modifier) {
  const int64_t seconds = FloorDivide(time, 1000);
  for (const auto& [name, field] : {std::pair("start of year", Field::kYear),
                                    {"start of month", Field::kMonth},
                                    {"start of day", Field::kDay}}) {
    if (modifier == name) return Truncate(field, seconds) * 1000;
  }
  const Day day(seconds);
  static const RE2 weekday(R"(weekday ([0-6]))");
  if (int wanted = 0; RE2::FullMatch(modifier, weekday, &wanted)) {
    return time + (wanted + 7 - day.iso_weekday()) % 7 * kMillisecondsPerDay;
  }
  static const RE2 shift(
      R"((?:\+?(\d{1,12}(?:\.\d{1,20})?)|(-\d{1,12}(?:\.\d{1,20})?))\s+([a-z]+?)s?)");
  std::string forward;
  std::string back;
  std::string unit;
  if (!RE2::FullMatch(modifier, shift, &forward, &back, &unit)) {
    static const RE2 unknown(R"(start of \w+|[a-z]* ?)");
    static const RE2 unsupported("auto|ceiling|floor|julianday|localtime|subsec|subsecond|utc");
    if (RE2::FullMatch(modifier, unknown) && !RE2::FullMatch(modifier, unsupported)) {
      return std::nullopt;
    }
    return IsNoSureTime(modifier);
  }
  const Rational count = ReadNumber(Cell::Text(forward + back)).value().value.ToRational();
  for (const auto& [name, size] :
       {std::pair("second", 1), {"minute", 60}, {"hour", 3600}, {"day", 86'400}}) {
    if (unit == name) return InPlainYears(time + Round(count * size * 1000, 0, Rounding::kHalfUp));
  }
  if (unit != "month" && unit != "year") return std::nullopt;
  // A day that the month lacks runs over into the next.
  const int64_t start = Truncate(Field::kMonth, seconds);
  const std::optional<int64_t> moved =
      count.get_den() == 1 && abs(count) < 100'000
          ? AddMonths(start, count.get_num().get_si() * (unit == "year" ? 12 : 1))
          : std::nullopt;
  return moved ? InPlainYears(time + (*moved - start) * 1000) : IsNoSureTime(modifier);
}

LooseTime ModifiedAt(Row row) {
  std::optional<Rational> number;
  std::optional<int64_t> time;
  if (row.arguments[0].type == Type::kNumber) {
    number = row.number(0).ToRational();
  } else if (const std::string_view bare = absl::StripAsciiWhitespace(row.text(0));
             Numeral::Scan(bare)) {
    TC_ASSIGN_OR_RETURN(const WrittenNumber written, ReadNumber(Cell::Text(bare)));
    number = written.value.ToRational();
  } else {
    TC_ASSIGN_OR_RETURN(time, ScanTimeValue(row.text(0)));
  }
  const bool counts_seconds =
      number && row.has(1) && absl::EqualsIgnoreCase(row.text(1), "unixepoch");
  if (number) {
    const Rational days = *number - Rational(4'881'175, 2);
    const bool is_no_day = *number < 0 || *number > 5'373'485;
    if (!counts_seconds && is_no_day) return std::nullopt;
    TC_ASSIGN_OR_RETURN(time, InPlainYears(counts_seconds ? Rational(*number * 1000)
                                                          : Rational(days * kMillisecondsPerDay)));
  }
  for (size_t i = counts_seconds ? 2 : 1; time && row.has(i); ++i) {
    TC_ASSIGN_OR_RETURN(time, Modified(*time, absl::AsciiStrToLower(row.text(i))));
  }
  return time;
}

}  // namespace

absl::StatusOr<Vector> PrintByFormat(Arguments clocks, const std::string& format) {
  return MapToText(clocks, [&](Row row, std::string& out) {
    const Moment clock = row.moment(0);
    out += absl::FormatTime(
        format, absl::FromUnixSeconds(clock.seconds) + absl::Nanoseconds(clock.nanoseconds),
        absl::UTCTimeZone());
    return absl::OkStatus();
  });
}

absl::StatusOr<Vector> ScanByFormat(Arguments texts, const std::string& format) {
  return MapToDecimals(texts, Type::kTimestamp, [&](Row row) -> absl::StatusOr<Decimal> {
    absl::Time time;
    if (!absl::ParseTime(format, row.text(0), &time, nullptr) ||
        !IsOnCalendar(absl::ToUnixSeconds(time))) {
      return Refusal(kWrongType, "", Quote(row.text(0)) + " is not a date in that format");
    }
    const int64_t seconds = absl::ToUnixSeconds(time);
    return Moment{
        0, static_cast<int32_t>(absl::ToInt64Nanoseconds(time - absl::FromUnixSeconds(seconds)))}
        .At(seconds);
  });
}

absl::StatusOr<Vector> ModifyDates(Arguments arguments) {
  Flags is_null(arguments[0].size(), 0);
  TC_ASSIGN_OR_RETURN(
      const Vector times,
      MapToDecimals(arguments, Type::kTimestamp, [&](Row row) -> absl::StatusOr<Decimal> {
        TC_ASSIGN_OR_RETURN(const std::optional<int64_t> time, ModifiedAt(row));
        is_null[row.index] = time ? 0 : 1;
        return Decimal(time.value_or(0), 3).Trimmed();
      }));
  return NullWhere(times, {Type::kBoolean, is_null});
}

}  // namespace tablecheck
