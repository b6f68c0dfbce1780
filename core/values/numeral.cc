#include "core/values/numeral.h"

#include <algorithm>
#include <utility>

namespace tablecheck {
namespace {

constexpr int64_t kExponentCeiling = 1'000'000'000'000;

char TakeOneOf(std::string_view& text, char one, char other) {
  if (text.empty() || (text[0] != one && text[0] != other)) return 0;
  const char taken = text[0];
  text.remove_prefix(1);
  return taken;
}

std::string_view TakeDigits(std::string_view& text) {
  size_t size = 0;
  while (size < text.size() && text[size] >= '0' && text[size] <= '9') ++size;
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

}  // namespace

std::optional<Numeral> Numeral::Scan(std::string_view text) {
  Numeral numeral;
  numeral.sign = TakeOneOf(text, '-', '+');
  numeral.whole = TakeDigits(text);
  numeral.has_point = TakeOneOf(text, '.', '.') != 0;
  numeral.fraction = TakeDigits(text);
  if (numeral.whole.empty() && numeral.fraction.empty()) return std::nullopt;
  numeral.has_exponent = TakeOneOf(text, 'e', 'E') != 0;
  if (numeral.has_exponent) {
    const bool negative = TakeOneOf(text, '-', '+') == '-';
    const std::string_view digits = TakeDigits(text);
    if (digits.empty()) return std::nullopt;
    for (const char digit : digits) {
      numeral.exponent = std::min(numeral.exponent * 10 + (digit - '0'), kExponentCeiling);
    }
    if (negative) numeral.exponent = -numeral.exponent;
  }
  if (!text.empty()) return std::nullopt;
  return numeral;
}

bool Numeral::IsJson() const {
  return sign != '+' && !whole.empty() && (whole.size() == 1 || whole[0] != '0') &&
         has_point != fraction.empty();
}

std::optional<int64_t> Numeral::SafeInteger() const {
  // How many more digits stand before the point, once the exponent has moved it.
  int64_t before_point = static_cast<int64_t>(whole.size()) + exponent;
  int64_t value = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (before_point-- > 0) {
        value = value * 10 + (digit - '0');
        if (value > kMaxSafeInteger) return std::nullopt;
      } else if (digit != '0') {
        return std::nullopt;
      }
    }
  }
  for (; before_point > 0 && value != 0; --before_point) {
    value *= 10;
    if (value > kMaxSafeInteger) return std::nullopt;
  }
  return sign == '-' ? -value : value;
}

std::optional<ShortDecimal> ScanWords(std::string_view text) {
  constexpr int64_t kLimit = 1'000'000'000'000'000'000;
  __int128 units = 0;
  int32_t scale = -1;  // Until the point.
  // The first word is the short one, so that each load is within the text.
  size_t size = (text.size() - 1) % kWordBytes + 1;
  for (size_t start = 0; start < text.size(); start += std::exchange(size, kWordBytes)) {
    uint64_t digits = (LoadWord({text.data() + start, kWordBytes}) ^ '0' * kEachByte)
                      << (8 * (kWordBytes - size));
    const uint64_t others = ((digits + (0x80 - 10) * kEachByte) | digits) & 0x80 * kEachByte;
    if (others != 0) {
      const size_t point = start + size - 1 - std::countl_zero(others) / 8;
      if ((others & (others - 1)) != 0 || scale >= 0 || text[point] != '.' || point == 0 ||
          point == text.size() - 1) {
        return std::nullopt;
      }
      scale = static_cast<int32_t>(text.size() - 1 - point);
      const uint64_t before_point = (others >> 7) - 1;
      digits = (digits & before_point) << 8 | (digits & ~before_point << 8);
    }
    units = units * (others != 0 ? 10'000'000 : 100'000'000) + JoinDigits(digits);
  }
  if (units >= kLimit) return std::nullopt;
  return ShortDecimal{static_cast<int64_t>(units), std::max(scale, 0)};
}

}  // namespace tablecheck
