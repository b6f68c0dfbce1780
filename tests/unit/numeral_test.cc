// The quick way to read a number, against the general one.
#include "core/values/numeral.h"

#include <gtest/gtest.h>

#include <random>

#include "core/values/decimal.h"

namespace tablecheck {
namespace {

void ExpectScansLikeNumeral(const std::string& text) {
  const std::optional<Numeral> numeral = Numeral::Scan(text);
  const bool is_usual =
      numeral && numeral->IsPlain() && text.size() <= (text.starts_with('-') ? 25U : 24U) &&
      abs(Decimal(*numeral).ToRational()) < PowerOfTen(18 - static_cast<int>(numeral->places()));
  const std::optional<ShortDecimal> usual = ScanShortDecimal(text);
  ASSERT_EQ(usual.has_value(), is_usual) << text;
  if (usual) {
    ASSERT_EQ(Decimal(usual->units, usual->scale).ToString(), Decimal(*numeral).ToString());
  }
}

TEST(ScanShortDecimal, AgreesWithNumeralForAnyByteInAnyPlace) {
  for (const std::string whole : {"99999999999999999999", "-10293847561029384756", "1.234567890",
                                  "12345.67890", "-0.000009999999999999999999"}) {
    for (size_t size = 0; size <= whole.size() && !HasFailure(); ++size) {
      ExpectScansLikeNumeral(whole.substr(0, size));
      for (size_t at = 0; at < size; ++at) {
        for (int byte = 0; byte < 256; ++byte) {
          std::string text = whole.substr(0, size);
          text[at] = static_cast<char>(byte);
          ExpectScansLikeNumeral(text);
        }
      }
    }
  }
}

TEST(ScanShortDecimal, TakesEighteenSignificantDigitsInTwentyFourCharacters) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(0);
  for (int trial = 0; trial < 20'000 && !HasFailure(); ++trial) {
    std::string digits(1 + random() % 20, '0');
    for (char& digit : digits) digit = "0001234567899999"[random() % 16];
    const std::string text =
        Decimal(Integer(digits, 10), static_cast<int>(random() % 25)).ToString();
    ExpectScansLikeNumeral(text);
    ExpectScansLikeNumeral("-" + text);
  }
}

}  // namespace
}  // namespace tablecheck
