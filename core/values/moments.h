// Dates, times and zones, as ISO 8601 and SQL spell them.
#pragma once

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

// The usual cell, YYYY-MM-DD and nothing else, as the seconds to its midnight.
std::optional<int64_t> ScanDate(std::string_view text);
// A whole date, with or without a time of day and an offset. Outer spaces are ignored.
std::optional<Moment> ScanMoment(std::string_view text);
std::optional<Moment> ScanTimeOfDay(std::string_view text);
// The first moment of YYYY or YYYY-MM.
std::optional<Moment> ScanYearOrMonth(std::string_view text);

std::string PrintDate(int64_t seconds);
std::string PrintTimeOfDay(int64_t seconds, int32_t nanoseconds);
std::string PrintTimestamp(int64_t seconds, int32_t nanoseconds);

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

 private:
  absl::TimeZone zone_;
  bool is_named_ = false;
};

}  // namespace tablecheck
