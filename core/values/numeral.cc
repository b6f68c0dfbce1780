#include "core/values/numeral.h"

#include <algorithm>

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

std::optional<ShortDecimal> ScanDigitByDigit(std::string_view text) {
  ShortDecimal number{0, 0};
  for (size_t i = 0; i < text.size(); ++i) {
    const unsigned digit = static_cast<unsigned char>(text[i]) - '0';
    if (digit <= 9) {
      number.units = number.units * 10 + digit;
    } else if (text[i] == '.' && number.scale == 0 && i > 0 && i + 1 < text.size()) {
      number.scale = static_cast<int32_t>(text.size() - i - 1);
    } else {
      return std::nullopt;
    }
  }
  return number;
}

}  // namespace tablecheck
