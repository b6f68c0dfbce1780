#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "core/values/decimal.h"

namespace tablecheck {

// What is known of one column in one group. The numbers are zero until there is one.
class Accumulator {
 public:
  // Give it only numbers, or only other cells. Returns how many bytes it has grown by.
  size_t AddNumber(ShortDecimal number) {
    return TryAdd(number) ? 0 : AddUnaligned(Decimal(number.units, number.scale));
  }
  size_t AddNumber(const Decimal& number) {
    const std::optional<ShortDecimal> usual = number.AsShort();
    return usual ? AddNumber(*usual) : AddUnaligned(number);
  }
  // The usual case of AddNumber. It does nothing if it gives false.
  bool TryAdd(ShortDecimal number) {
    int64_t sum = 0;
    if (number.scale != scale_ || __builtin_add_overflow(sum_, number.units, &sum)) return false;
    sum_ = sum;
    min_ = std::min(min_, number.units);
    max_ = std::max(max_, number.units);
    ++count_;
    return true;
  }
  void AddOther() { ++count_; }
  void CountDistinct() { ++distinct_count_; }

  int64_t count() const { return count_; }
  int64_t distinct_count() const { return distinct_count_; }
  // It has as many places as any number had.
  Decimal sum() const { return wide_ ? wide_->sum : Scaled(sum_); }
  Decimal min() const { return wide_ ? wide_->min : Scaled(min_); }
  Decimal max() const { return wide_ ? wide_->max : Scaled(max_); }

 private:
  struct Wide {
    size_t bytes() const {
      return sizeof(Wide) + sum.heap_bytes() + min.heap_bytes() + max.heap_bytes();
    }

    Decimal sum;
    Decimal min;
    Decimal max;
  };

  // No number has this scale, so TryAdd turns down the first number, and all once wide_ is set.
  static constexpr int32_t kNoScale = -1;

  Decimal Scaled(int64_t units) const { return Decimal(units, std::max(scale_, 0)); }
  bool TryAlignAndAdd(const Decimal& number);
  size_t AddUnaligned(const Decimal& number);

  int64_t count_ = 0;
  // These three are in units of 10^-scale_, until one outgrows its word and wide_ takes over.
  int64_t sum_ = 0;
  int64_t min_ = 0;
  int64_t max_ = 0;
  int32_t scale_ = kNoScale;
  uint32_t distinct_count_ = 0;  // As wide as the ids of a KeyIndex.
  std::unique_ptr<Wide> wide_;
};

}  // namespace tablecheck
