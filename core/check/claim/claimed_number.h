// A claimed value, and how close it must be.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/values/rounding.h"
#include "core/values/spellings.h"

namespace tablecheck {

// With none of these, a claim must equal the exact value. An exact claim holds with any.
struct Closeness {
  std::optional<Rounding> rounding;
  std::optional<int> places;         // With `rounding`, in place of those a claim is written to.
  std::optional<Decimal> tolerance;  // Relative, from 0 to below 1.
};

// A report is often written with points whatever its source has. This gives the format to read its
// `text` in: the plain one is safe unless the point could separate thousands.
NumberFormat FormatOfClaim(std::string_view text, NumberFormat format);

// A number, p/q or null.
struct Claimed {
  static absl::StatusOr<Claimed> Read(const Cell& cell, NumberFormat format);

  // Also as people write one: $1,234.50, 12.4% or 1.3M.
  static absl::StatusOr<Claimed> ReadProse(const Cell& cell, NumberFormat format);

  bool Holds(const Value& computed, const Closeness& closeness) const;
  // Whether someone who had `mistaken` could have written this.
  bool CouldComeFrom(const Value& mistaken, const Closeness& closeness) const;

  // Its digits as an integer: 4167 for -41.67, and 14 for 14/3. It must not be null.
  Integer Digits() const;

  Value value;
  std::optional<int> places;  // Unset for null and for p/q, which are never rounded.
  std::string text;
};

}  // namespace tablecheck
