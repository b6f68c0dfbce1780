// The kernels for casts, IN and logic, against plain loops over one row at a time.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/str_split.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "tests/unit/samples.h"

namespace tablecheck {
namespace {

constexpr unsigned kSeeds = 2000;

using Truth = std::optional<bool>;
using Truths = std::vector<Truth>;

Truths TruthsOf(const Vector& booleans) {
  Truths truths;
  for (size_t row = 0; const uint8_t flag : booleans.Get<uint8_t>()) {
    const bool is_null = booleans.is_null(row++);
    EXPECT_LE(flag, is_null ? 0 : 1);
    truths.push_back(is_null ? Truth() : flag == 1);
  }
  return truths;
}

Vector BooleansOf(const Truths& truths) {
  Flags flags(truths.size());
  Flags valid(truths.size());
  for (size_t row = 0; row < truths.size(); ++row) {
    flags[row] = truths[row].value_or(false);
    valid[row] = truths[row].has_value();
  }
  return {Type::kBoolean, flags, std::ranges::count(valid, 0) == 0 ? Flags() : valid};
}

TEST(ToNumbers, IsExactForEverySpelling) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    TextStore store;
    Buffer<Cell> cells(4, Cell());
    std::vector<Exact> expected(cells.size());
    for (size_t row = 0; const Sample& sample : RandomSamples(random, cells.size())) {
      if (sample.value) {
        const Decimal& number = sample.value->dividend;
        const int exponent = random() % 4 == 0 ? static_cast<int>(random() % 41) - 20 : 0;
        const std::string& text = store.emplace_back(
            number.ToString() + (exponent == 0 ? "" : "e" + std::to_string(exponent)));
        cells[row] = random() % 2 == 0 ? Cell::Text(text) : Cell::Numeral(text);
        expected[row] = *sample.exact * sample.value->divisor.ToRational() * PowerOfTen(exponent);
      }
      ++row;
    }
    ASSERT_EQ(ExactsOf(ToNumbers(Vector::OfCells(Type::kMixed, cells), {}).value()), expected)
        << "seed " << seed;
  }
}

TEST(CellAt, SpellsEachNumberExactly) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Sample> samples = RandomSamples(random, 4);
    const Vector numbers = NumbersOf(samples);
    for (const Vector& vector : {numbers, WithCodes(numbers, random)}) {
      for (size_t row = 0; row < samples.size(); ++row) {
        TextStore store;
        const Cell cell = CellAt(vector, row, store).value();
        Exact spelt;
        if (!cell.is_null()) {
          const std::vector<std::string> parts = absl::StrSplit(PrintCell(cell), '/');
          const auto read = [](const std::string& text) {
            return Decimal(Numeral::Scan(text).value()).ToRational();
          };
          spelt = read(parts[0]) / (parts.size() > 1 ? read(parts[1]) : Rational(1));
        }
        ASSERT_EQ(spelt, samples[row].exact) << "seed " << seed;
      }
    }
  }
}

// This zone is five hours ahead of UTC at all times.
Zone FiveHoursAhead() { return Zone::Named("Etc/GMT-5").value(); }

TEST(ToInstants, IsExactAcrossTheEdgeOf64Bits) {
  for (const int32_t scale : {3, 6, 9}) {
    const auto shift = static_cast<int64_t>(kPowersOfTen[scale] * 5 * 3600);
    for (const int64_t units :
         {INT64_MIN, INT64_MIN + shift - 1, INT64_MIN + shift, -1L, 0L, INT64_MAX}) {
      const Vector clocks{Type::kTimestamp, Buffer<int64_t>(1, units), {}, scale};
      const std::vector<Exact> expected = {Rational(units * PowerOfTen(-scale) - 5 * 3600)};
      EXPECT_EQ(ExactsOf(ToInstants(clocks, FiveHoursAhead())), expected);
      EXPECT_EQ(ExactsOf(ToInstants(Rescaled(clocks, 9), FiveHoursAhead())), expected);
    }
  }
}

TEST(ToMoments, IsExactAcrossTheEdgeOf64Bits) {
  const std::vector<std::pair<std::string_view, Exact>> moments = {
      {"2262-04-11 23:47:16.854775807", Rational((PowerOfTwo(63) - 1) * PowerOfTen(-9))},
      {"2262-04-11 23:47:16.854775808", Rational(PowerOfTwo(63) * PowerOfTen(-9))},
      {"1677-09-21 00:12:43.145224192", Rational(-PowerOfTwo(63) * PowerOfTen(-9))},
      {"1677-09-21 00:12:43.145224191", Rational((-PowerOfTwo(63) - 1) * PowerOfTen(-9))},
      {"1969-12-31 23:59:59.75", Rational(-1, 4)},
      {"9999-12-31", Rational(253'402'214'400)},
      {"2025-02-30", std::nullopt}};
  for (const auto& [one, one_exact] : moments) {
    for (const auto& [other, other_exact] : moments) {
      const std::array cells = {Cell::Text(one), Cell::Text(other)};
      const Vector texts = Vector::OfCells(Type::kUntyped, Buffer<Cell>::Borrowing(cells));
      std::vector<Exact> expected = {one_exact, other_exact};
      EXPECT_EQ(ExactsOf(ToMoments(texts, Type::kTimestamp, FiveHoursAhead())), expected);
      for (Exact& seconds : expected) {
        if (seconds) *seconds -= 5 * 3600;
      }
      EXPECT_EQ(ExactsOf(ToMoments(texts, Type::kInstant, FiveHoursAhead())), expected);
    }
  }
}

TEST(ValueSet, AgreesWithASetOfFractions) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Sample> listed = RandomSamples(random, 1 + seed % 20);
    std::vector<Sample> sought = RandomSamples(random, 6);
    sought[0] = listed[0];
    ValueSet list;
    ASSERT_EQ(list.Add(NumbersOf(listed)), absl::OkStatus());
    std::set<Exact> known;
    for (const Sample& sample : listed) known.insert(sample.exact);
    Truths expected;
    for (const Exact& number : ExactsOf(sought)) {
      expected.push_back(number ? known.contains(number) : Truth());
    }
    ASSERT_EQ(TruthsOf(list.Has(NumbersOf(sought)).value()), expected) << "seed " << seed;
  }
}

TEST(NullWhere, KeepsTheOtherRowsInEveryForm) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Random random(seed);
    const std::vector<Sample> samples = RandomSamples(random, 4);
    std::vector<Exact> expected = ExactsOf(samples);
    Truths condition;
    for (Exact& number : expected) {
      if (condition.emplace_back(random() % 3 == 0).value()) number.reset();
    }
    ASSERT_EQ(ExactsOf(NullWhere(NumbersOf(samples), BooleansOf(condition))), expected)
        << "seed " << seed;
  }
}

TEST(Logic, FollowsTheTruthTablesOfSql) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const size_t size = 1 + random() % 70;
    Truths all(size, true);
    Truths any(size, false);
    Truths first(size);
    std::vector<Vector> terms;
    while (terms.size() <= seed % 4) {
      const bool has_nulls = random() % 2 == 0;
      Truths term(size);
      Truths negated(size);
      Truths is_null(size, true);
      std::vector<uint32_t> true_rows;
      for (uint32_t row = 0; row < size; ++row) {
        if (!has_nulls || random() % 3 != 0) {
          term[row] = random() % 2 == 0;
          negated[row] = !*term[row];
          is_null[row] = false;
        }
        if (all[row] != false && term[row] != true) all[row] = term[row];
        if (any[row] != true && term[row] != false) any[row] = term[row];
        if (!first[row]) first[row] = term[row];
        if (term[row] == true) true_rows.push_back(row);
      }
      const Vector& booleans = terms.emplace_back(BooleansOf(term));
      ASSERT_EQ(TruthsOf(Not(booleans)), negated);
      ASSERT_EQ(TruthsOf(IsNull(booleans)), is_null);
      ASSERT_EQ(AnyTrue(booleans), !true_rows.empty());
      ASSERT_TRUE(std::ranges::equal(TrueRows(booleans), true_rows));
    }
    ASSERT_EQ(TruthsOf(And(terms)), all);
    ASSERT_EQ(TruthsOf(Or(terms)), any);
    ASSERT_EQ(TruthsOf(Coalesce(terms)), first);
    Truths differs(size);
    for (size_t row = 0; row < size; ++row) differs[row] = (all[row] == true) != (any[row] == true);
    ASSERT_EQ(TruthsOf(Disagree(And(terms), Or(terms))), differs);
  }
}

}  // namespace
}  // namespace tablecheck
