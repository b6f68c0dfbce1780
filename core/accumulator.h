#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "core/decimal.h"

namespace tablecheck {

// What is known of one column in one group. The numbers are zero until there is one.
class Accumulator {
 public:
  // Give it only numbers, or only other cells. Returns how many bytes it has grown by.
  size_t AddNumber(ShortDecimal number) {
    if (number.scale == scale_ && !wide_ && TryAdd(number.units)) [[likely]] {
      return 0;
    }
    return AddUnaligned(Decimal(number.units, number.scale));
  }
  size_t AddNumber(const Decimal& number) {
    const std::optional<ShortDecimal> usual = number.AsShort();
    return usual ? AddNumber(*usual) : AddUnaligned(number);
  }
  void AddOther() { ++count_; }
  void CountDistinct() { ++distinct_count_; }

  int64_t count() const { return count_; }
  int64_t distinct_count() const { return distinct_count_; }
  // It has as many places as any number had.
  Decimal sum() const { return wide_ ? wide_->sum : Decimal(sum_, scale_); }
  Decimal min() const { return wide_ ? wide_->min : Decimal(min_, scale_); }
  Decimal max() const { return wide_ ? wide_->max : Decimal(max_, scale_); }

 private:
  struct Wide {
    size_t bytes() const {
      return sizeof(Wide) + sum.heap_bytes() + min.heap_bytes() + max.heap_bytes();
    }

    Decimal sum;
    Decimal min;
    Decimal max;
  };

  bool TryAdd(int64_t units) {
    int64_t sum = 0;
    if (__builtin_add_overflow(sum_, units, &sum)) return false;
    sum_ = sum;
    min_ = count_ == 0 ? units : std::min(min_, units);
    max_ = count_ == 0 ? units : std::max(max_, units);
    ++count_;
    return true;
  }
  bool TryAlignAndAdd(const Decimal& number);
  size_t AddUnaligned(const Decimal& number);

  int64_t count_ = 0;
  int64_t distinct_count_ = 0;
  // These three are in units of 10^-scale_, until one outgrows its word and wide_ takes over.
  int64_t sum_ = 0;
  int64_t min_ = 0;
  int64_t max_ = 0;
  int32_t scale_ = 0;
  std::unique_ptr<Wide> wide_;
};

}  // namespace tablecheck
