// Dates, times and zones, as ISO 8601 and SQL spell them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/values/decimal.h"

namespace tablecheck {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int32_t kNanosecondPlaces = 9;

// A reading of a clock.
struct Moment {
  // The same reading, of a clock that shows `other_seconds`, as a number with no trailing zero.
  Decimal At(int64_t other_seconds) const;

  int64_t seconds = 0;  // Since 1970 began on that clock; for a time of day, since midnight.
  int32_t nanoseconds = 0;
  std::optional<int32_t> offset_seconds;  // How far the clock is ahead of UTC, if that was written.
  bool is_bare_date = false;
};

// The seconds from 1970 to a day's start. Abseil's calendar would take 30 February for 2 March, and
// is slow for a date in every row.
[[gnu::always_inline]] inline std::optional<int64_t> Midnight(int year, int month, int day) {
  static constexpr std::array kDaysBefore = {0,   31,  59,  90,  120, 151, 181,
                                             212, 243, 273, 304, 334, 365};
  if (month < 1 || month > 12 || day < 1) return std::nullopt;
  // Whole cycles of 400 years are added, so that no year of six digits is negative.
  constexpr uint32_t kShift = 1'000'000;
  const uint32_t shifted = year + kShift;
  if (day > kDaysBefore[month] - kDaysBefore[month - 1]) [[unlikely]] {
    const bool is_leap = shifted % 4 == 0 && (shifted % 100 != 0 || shifted % 400 == 0);
    if (!is_leap || month != 2 || day != 29) return std::nullopt;
  }
  const auto days = [](uint32_t years, uint32_t with_february) {
    return int64_t{years} * 365 + with_february / 4 - with_february / 100 + with_february / 400;
  };
  // The shift is 1 in January and February, without a branch that could not be predicted.
  const uint32_t with_february = shifted - (static_cast<uint32_t>(month - 3) >> 31);
  return (days(shifted, with_february) - days(kShift + 1970, kShift + 1969) +
          kDaysBefore[month - 1] + day - 1) *
         kSecondsPerDay;
}

// The usual cell, YYYY-MM-DD and nothing else, as the seconds to its midnight.
[[gnu::always_inline]] inline std::optional<int64_t> ScanDate(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const uint64_t start = LoadWord(text.substr(0, 8));
  const uint64_t word = (start & 0xFFFFFFFF) | (start >> 8 & 0xFFFF00000000) |
                        LoadWord({text.data() + 6, 4}) >> 16 << 48;
  const uint64_t digits = word - '0' * kEachByte;
  if ((((word + 0x46 * kEachByte) | digits) & 0x80 * kEachByte) != 0) return std::nullopt;
  const uint64_t pairs = digits * 10 + (digits >> 8);
  const auto pair = [&](int i) { return static_cast<int>(pairs >> 16 * i & 0xFF); };
  return Midnight(pair(0) * 100 + pair(1), pair(2), pair(3));
}

// A whole date, with or without a time of day and an offset. Outer spaces are ignored.
std::optional<Moment> ScanMoment(std::string_view text);
// Such as 14:30:00.5, 9:30 or 1:15 PM.
std::optional<Moment> ScanTimeOfDay(std::string_view text);
// The first moment of YYYY or YYYY-MM.
std::optional<Moment> ScanYearOrMonth(std::string_view text);

// The same, or of a quarter or a week as pandas prints them: 2025Q1 or 2025-01-06/2025-01-12.
std::optional<Moment> ScanPeriod(std::string_view text);

std::string PrintDate(int64_t seconds);
std::string PrintTimeOfDay(int64_t seconds, int32_t nanoseconds);
std::string PrintTimestamp(int64_t seconds, int32_t nanoseconds);

// As ScanMoment would read it back.
std::string PrintMoment(const Moment& moment);

// The zone of moments that have no offset. It is UTC unless the caller named one.
class Zone {
 public:
  static absl::StatusOr<Zone> Named(std::string_view name);

  bool is_named() const { return is_named_; }

  // As in PostgreSQL, a reading that was skipped takes the offset from before the change, and one
  // that was repeated takes the offset from after it.
  int64_t ToInstant(int64_t clock_seconds) const;
  int64_t ToInstant(const Moment& moment) const {
    return moment.offset_seconds ? moment.seconds - *moment.offset_seconds
                                 : ToInstant(moment.seconds);
  }
  // What this zone's clock shows. If no zone was named, a moment keeps its own clock.
  int64_t ToClock(const Moment& moment) const;
  int64_t ToClock(int64_t instant) const {
    return ToClock({.seconds = instant, .offset_seconds = 0});
  }

 private:
  absl::TimeZone zone_;
  bool is_named_ = false;
};

}  // namespace tablecheck
