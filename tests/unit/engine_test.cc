// Each quick path of the engine, at its edges, against plain fractions and sets.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "core/engine/accumulator.h"
#include "core/engine/key_index.h"

namespace tablecheck {
namespace {

void ExpectScansLikeNumeral(const std::string& text) {
  const std::optional<Numeral> numeral = Numeral::Scan(text);
  const std::optional<ShortDecimal> usual = ScanShortDecimal(text);
  const bool fits = text.size() <= (text.starts_with('-') ? 19 : 18);
  ASSERT_EQ(usual.has_value(), numeral && numeral->IsPlain() && fits) << text;
  if (usual && numeral) {
    EXPECT_EQ(Decimal(usual->units, usual->scale).ToString(), Decimal(*numeral).ToString());
  }
}

TEST(ScanShortDecimal, AgreesWithNumeralForAnyByteInAnyPlace) {
  for (const std::string whole : {"98765432109876543210", "-10293847561029384756", "1.234567890",
                                  "0.999999999", "12345.67890"}) {
    for (size_t size = 0; size <= whole.size(); ++size) {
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

TEST(Accumulator, IsExactWhereMachineWordsRunOut) {
  const std::vector<Decimal> edges = {
      Decimal(0),
      Decimal(1),
      Decimal(-1),
      Decimal(INT64_MAX),
      Decimal(INT64_MIN),
      Decimal(INT64_MAX / 10),
      Decimal(INT64_MAX / 10 + 1),
      Decimal(INT64_MIN / 10),
      Decimal(7, 1),
      Decimal(-9, 1),
      Decimal(1, 18),
      Decimal(1, 19),
      Decimal(INT64_MAX, 2),
      Decimal(Integer(INT64_MAX) + 1, 0),
  };
  for (size_t choice = 0; choice < edges.size() * edges.size() * edges.size(); ++choice) {
    Accumulator accumulator;
    std::vector<Rational> values;
    for (size_t rest = choice; values.size() < 3; rest /= edges.size()) {
      accumulator.AddNumber(edges[rest % edges.size()]);
      values.push_back(edges[rest % edges.size()].ToRational());
    }
    ASSERT_EQ(accumulator.count(), 3);
    ASSERT_EQ(accumulator.sum().ToRational(), Rational(values[0] + values[1] + values[2]))
        << choice;
    ASSERT_EQ(accumulator.min().ToRational(), std::ranges::min(values)) << choice;
    ASSERT_EQ(accumulator.max().ToRational(), std::ranges::max(values)) << choice;
  }
}

TEST(KeyIndex, KeepsApartCellsThatShareTheirBits) {
  std::vector<std::string> texts;
  for (size_t size = 0; size <= 10; ++size) {
    texts.emplace_back(size, '\0');
    for (size_t at = 0; at < size; ++at) texts.emplace_back(size, '\0')[at] = '\1';
  }
  std::vector<Cell> cells = {Cell(),          Cell::Boolean(false), Cell::Boolean(true),
                             Cell::Number(0), Cell::Number(1),      Cell::Number(1, 1),
                             Cell::Number(-1)};
  for (const std::string& text : texts) {
    cells.push_back(Cell::Text(text));
    cells.push_back(Cell::Numeral(text));
  }
  for (const size_t width : {1, 2}) {
    KeyIndex index(width);
    for (int pass = 0; pass < 2; ++pass) {
      for (uint32_t id = 0; id < cells.size(); ++id) {
        const std::array key = {cells[id], cells[id]};
        ASSERT_EQ(index.Intern(Key(key).first(width)), id);
        ASSERT_TRUE(index.key(id)[0] == cells[id]);
      }
    }
  }
}

TEST(KeyIndex, GivesTheSameIdsWithCodesAsWithout) {
  const std::array words = {Cell::Text("a"), Cell::Text("a longer key"), Cell::Number(1), Cell(),
                            Cell::Text("a")};
  KeyIndex index(1);
  KeyIndex one_by_one(1);
  // Each column has a dictionary of its own, and some cells that have lost their codes.
  for (uint32_t size = 0; size < 200; ++size) {
    std::mt19937 random(size);
    std::array<uint16_t, words.size()> codes = {1, 2, 3, 0, UINT16_MAX};
    std::ranges::shuffle(codes, random);
    std::vector<Cell> column;
    std::vector<uint32_t> chosen;
    std::vector<uint32_t> expected;
    for (uint32_t row = 0; row < size; ++row) {
      const size_t word = random() % words.size();
      Cell& cell = column.emplace_back(words[word]);
      if (size % 3 > 0 && random() % 4 > 0) cell.set_code(codes[word]);
      if (random() % 4 == 0) continue;
      chosen.push_back(row);
      expected.push_back(one_by_one.Intern(Key(&words[word], 1)));
    }
    std::vector<uint32_t> ids(chosen.size());
    index.InternEach(column.data(), 1, chosen, ids);
    ASSERT_EQ(ids, expected) << size;
  }
}

}  // namespace
}  // namespace tablecheck
