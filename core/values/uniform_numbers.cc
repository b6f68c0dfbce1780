#include "core/values/uniform_numbers.h"

#include <algorithm>
#include <array>

#include "core/base/short_text.h"
#include "core/base/simd.h"

#define HWY_TARGET_INCLUDE "core/values/uniform_numbers.cc"
#include <hwy/foreach_target.h>
// It must come second.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tablecheck::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A few texts, each as one word with its first byte lowest.
struct ShortTexts {
  static constexpr size_t kCount = 64;

  std::array<uint64_t, kCount> words;
  std::array<uint64_t, kCount> sizes;
};

HWY_INLINE bool ReadWords(const ShortTexts& texts, size_t scale, size_t least_size,
                          int64_t* units) {
  const hn::ScalableTag<uint64_t> lanes;
  const hn::Repartition<uint8_t, decltype(lanes)> bytes;
  const hn::Repartition<int8_t, decltype(lanes)> signed_bytes;
  const hn::Repartition<int16_t, decltype(lanes)> pairs;
  const hn::Repartition<int32_t, decltype(lanes)> fours;
  const hn::Repartition<uint32_t, decltype(lanes)> unsigned_fours;
  const hn::RebindToSigned<decltype(lanes)> numbers;
  const auto all = [&](uint64_t value) HWY_ATTR { return hn::Set(lanes, value); };
  const uint64_t point = scale > 0 ? uint64_t{1} << 8 * (kWordBytes - 1 - scale) : 0;
  const auto before_point = all(scale > 0 ? point - 1 : 0);
  // Each byte may be a digit, but for the point's, which must be none.
  const auto greatest = hn::BitCast(bytes, all(9 * (kEachByte - point)));
  const auto least = hn::Set(numbers, static_cast<int64_t>(least_size));
  const auto zero = hn::Zero(lanes);
  auto faults = zero;
  for (size_t i = 0; i < ShortTexts::kCount; i += hn::Lanes(lanes)) {
    auto word = hn::Xor(hn::LoadU(lanes, &texts.words[i]), all('0' * kEachByte));
    const auto is_negative = hn::Eq(hn::And(word, all(0xFF)), all('-' ^ '0'));
    const auto sign = hn::VecFromMask(lanes, is_negative);
    word = hn::IfThenElse(is_negative, hn::ShiftRight<8>(word), word);
    const auto size = hn::Add(hn::LoadU(lanes, &texts.sizes[i]), sign);
    const auto shift = hn::And(hn::ShiftLeft<3>(hn::Sub(zero, size)), all(63));
    const auto digits = hn::Xor(hn::Shl(word, shift), all(point * ('.' ^ '0')));
    const auto is_short = hn::RebindMask(lanes, hn::Lt(hn::BitCast(numbers, size), least));
    const auto is_long = hn::RebindMask(lanes, hn::Gt(hn::BitCast(numbers, size), least));
    const auto has_leading_zero = hn::And(is_long, hn::Eq(hn::And(word, all(0xFF)), zero));
    const auto is_negative_zero = hn::And(is_negative, hn::Eq(digits, zero));
    faults = hn::Or3(
        faults, hn::BitCast(lanes, hn::SaturatedSub(hn::BitCast(bytes, digits), greatest)),
        hn::VecFromMask(lanes, hn::Or(is_short, hn::Or(has_leading_zero, is_negative_zero))));
    if (units == nullptr) continue;
    // The digits before the point move up into its place, and then neighbours are joined.
    const auto closed =
        hn::Or(hn::ShiftLeft<8>(hn::And(digits, before_point)), hn::AndNot(before_point, digits));
    const auto of_two = hn::SatWidenMulPairwiseAdd(
        pairs, hn::BitCast(bytes, closed), hn::BitCast(signed_bytes, hn::Set(pairs, 0x010A)));
    const auto of_four =
        hn::WidenMulPairwiseAdd(fours, of_two, hn::BitCast(pairs, hn::Set(fours, 0x10064)));
    const auto whole =
        hn::Add(hn::MulEven(hn::BitCast(unsigned_fours, of_four), hn::Set(unsigned_fours, 10'000)),
                hn::ShiftRight<32>(hn::BitCast(lanes, of_four)));
    hn::StoreU(hn::BitCast(numbers, hn::Sub(hn::Xor(whole, sign), sign)), numbers, units + i);
  }
  return hn::AllTrue(lanes, hn::Eq(faults, zero));
}

bool ReadUniformNumbers(std::span<const Cell> cells, size_t scale, int64_t* units) {
  if (scale > kWordBytes - 2) return false;
  const size_t least_size = scale > 0 ? scale + 2 : 1;
  const uint64_t zero = LoadWord(std::string_view("0.000000", least_size));
  ShortTexts texts;
  std::array<int64_t, ShortTexts::kCount> last_units;
  for (size_t start = 0; start < cells.size(); start += ShortTexts::kCount) {
    const size_t count = std::min(ShortTexts::kCount, cells.size() - start);
    for (size_t i = 0; i < count; ++i) {
      const Cell& cell = cells[start + i];
      const std::string_view text = cell.text();
      const bool is_short = cell.kind() == Cell::Kind::kText && text.size() - 1 < kWordBytes;
      if (!is_short && !cell.is_null()) return false;
      texts.words[i] = is_short ? LoadWord(text) : zero;
      texts.sizes[i] = is_short ? text.size() : least_size;
    }
    std::fill(texts.words.begin() + count, texts.words.end(), zero);
    std::fill(texts.sizes.begin() + count, texts.sizes.end(), least_size);
    const bool is_last = units != nullptr && count < ShortTexts::kCount;
    int64_t* const own = units != nullptr ? units + start : nullptr;
    if (!ReadWords(texts, scale, least_size, is_last ? last_units.data() : own)) return false;
    if (is_last) std::copy_n(last_units.begin(), count, own);
  }
  return true;
}

}  // namespace tablecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tablecheck {

HWY_EXPORT(ReadUniformNumbers);

bool ScanUniformNumbers(std::span<const Cell> cells, size_t scale, int64_t* units) {
  return HWY_DYNAMIC_DISPATCH(ReadUniformNumbers)(cells, scale, units);
}

}  // namespace tablecheck
#endif
