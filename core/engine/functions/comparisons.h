#pragma once

#include <compare>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/engine/key_index.h"
#include "core/engine/vector.h"

namespace tablecheck {

// The outcomes that make a comparison true.
struct Comparison {
  bool Holds(std::strong_ordering order) const {
    return std::is_lt(order) ? if_less : (std::is_eq(order) ? if_equal : if_greater);
  }

  // The same with its sides exchanged.
  Comparison Mirrored() const { return {if_greater, if_equal, if_less}; }
  bool is_bound() const { return if_less != if_greater; }
  bool operator==(const Comparison&) const = default;

  bool if_less = false;
  bool if_equal = false;
  bool if_greater = false;
};

inline constexpr Comparison kLess{.if_less = true};
inline constexpr Comparison kAtMost{.if_less = true, .if_equal = true};
inline constexpr Comparison kGreater{.if_greater = true};
inline constexpr Comparison kEqual{.if_equal = true};
inline constexpr Comparison kAtLeast{.if_equal = true, .if_greater = true};

// Both are text, both booleans, or both numbers, as temporal values also are. `right` may be one
// row that is not null, which stands for every row.
Vector Compare(Vector left, Comparison comparison, Vector right);

// IS NOT DISTINCT FROM, of two vectors of one type.
absl::StatusOr<Vector> AreSame(const Vector& one, const Vector& other);

// For each text, what `test` says of it.
Vector TestText(const Vector& texts, absl::FunctionRef<bool(std::string_view)> test);

// The list of an IN. Seeking a value costs the same however many there are. Once it is filled, any
// number of threads may use it.
class ValueSet {
 public:
  // If `ignores_case`, it holds only text, and also ignores outer spaces.
  explicit ValueSet(bool ignores_case = false) : ignores_case_(ignores_case) {}

  absl::Status Add(const Vector& values);
  absl::Status Add(std::span<const Key> keys);
  // Null for null.
  absl::StatusOr<Vector> Has(const Vector& values) const;

 private:
  absl::StatusOr<Buffer<Key>> Keys(const Vector& values, TextStore& store) const;

  bool ignores_case_;
  Budget unlimited_;
  KeyIndex keys_{unlimited_};
};

}  // namespace tablecheck
