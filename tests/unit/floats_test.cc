// A float counts as the decimal that std::to_chars writes for it.
#include "core/values/floats.h"

#include <gtest/gtest.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/engine/functions/casts.h"
#include "tests/unit/samples.h"

namespace tablecheck {
namespace {

template <typename Float>
Rational AsWritten(Float value) {
  std::array<char, 32> text;
  const char* end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  return Decimal(Numeral::Scan({text.data(), end}).value()).ToRational();
}

template <typename Float>
Float AnyFinite(Random& random) {
  while (true) {
    const auto value = std::bit_cast<std::array<Float, 8 / sizeof(Float)>>(random())[0];
    if (std::isfinite(value)) return value;
  }
}

template <typename Float>
void ExpectShortestAsWritten() {
  using Limits = std::numeric_limits<Float>;
  std::vector<Float> values = {0, Limits::max()};
  const auto add_with_neighbours = [&](Float value) {
    values.insert(values.end(),
                  {std::nextafter(value, Float{0}), value, std::nextafter(value, Limits::max())});
  };
  // Below a power of two, floats are twice as close together.
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; ++power) {
    add_with_neighbours(std::ldexp(Float{1}, power));
  }
  for (int power = Limits::min_exponent10; power <= Limits::max_exponent10; ++power) {
    add_with_neighbours(static_cast<Float>(std::pow(10.0L, power)));
  }
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  for (Random random(0); values.size() < 20'000;) values.push_back(AnyFinite<Float>(random));
  for (const Float size : values) {
    for (const Float value : {size, -size}) {
      const ShortDecimal shortest = ShortestDecimal(value);
      ASSERT_EQ(Rational(shortest.units * PowerOfTen(-shortest.scale)), AsWritten(value)) << value;
      ASSERT_TRUE(shortest.units % 10 != 0 || (value == 0 && shortest.scale == 0)) << value;
    }
  }
}

TEST(ShortestDecimal, AgreesWithToCharsForDoubles) { ExpectShortestAsWritten<double>(); }
TEST(ShortestDecimal, AgreesWithToCharsForFloats) { ExpectShortestAsWritten<float>(); }

// Mostly decimals of up to 17 digits, since columns of up to 15 have a quick path.
template <typename Float>
void ExpectColumnsAsWritten() {
  for (unsigned seed = 0; seed < 10'000; ++seed) {
    Random random(seed);
    const auto limit = static_cast<uint64_t>(kPowersOfTen[1 + random() % 17]);
    const uint64_t max_places = random() % 18;
    Buffer<Float> values(1 + seed % 5);
    std::vector<Exact> expected;
    for (Float& value : values) {
      const uint64_t units = random() % 4 == 0 ? limit - random() % 3 : random() % limit;
      const auto unit = static_cast<Float>(kPowersOfTen[random() % (max_places + 1)]);
      value = static_cast<Float>(units) / unit * (random() % 2 == 0 ? 1 : -1);
      if (random() % 16 == 0) value = std::nextafter(value, Float{0});
      if (random() % 32 == 0) value = AnyFinite<Float>(random);
      expected.emplace_back(AsWritten(value));
    }
    ASSERT_EQ(ExactsOf(FromFloats({Type::kFloat, values}, {}).value()), expected)
        << "seed " << seed;
  }
}

TEST(FromFloats, AgreesWithToCharsForDoubles) { ExpectColumnsAsWritten<double>(); }
TEST(FromFloats, AgreesWithToCharsForFloats) { ExpectColumnsAsWritten<float>(); }

TEST(FromFloats, RefusesTheFirstNonFiniteRowThatIsNoNullToken) {
  const std::array<double, 3> values = {0.5, std::nan(""), -HUGE_VAL};
  const Vector floats{Type::kFloat, Buffer<double>::Borrowing(values)};
  const std::array<std::string, 2> tokens = {"NaN", "-inf"};
  EXPECT_EQ(RowOf(FromFloats(floats, {}).status()), 1U);
  EXPECT_EQ(RowOf(FromFloats(floats, std::span(tokens).first(1)).status()), 2U);
  EXPECT_EQ(ExactsOf(FromFloats(floats, tokens).value()),
            (std::vector<Exact>{Rational(1, 2), std::nullopt, std::nullopt}));
}

}  // namespace
}  // namespace tablecheck
