// SQL's functions of dates, times and intervals. One that takes a zone works on that zone's clock
// if it is given instants.
#pragma once

#include "absl/status/statusor.h"
#include "core/engine/program.h"
#include "core/values/calendar.h"
#include "core/values/date_pattern.h"

namespace tablecheck {

// Any moments to kTimestamp, kDate or kTime.
absl::StatusOr<Vector> OnClock(Arguments moments, Type type, const Zone& zone);
// Seconds since 1970, with at most nine places.
absl::StatusOr<Vector> FromSeconds(Arguments numbers, Type type);
// The year, month and day, from ToWhole.
absl::StatusOr<Vector> MakeDate(Arguments numbers);

// Temporal values, and the intervals to add. A date becomes a timestamp.
absl::StatusOr<Vector> Shift(Arguments arguments, const Zone& zone);
// These two take values of one type, and give intervals.
absl::StatusOr<Vector> Elapsed(Arguments later_and_earlier);
absl::StatusOr<Vector> AgeOf(Arguments later_and_earlier);
absl::StatusOr<Vector> DaysBetween(Arguments later_and_earlier);

// Of clocks or intervals.
absl::StatusOr<Vector> ExtractField(Arguments values, Field field);
absl::StatusOr<Vector> TruncateTo(Arguments moments, Field field, const Zone& zone);

absl::StatusOr<Vector> PrintByPattern(Arguments clocks, const DatePattern& pattern);
absl::StatusOr<Vector> ScanByPattern(Arguments texts, const DatePattern& pattern);

// Arithmetic on intervals is done on their months, days and seconds.
absl::StatusOr<Vector> MakeInterval(Arguments months_days_and_seconds);
absl::StatusOr<Vector> MonthsOf(Arguments intervals);
absl::StatusOr<Vector> DaysOf(Arguments intervals);
absl::StatusOr<Vector> SecondsOf(Arguments intervals);
// Numbers that are equal for intervals that SQL calls equal, and sort as they do.
absl::StatusOr<Vector> SpansOf(Arguments intervals);

}  // namespace tablecheck
