// The kernels for vectors of numbers, against plain fractions.
#include "core/engine/numbers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/engine/functions/comparisons.h"
#include "tests/unit/samples.h"

namespace tablecheck {
namespace {

constexpr unsigned kSeeds = 3000;

enum class Form : uint8_t { kShort, kWide, kFractions };

Form FormOf(const Vector& numbers) {
  if (numbers.As<int64_t>() != nullptr) return Form::kShort;
  return numbers.As<Int128>() != nullptr ? Form::kWide : Form::kFractions;
}

Form NarrowestForm(const std::vector<Exact>& numbers, int32_t scale) {
  Form form = Form::kShort;
  for (const Exact& number : numbers) {
    const Rational units = number.value_or(0) * PowerOfTen(scale);
    if (abs(units) > PowerOfTen(38)) return Form::kFractions;
    if (!units.get_num().fits_slong_p()) form = Form::kWide;
  }
  return form;
}

std::vector<std::pair<Integer, int32_t>> UnitsAtEachEdge() {
  std::vector<std::pair<Integer, int32_t>> all;
  const Integer one = 1;
  for (const Integer& edge : std::vector<Integer>{0, one << 63, TenToThe(19), one << 64,
                                                  TenToThe(38), one << 127, one << 128}) {
    for (const int step : {-1, 0, 1}) {
      for (const int32_t scale : {0, 1, 20, 40}) {
        all.emplace_back(edge + step, scale);
        all.emplace_back(-edge + step, scale);
      }
    }
  }
  return all;
}

TEST(Decimal, IsExactOnBothSidesOfEachEdge) {
  for (const auto& [units, scale] : UnitsAtEachEdge()) {
    const Decimal one(units, scale);
    const Rational exact = units * PowerOfTen(-scale);
    ASSERT_EQ(one.ToRational(), exact);
    ASSERT_EQ(one.AsShort().has_value(), units.fits_slong_p());
    const Decimal trimmed = one.Trimmed();
    ASSERT_EQ(trimmed.ToRational(), exact);
    ASSERT_TRUE(trimmed.scale() == 0 || trimmed.ToUnits() % 10 != 0);
    for (const auto& [other_units, other_scale] : UnitsAtEachEdge()) {
      const Decimal other(other_units, other_scale);
      Decimal sum = one;
      sum += other;
      ASSERT_EQ(sum.ToRational(), exact + other.ToRational());
      ASSERT_EQ((one * other).ToRational(), exact * other.ToRational());
      ASSERT_EQ(one <=> other, cmp(exact, other.ToRational()) <=> 0);
    }
  }
}

TEST(NumberBuilder, IsExactInTheNarrowestForm) {
  std::set<Form> forms;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Sample> samples = RandomSamples(random, seed % 5);
    NumberBuilder builder(samples.size());
    std::vector<Exact> expected;
    int32_t scale = 0;
    for (size_t row = 0; row < samples.size(); ++row) {
      const Decimal number = samples[row].value.value_or(Fraction()).dividend;
      if (number.AsShort() && random() % 4 == 0) {
        // Floats have negative scales.
        const ShortDecimal large{number.AsShort()->units, -static_cast<int32_t>(random() % 40)};
        builder.Set(row, large);
        expected.emplace_back(large.units * PowerOfTen(-large.scale));
      } else {
        builder.Set(row, number);
        expected.emplace_back(number.ToRational());
        scale = std::max(scale, number.scale());
      }
    }
    const Vector numbers = std::move(builder).Finish(Type::kNumber, {});
    ASSERT_EQ(ExactsOf(numbers), expected) << "seed " << seed;
    ASSERT_EQ(numbers.scale, scale) << "seed " << seed;
    ASSERT_EQ(FormOf(numbers), NarrowestForm(expected, scale)) << "seed " << seed;
    forms.insert(FormOf(numbers));
  }
  EXPECT_EQ(forms.size(), 3U);
}

TEST(Rescaled, IsExactAndWidensOnlyIfItMust) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Sample> samples = RandomSamples(random, 3);
    const Vector numbers = NumbersOf(samples);
    for (const int32_t places : {0, 1, 2, 18, 19, 20, 38, 39}) {
      const int32_t scale = numbers.scale + places;
      const Vector rescaled = Rescaled(numbers, scale);
      ASSERT_EQ(ExactsOf(rescaled), ExactsOf(samples)) << "seed " << seed;
      ASSERT_EQ(FormOf(rescaled),
                std::max(FormOf(numbers), NarrowestForm(ExactsOf(samples), scale)))
          << "seed " << seed;
      ASSERT_TRUE(rescaled.scale == scale || FormOf(rescaled) == Form::kFractions);
    }
  }
}

TEST(Widened, IsExactInEachWiderForm) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Sample> samples = RandomSamples(random, 3);
    for (Vector numbers = NumbersOf(samples); FormOf(numbers) != Form::kFractions;) {
      const Form next = FormOf(numbers) == Form::kShort ? Form::kWide : Form::kFractions;
      numbers = Widened(numbers);
      ASSERT_EQ(FormOf(numbers), next) << "seed " << seed;
      ASSERT_EQ(ExactsOf(numbers), ExactsOf(samples)) << "seed " << seed;
    }
  }
}

TEST(Narrowed, IsExactOnBothSidesOfEachEdge) {
  const std::vector<std::pair<Int128, Rational>> edges = {{Int128{1} << 63, PowerOfTwo(63)},
                                                          {Int128{1} << 64, PowerOfTwo(64)},
                                                          {kMaxWideUnits, PowerOfTen(38)}};
  for (const auto& [edge, exact] : edges) {
    for (const int sign : {1, -1}) {
      for (const int step : {-1, 0, 1}) {
        Buffer<Int128> units(2, 100);
        units[1] = sign * edge + step;
        const std::vector<Exact> expected = {Rational(1), Rational((sign * exact + step) / 100)};
        const Vector numbers = Narrowed({.type = Type::kNumber, .values = units, .scale = 2});
        EXPECT_EQ(ExactsOf(numbers), expected);
        EXPECT_EQ(FormOf(numbers), NarrowestForm(expected, 2)) << *expected[1];
      }
    }
  }
}

TEST(Align, GivesOneFormAndScale) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Sample> ones = RandomSamples(random, 3);
    const std::vector<Sample> others = RandomSamples(random, 2);
    Vector one = NumbersOf(ones);
    Vector other = NumbersOf(others);
    Align(one, other);
    ASSERT_EQ(FormOf(one), FormOf(other)) << "seed " << seed;
    ASSERT_TRUE(one.scale == other.scale || FormOf(one) == Form::kFractions) << "seed " << seed;
    ASSERT_EQ(ExactsOf(one), ExactsOf(ones)) << "seed " << seed;
    ASSERT_EQ(ExactsOf(other), ExactsOf(others)) << "seed " << seed;
  }
}

// `right` may be one row, which stands for every row.
void ExpectComparesLikeFractions(std::span<const Sample> left, std::span<const Sample> right) {
  for (int truths = 0; truths < 8; ++truths) {
    const Comparison comparison{(truths & 1) != 0, (truths & 2) != 0, (truths & 4) != 0};
    const Vector result = Compare(NumbersOf(left), comparison, NumbersOf(right));
    for (size_t row = 0; row < left.size(); ++row) {
      const Exact& one = left[row].exact;
      const Exact& other = right[row % right.size()].exact;
      ASSERT_EQ(result.is_null(row), !one || !other) << "row " << row;
      ASSERT_EQ(result.Get<uint8_t>()[row] == 1,
                one && other && comparison.Holds(cmp(*one, *other) <=> 0))
          << "row " << row;
    }
  }
}

TEST(Compare, AgreesWithFractions) {
  for (unsigned seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::vector<Sample> left = RandomSamples(random, 4);
    std::vector<Sample> right = RandomSamples(random, 4);
    right[1] = left[1];
    ExpectComparesLikeFractions(left, right);
    for (const Sample& constant : std::span(right).first(2)) {
      if (constant.exact) ExpectComparesLikeFractions(left, {&constant, 1});
    }
  }
}

}  // namespace
}  // namespace tablecheck
