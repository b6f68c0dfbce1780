// A claimed value, and how close it must be.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/values/rounding.h"
#include "core/values/spellings.h"

namespace tablecheck {

// Where the exact value lies, if a claim says only that.
enum class Side : uint8_t { kAbove, kAtLeast, kAtMost, kBelow };

// With none of these, a claim must equal the exact value. An exact claim holds with any but a side.
struct Closeness {
  std::optional<Rounding> rounding;
  std::optional<int> places;         // With `rounding`, in place of those a claim is written to.
  std::optional<Decimal> tolerance;  // Relative, from 0 to below 1.
  std::optional<Side> side;          // In place of the rest. Only for a claim of one row.
};

// A number, p/q or null.
struct ClaimedNumber {
  // Also as people write one: $413,000, (413), 12.4%, $58.1T or 6.3 billion.
  static absl::StatusOr<ClaimedNumber> Read(const Cell& cell, NumberFormat format);

  bool Holds(const Value& computed, const Closeness& closeness) const;
  // Whether someone who had `mistaken` could have written this.
  bool CouldComeFrom(const Value& mistaken, const Closeness& closeness) const;

  // Its digits as an integer: 4167 for -41.67, and 14 for 14/3. It must not be null.
  Integer Digits() const;

  Value value;
  std::optional<int> places;  // Unset for null and for p/q, which are never rounded.
  std::string_view currency;
};

}  // namespace tablecheck
