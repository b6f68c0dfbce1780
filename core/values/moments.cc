#include "core/values/moments.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

constexpr absl::CivilSecond kEpoch(1970);

bool TakeOneOf(std::string_view& text, std::string_view characters) {
  if (text.empty() || std::ranges::find(characters, text[0]) == characters.end()) return false;
  text.remove_prefix(1);
  return true;
}

// Negative if the text does not start with that many digits.
int TakeDigits(std::string_view& text, size_t count) {
  if (LeadingDigits(text.substr(0, count)) < count) return -1;
  int value = 0;
  for (const char digit : text.substr(0, count)) value = value * 10 + (digit - '0');
  text.remove_prefix(count);
  return value;
}

std::optional<int64_t> TakeDate(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  TakeOneOf(text, "+-");
  const size_t digits = LeadingDigits(text);
  // ISO's basic format is a date only before a time: alone, 20250412 is a number.
  const bool is_basic = digits == 8 && text.substr(8).starts_with('T');
  if (!is_basic && (digits < 4 || digits > 6)) return std::nullopt;
  const int year = TakeDigits(text, is_basic ? 4 : digits);
  const int month = is_basic || TakeOneOf(text, "-") ? TakeDigits(text, 2) : -1;
  const int day = is_basic || TakeOneOf(text, "-") ? TakeDigits(text, 2) : -1;
  return Midnight(is_negative ? -year : year, month, day);
}

// HH[:MM[:SS]], with both colons or neither. Sets `parts` to how many there were.
std::optional<int> TakeClock(std::string_view& text, int& parts) {
  const int hours = TakeDigits(text, 2);
  if (hours < 0) return std::nullopt;
  int seconds = hours * 3600;
  const bool has_colons = text.starts_with(':');
  for (parts = 1; parts < 3 && (has_colons ? TakeOneOf(text, ":") : LeadingDigits(text) > 0);
       ++parts) {
    const int part = TakeDigits(text, 2);
    if (part < 0 || part > 59) return std::nullopt;
    seconds += parts == 1 ? part * 60 : part;
  }
  return seconds;
}

bool TakeTime(std::string_view& text, Moment& moment) {
  int parts = 0;
  const std::optional<int> seconds = TakeClock(text, parts);
  if (!seconds) return false;
  if (parts == 3 && TakeOneOf(text, ".,")) {
    const size_t written = LeadingDigits(text);
    const size_t kept = std::min<size_t>(written, kNanosecondPlaces);
    if (written == 0 || text.find_first_not_of('0', kept) < written) return false;
    moment.nanoseconds =
        TakeDigits(text, kept) * static_cast<int32_t>(kPowersOfTen[kNanosecondPlaces - kept]);
    text.remove_prefix(written - kept);
  }
  moment.seconds += *seconds;
  return *seconds < kSecondsPerDay || (*seconds == kSecondsPerDay && moment.nanoseconds == 0);
}

std::optional<int32_t> ScanOffset(std::string_view text) {
  TakeOneOf(text, " ");
  if (text == "Z" || text == "z" || text == "UTC") return 0;
  const bool is_negative = text.starts_with('-');
  int parts = 0;
  const std::optional<int> size = TakeOneOf(text, "+-") ? TakeClock(text, parts) : std::nullopt;
  if (!size || *size >= kSecondsPerDay || !text.empty()) return std::nullopt;
  return is_negative ? -*size : *size;
}

std::string PrintFraction(int32_t nanoseconds) {
  if (nanoseconds == 0) return "";
  return Decimal(nanoseconds, kNanosecondPlaces).Trimmed().ToString().substr(1);
}

// Abseil's times saturate. No zone has rules this far out, so the nearest will do for an offset.
int64_t WithinRules(int64_t seconds) {
  constexpr int64_t kLimit = int64_t{1} << 50;
  return std::clamp(seconds, -kLimit, kLimit);
}

}  // namespace

Decimal Moment::At(int64_t other_seconds) const {
  if (nanoseconds == 0) return Decimal(other_seconds);
  const ShortDecimal part = Decimal(nanoseconds, kNanosecondPlaces).Trimmed().AsShort().value();
  return Decimal::OfUnits(other_seconds * kPowersOfTen[part.scale] + part.units, part.scale);
}

std::optional<Moment> ScanMoment(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  std::optional<int64_t> midnight = ScanDate(text.substr(0, 10));
  if (midnight) {
    text.remove_prefix(10);
  } else {
    midnight = TakeDate(text);
  }
  if (!midnight) return std::nullopt;
  Moment moment{.seconds = *midnight, .is_bare_date = text.empty()};
  if (moment.is_bare_date) return moment;
  // After a space, digits with no colon could be anything.
  const bool has_time = TakeOneOf(text, "Tt") || (TakeOneOf(text, " ") && text.find(':') == 2);
  if (!has_time || !TakeTime(text, moment)) return std::nullopt;
  if (text.empty()) return moment;
  moment.offset_seconds = ScanOffset(text);
  return moment.offset_seconds ? std::optional(moment) : std::nullopt;
}

std::optional<Moment> ScanTimeOfDay(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const size_t digits = LeadingDigits(text);
  if (digits < 1 || digits > 2) return std::nullopt;
  const bool is_afternoon = absl::EndsWithIgnoreCase(text, "pm");
  const bool has_half = is_afternoon || absl::EndsWithIgnoreCase(text, "am");
  if (has_half) {
    text = absl::StripSuffix(absl::StripSuffix(text.substr(0, text.size() - 2), " "), "\u202F");
  }
  std::string padded;
  if (digits == 1 || (has_half && text.size() == digits)) {
    text = padded =
        absl::StrCat(digits == 1 ? "0" : "", text, has_half && text.size() == digits ? ":00" : "");
  }
  Moment moment;
  if (text.find(':') != 2 || !TakeTime(text, moment) || !text.empty()) return std::nullopt;
  if (!has_half) return moment;
  constexpr int64_t kHalfDay = kSecondsPerDay / 2;
  if (moment.seconds < 3600 || moment.seconds >= kHalfDay + 3600) return std::nullopt;
  moment.seconds = moment.seconds % kHalfDay + (is_afternoon ? kHalfDay : 0);
  return moment;
}

std::optional<Moment> ScanYearOrMonth(std::string_view text) {
  const std::optional<int64_t> midnight =
      ScanDate(absl::StrCat(text, text.size() == 4 ? "-01-01" : "-01"));
  return midnight ? std::optional(Moment{*midnight}) : std::nullopt;
}

std::optional<Moment> ScanPeriod(std::string_view text) {
  if (text.size() == 6 && text[4] == 'Q' && text[5] >= '1' && text[5] <= '4') {
    return ScanYearOrMonth(absl::StrFormat("%s-%02d", text.substr(0, 4), (text[5] - '1') * 3 + 1));
  }
  if (text.size() != 21 || text[10] != '/') return ScanYearOrMonth(text);
  const std::optional<int64_t> start = ScanDate(text.substr(0, 10));
  if (!start || ScanDate(text.substr(11)) != *start + 6 * kSecondsPerDay) return std::nullopt;
  return Moment{*start};
}

std::string PrintDate(int64_t seconds) {
  const absl::CivilSecond civil = kEpoch + seconds;
  return absl::StrFormat("%s%04d-%02d-%02d", civil.year() < 0 ? "-" : "", std::abs(civil.year()),
                         civil.month(), civil.day());
}

std::string PrintTimeOfDay(int64_t seconds, int32_t nanoseconds) {
  return absl::StrFormat("%02d:%02d:%02d%s", seconds / 3600, seconds / 60 % 60, seconds % 60,
                         PrintFraction(nanoseconds));
}

std::string PrintTimestamp(int64_t seconds, int32_t nanoseconds) {
  const int64_t in_day = (seconds % kSecondsPerDay + kSecondsPerDay) % kSecondsPerDay;
  return absl::StrCat(PrintDate(seconds), " ", PrintTimeOfDay(in_day, nanoseconds));
}

std::string PrintMoment(const Moment& moment) {
  if (moment.is_bare_date) return PrintDate(moment.seconds);
  std::string clock = PrintTimestamp(moment.seconds, moment.nanoseconds);
  if (!moment.offset_seconds) return clock;
  const std::string offset = PrintTimeOfDay(std::abs(*moment.offset_seconds), 0);
  return absl::StrCat(clock, *moment.offset_seconds < 0 ? "-" : "+",
                      absl::StripSuffix(offset, ":00"));
}

absl::StatusOr<Zone> Zone::Named(std::string_view name) {
  // Abseil would also open a path, or take the machine's own zone.
  constexpr size_t kMaxNameBytes = 64;
  const bool is_name = !name.empty() && name.size() <= kMaxNameBytes &&
                       absl::ascii_isupper(name[0]) && !absl::StrContains(name, "//") &&
                       std::ranges::all_of(name, [](char c) {
                         return absl::ascii_isalnum(c) || absl::StrContains("/_+-", c);
                       });
  Zone zone;
  zone.is_named_ = true;
  if (is_name && absl::LoadTimeZone(name, &zone.zone_)) return zone;
  return Refusal(kInvalidValue, "",
                 absl::StrCat(Quote(name), " is not a known IANA time zone, like Europe/London"));
}

int64_t Zone::ToInstant(int64_t clock_seconds) const {
  if (!is_named_) return clock_seconds;
  const int64_t near = WithinRules(clock_seconds);
  const absl::TimeZone::TimeInfo info = zone_.At(kEpoch + near);
  const absl::Time time = info.kind == absl::TimeZone::TimeInfo::REPEATED ? info.post : info.pre;
  int64_t instant = 0;
  const bool overflows =
      __builtin_add_overflow(clock_seconds, absl::ToUnixSeconds(time) - near, &instant);
  return overflows ? clock_seconds : instant;
}

int64_t Zone::ToClock(const Moment& moment) const {
  if (!is_named_ || !moment.offset_seconds) return moment.seconds;
  const int64_t instant = ToInstant(moment);
  return instant + zone_.At(absl::FromUnixSeconds(instant)).offset;
}

}  // namespace tablecheck
