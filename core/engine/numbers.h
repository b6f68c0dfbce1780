// Vectors of numbers. Each is in the narrowest of three forms that holds all its rows: 64-bit
// units, 128-bit units, or fractions. Nothing here takes codes.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/engine/vector.h"

namespace tablecheck {

Fraction NumberAt(const Vector& numbers, size_t row);
inline Value ValueAt(const Vector& numbers, size_t row) {
  return numbers.is_null(row) ? Value() : NumberAt(numbers, row);
}

// Whether some are known only by their bounds.
bool HasBounds(const Vector& numbers);
Vector VectorOf(std::span<const Value> values, Type type = Type::kNumber);

// The same numbers at a scale no smaller than theirs, in a wider form if that is needed.
Vector Rescaled(const Vector& numbers, int32_t scale);
// The same numbers in the next wider form. Fractions have none.
Vector Widened(const Vector& numbers);
// The same numbers in 64 bits if they fit, given 128-bit units of any size.
Vector Narrowed(Vector numbers);
// Brings two vectors to one form and, unless that is fractions, one scale.
void Align(Vector& one, Vector& other);

// Gathers numbers of any scale into one vector. Set each row once, and null rows to zero.
class NumberBuilder {
 public:
  explicit NumberBuilder(size_t size) : units_(size), scales_(size) {}

  // The scale may be negative, down to that of a float.
  void Set(size_t row, ShortDecimal number) {
    units_[row] = number.units;
    scales_[row] = number.scale;
  }
  void Set(size_t row, const Decimal& number);

  // Gives up the rows from `size` on, which were never set.
  void Shrink(size_t size) {
    units_ = units_.Slice(0, size);
    scales_ = scales_.Slice(0, size);
  }

  Vector Finish(Type type, Flags valid) &&;

 private:
  bool TryShort(int32_t scale);
  std::optional<Buffer<Int128>> TryWide(int32_t scale) const;
  Buffer<Fraction> AsFractions() const;

  Buffer<int64_t> units_;
  Buffer<int32_t> scales_;
  std::vector<std::pair<size_t, Decimal>> long_numbers_;  // With their rows, where units_ is zero.
};

}  // namespace tablecheck
