#include "core/engine/accumulator.h"

namespace tablecheck {

bool Accumulator::TryAlignAndAdd(const Decimal& number) {
  if (const std::optional<ShortDecimal> first = number.AsShort(); count_ == 0) {
    if (!first) return false;
    scale_ = first->scale;
    min_ = max_ = first->units;
  }
  if (const int32_t scale = number.scale(); scale > scale_) {
    const std::optional<int64_t> sum = Decimal(sum_, scale_).ShortUnitsAt(scale);
    const std::optional<int64_t> min = Decimal(min_, scale_).ShortUnitsAt(scale);
    const std::optional<int64_t> max = Decimal(max_, scale_).ShortUnitsAt(scale);
    if (!sum || !min || !max) return false;
    sum_ = *sum;
    min_ = *min;
    max_ = *max;
    scale_ = scale;
  }
  const std::optional<int64_t> units = number.ShortUnitsAt(scale_);
  return units && TryAdd({*units, scale_});
}

size_t Accumulator::AddUnaligned(const Decimal& number) {
  if (!wide_ && TryAlignAndAdd(number)) return 0;
  const size_t bytes_before = wide_ ? wide_->bytes() : 0;
  if (!wide_) wide_ = std::make_unique<Wide>(Wide{sum(), min(), max()});
  scale_ = kNoScale;
  wide_->sum += number;
  if (count_ == 0 || number < wide_->min) wide_->min = number;
  if (count_ == 0 || number > wide_->max) wide_->max = number;
  ++count_;
  return wide_->bytes() - bytes_before;  // If it has shrunk, this wraps, and so subtracts.
}

}  // namespace tablecheck
