// SQL's intervals: months, days and time, which do not convert into each other when added to a
// date.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/values/decimal.h"
#include "core/values/moments.h"

namespace tablecheck {

inline constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
inline constexpr int64_t kNanosecondsPerDay = kSecondsPerDay * kNanosecondsPerSecond;
inline constexpr int64_t kDaysPerMonth = 30;

struct Interval {
  // Fractions of a month become days, and those of a day time, as in PostgreSQL. Time that is no
  // whole number of nanoseconds is rounded to microseconds. None if it is too long to pack.
  static std::optional<Interval> Of(const Fraction& months, const Fraction& days,
                                    const Fraction& seconds);
  // As PostgreSQL, pandas or Python write it, or in ISO 8601.
  static std::optional<Interval> Scan(std::string_view text);
  static Interval Unpack(Int128 packed);

  // One number for a vector to hold, which sorts as `span` does. None past some 170,000 years.
  std::optional<Int128> Pack() const;
  // In nanoseconds, with months of 30 days. Intervals are compared by this.
  Int128 span() const { return Int128{months * kDaysPerMonth + days} * kNanosecondsPerDay + time; }
  std::string Print() const;

  int64_t months = 0;
  int64_t days = 0;
  Int128 time = 0;  // In nanoseconds.
};

}  // namespace tablecheck
