#include "core/values/intervals.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/values/rounding.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

constexpr int kMonthBits = 22;
constexpr int kDayBits = 28;
constexpr int kSpanBits = 75;

bool Fits(Int128 value, int bits) {
  const Int128 half = Int128{1} << (bits - 1);
  return value > -half && value < half;
}

int64_t TakeLowBits(Int128& packed, int bits) {
  const int64_t half = int64_t{1} << (bits - 1);
  const auto value = static_cast<int64_t>((packed + half) & (2 * half - 1)) - half;
  packed = (packed - value) >> bits;
  return value;
}

enum Part : uint8_t { kMonths, kDays, kSeconds };
using Parts = std::array<Fraction, 3>;

struct Unit {
  std::string_view names;
  Part part;
  int64_t size;
  int32_t places = 0;
};

constexpr auto kUnits = std::to_array<Unit>({
    {"century centuries", kMonths, 1200},
    {"decade decades", kMonths, 120},
    {"year years yr yrs y", kMonths, 12},
    {"month months mon mons", kMonths, 1},
    {"week weeks w", kDays, 7},
    {"day days d", kDays, 1},
    {"hour hours hr hrs h", kSeconds, 3600},
    {"minute minutes min mins m", kSeconds, 60},
    {"second seconds sec secs s", kSeconds, 1},
    {"millisecond milliseconds ms", kSeconds, 1, 3},
    {"microsecond microseconds us", kSeconds, 1, 6},
});

std::string_view TakeWhile(std::string_view& text, bool (*fits)(unsigned char)) {
  const std::string_view start(text.begin(), std::ranges::find_if_not(text, fits));
  text.remove_prefix(start.size());
  return start;
}

std::optional<Decimal> AsNumber(std::string_view text) {
  absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(text));
  return number.ok() ? std::optional(std::move(number->value)) : std::nullopt;
}

// [sign] hours:minutes[:seconds]
bool AddClock(std::string_view text, Parts& parts) {
  const bool is_negative = absl::ConsumePrefix(&text, "-");
  absl::ConsumePrefix(&text, "+");
  int64_t size = 3600;
  for (const std::string_view field : absl::StrSplit(text, ':')) {
    const std::optional<Decimal> count = AsNumber(field);
    if (!count || size == 0 || !absl::ascii_isdigit(field[0])) return false;
    if ((size > 1 && count->scale() > 0) || (size < 3600 && *count >= Decimal(60))) return false;
    parts[kSeconds] += {*count * Decimal(is_negative ? -size : size)};
    size /= 60;
  }
  return true;
}

bool AddUnits(std::string_view number, std::string_view name, Parts& parts) {
  const std::optional<Decimal> count = AsNumber(number);
  const auto* const unit = std::ranges::find_if(kUnits, [&](const Unit& each) {
    return absl::StrContains(absl::StrCat(" ", each.names, " "), absl::StrCat(" ", name, " "));
  });
  if (!count || unit == kUnits.end()) return false;
  Fraction amount{*count * Decimal(unit->size, unit->places)};
  // PostgreSQL makes no days of a fraction of a year.
  if (unit->part == kMonths && unit->size > 1) {
    amount = Fraction::Of(Round(amount.ToRational(), 0, Rounding::kHalfEven));
  }
  parts[unit->part] += amount;
  return true;
}

bool IsNumberByte(unsigned char byte) {
  return absl::ascii_isdigit(byte) || absl::StrContains("+-.:", static_cast<char>(byte));
}

// After the P of P1Y2M3DT4H5M6S.
bool AddIso(std::string_view text, Parts& parts) {
  bool is_time = false;
  do {
    is_time |= absl::ConsumePrefix(&text, "t");
    const std::string_view number = TakeWhile(text, IsNumberByte);
    const std::string_view name = text.substr(0, 1);
    if (!AddUnits(number, name == "m" && !is_time ? "mon" : name, parts)) return false;
    text.remove_prefix(1);
  } while (!text.empty());
  return true;
}

bool AddWords(std::string_view text, Parts& parts) {
  const auto is_gap = [](unsigned char byte) { return byte == ' ' || byte == ','; };
  do {
    const std::string_view number = TakeWhile(text, IsNumberByte);
    TakeWhile(text, is_gap);
    const bool is_added = absl::StrContains(number, ':')
                              ? AddClock(number, parts)
                              : AddUnits(number, TakeWhile(text, absl::ascii_isalpha), parts);
    if (!is_added) return false;
    TakeWhile(text, is_gap);
  } while (!text.empty());
  return true;
}

std::optional<Interval> OfUnits(const Decimal& months, const Decimal& days, Int128 time) {
  const std::optional<int64_t> month_count = months.ShortUnitsAt(0);
  const std::optional<int64_t> day_count = days.ShortUnitsAt(0);
  if (!month_count || !day_count) return std::nullopt;
  const Interval interval{*month_count, *day_count, time};
  return interval.Pack() ? std::optional(interval) : std::nullopt;
}

}  // namespace

std::optional<Interval> Interval::Of(const Fraction& months, const Fraction& days,
                                     const Fraction& seconds) {
  const auto ends_by = [](const Fraction& number, int places) {
    return number.is_decimal() && number.dividend.scale() <= places;
  };
  if (ends_by(months, 0) && ends_by(days, 0) && ends_by(seconds, kNanosecondPlaces)) {
    const std::optional<Int128> time = seconds.dividend.WideUnitsAt(kNanosecondPlaces);
    return time ? OfUnits(months.dividend, days.dividend, *time) : std::nullopt;
  }
  const auto take_whole = [](Rational& number) {
    Integer whole(number);
    number -= whole;
    return whole;
  };
  Rational month_rest = months.ToRational();
  Rational day_rest = days.ToRational();
  const Integer month_count = take_whole(month_rest);
  month_rest *= kDaysPerMonth;
  Integer day_count = take_whole(day_rest) + take_whole(month_rest);
  day_rest += month_rest;
  day_count += take_whole(day_rest);
  Rational time = (seconds.ToRational() + day_rest * kSecondsPerDay) * kNanosecondsPerSecond;
  if (time.get_den() != 1) time = Round(time, -3, Rounding::kHalfEven);
  const std::optional<Int128> units = Decimal(time.get_num(), 0).WideUnitsAt(0);
  return units ? OfUnits({month_count, 0}, {day_count, 0}, *units) : std::nullopt;
}

std::optional<Interval> Interval::Scan(std::string_view text) {
  constexpr size_t kMaxBytes = 200;
  if (text.size() > kMaxBytes) return std::nullopt;
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  text = lower;
  const bool is_ago = absl::ConsumeSuffix(&text, " ago");
  Parts parts;
  if (!(absl::ConsumePrefix(&text, "p") ? AddIso(text, parts) : AddWords(text, parts))) {
    return std::nullopt;
  }
  if (is_ago) return Of(-parts[kMonths], -parts[kDays], -parts[kSeconds]);
  return Of(parts[kMonths], parts[kDays], parts[kSeconds]);
}

std::optional<Int128> Interval::Pack() const {
  if (!Fits(months, kMonthBits) || !Fits(days, kDayBits) || !Fits(span(), kSpanBits)) {
    return std::nullopt;
  }
  return (span() * (1 << kDayBits) + days) * (1 << kMonthBits) + months;
}

Interval Interval::Unpack(Int128 packed) {
  Interval interval;
  interval.months = TakeLowBits(packed, kMonthBits);
  interval.days = TakeLowBits(packed, kDayBits);
  interval.time = packed - interval.span();
  return interval;
}

std::string Interval::Print() const {
  std::vector<std::string> words;
  bool follows_negative = false;
  const auto add = [&](int64_t count, std::string_view unit) {
    if (count == 0) return;
    words.push_back(absl::StrCat(follows_negative && count > 0 ? "+" : "", count, " ", unit,
                                 count == 1 ? "" : "s"));
    follows_negative = count < 0;
  };
  add(months / 12, "year");
  add(months % 12, "mon");
  add(days, "day");
  if (time != 0 || words.empty()) {
    const Int128 size = time < 0 ? -time : time;
    const std::string_view plus = follows_negative ? "+" : "";
    words.push_back(absl::StrCat(
        time < 0 ? "-" : plus, PrintTimeOfDay(static_cast<int64_t>(size / kNanosecondsPerSecond),
                                              static_cast<int32_t>(size % kNanosecondsPerSecond))));
  }
  return absl::StrJoin(words, " ");
}

}  // namespace tablecheck
