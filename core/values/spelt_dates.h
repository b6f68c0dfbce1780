// Dates as people write them, such as 12/15/2024, 31.12.2024, Mar 2025 or Jan 1 2000 3:04 PM.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "core/values/moments.h"

namespace tablecheck {

// Which dates are read besides ISO's.
enum class DateOrder : uint8_t {
  kIso,         // None.
  kEvident,     // Those that have only one reading.
  kMonthFirst,  // 01/02/2025 is in January.
  kDayFirst,
  kMixed,    // Their column has both orders, so only those that do not depend on one.
  kAsSpelt,  // For equality alone: one with two readings gets a year that no other date has.
};

inline bool IsSettled(DateOrder order) {
  return order == DateOrder::kMonthFirst || order == DateOrder::kDayFirst;
}

struct SpeltDate {
  // None unless some order makes it a real day.
  static std::optional<SpeltDate> Scan(std::string_view text);

  bool has_two_readings() const {
    return month_first && day_first && month_first->seconds != day_first->seconds;
  }
  std::optional<Moment> In(DateOrder order) const;

  std::optional<Moment> month_first;
  std::optional<Moment> day_first;
  bool needs_order = false;     // It starts with two numbers for the day and the month.
  bool has_short_year = false;  // Then its century is unknown, and no order reads it.
};

std::optional<Moment> ScanMoment(std::string_view text, DateOrder order);

// The refusal for text that this order does not read.
absl::Status NotAMoment(std::string_view text, DateOrder order);

}  // namespace tablecheck
