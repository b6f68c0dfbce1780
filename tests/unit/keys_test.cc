// Two values have one key, and one id, just if they are equal.
#include <gtest/gtest.h>

#include <array>
#include <map>

#include "core/engine/key_table.h"
#include "core/engine/numbers.h"
#include "tests/unit/samples.h"

namespace tablecheck {
namespace {

// An index beside a plain map. Both number what they are given as they first see it.
template <typename T>
class Twins {
 public:
  void ExpectSameIds(const Vector& vector, const std::vector<T>& values) {
    std::vector<uint32_t> expected;
    expected.reserve(values.size());
    for (const T& value : values) {
      expected.push_back(map_.emplace(value, map_.size()).first->second);
    }
    std::vector<uint32_t> ids(vector.size());
    ASSERT_TRUE(index_.Intern(vector, ids.data()).ok());
    ASSERT_EQ(ids, expected);
    TextStore store;
    index_.Find(KeysOf(vector.Flat(), store).value(), ids.data());
    ASSERT_EQ(ids, expected);
  }

 private:
  Budget unlimited_;
  KeyIndex index_{unlimited_};
  std::map<T, uint32_t> map_;
};

Vector CellsOf(Type type, const std::vector<Cell>& cells) {
  return Vector::OfCells(type, Buffer<Cell>::Borrowing(cells));
}

TEST(Keys, OfNumbersIgnoreFormScaleAndCodes) {
  Twins<Exact> twins;
  for (unsigned seed = 0; seed < 2000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::vector<Sample> samples = RandomSamples(random, 6);
    const std::vector<Exact> exacts = ExactsOf(samples);
    const Vector numbers = NumbersOf(samples);
    const Vector codes = WithCodes(numbers, random);
    twins.ExpectSameIds(codes.Slice(0, 3), {exacts.begin(), exacts.begin() + 3});
    twins.ExpectSameIds(codes, exacts);
    twins.ExpectSameIds(numbers, exacts);
    twins.ExpectSameIds(Rescaled(numbers, numbers.scale + static_cast<int>(seed % 40)), exacts);
    if (numbers.As<Fraction>() == nullptr) twins.ExpectSameIds(Widened(numbers), exacts);
  }
}

TEST(Keys, OfTextsDependOnEveryByte) {
  std::vector<std::string> texts;
  for (size_t size = 0; size <= 34; ++size) {
    texts.emplace_back(size, '\0');
    for (size_t at = 0; at < size; ++at) {
      for (const char byte : {'\1', '\xFF'}) texts.emplace_back(size, '\0')[at] = byte;
    }
  }
  Twins<std::string> twins;
  for (int pass = 0; pass < 2; ++pass) {
    // Each pass has its texts at addresses of its own.
    const std::vector<std::string> copies(texts.begin(), texts.end());
    std::vector<Cell> cells;
    for (const std::string& text : copies) {
      cells.push_back(Cell::Text(text));
      const Key key = Key::Text(text);
      ASSERT_EQ(key.text(), text);
    }
    twins.ExpectSameIds(CellsOf(Type::kText, cells), texts);
  }
}

TEST(Keys, OfJsonCellsKeepKindsApartAndIgnoreSpelling) {
  Twins<std::string> twins;
  twins.ExpectSameIds(
      CellsOf(Type::kMixed, {Cell(), Cell::Boolean(false), Cell::Number(0), Cell::Text(""),
                             Cell::Boolean(true), Cell::Number(1), Cell::Text("1"),
                             Cell::Number(1, 1), Cell::Text("1000000000000000000000")}),
      {"null", "false", "0", "''", "true", "1", "'1'", "0.1", "'1e21'"});
  twins.ExpectSameIds(
      CellsOf(Type::kMixed, {Cell::Numeral("-0.0"), Cell::Number(100, 2), Cell::Numeral("10e-1"),
                             Cell::Float(0.1), Cell::Numeral("1e21"), Cell::Float(1e21)}),
      {"0", "1", "1", "0.1", "1e21", "1e21"});
}

TEST(Keys, OfMomentsIgnoreScaleButNotType) {
  Twins<std::pair<Type, Rational>> twins;
  for (const Type type : {Type::kNumber, Type::kTimestamp, Type::kInstant}) {
    for (const int64_t units : {INT64_MIN, -1001L, -1000L, -1L, 0L, 1L, 1000L, INT64_MAX}) {
      for (const int32_t scale : {0, 3, 6, 9}) {
        const Vector moments{type, Buffer<int64_t>(1, units), {}, scale};
        const std::pair<Type, Rational> exact(type, units * PowerOfTen(-scale));
        twins.ExpectSameIds(moments, {exact});
        twins.ExpectSameIds(Rescaled(moments, 9), {exact});
      }
    }
  }
}

TEST(Keys, KeepTheirIdsAsTheIndexGrows) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  Random random(0);
  Twins<int64_t> twins;
  for (int batch = 0; batch < 50; ++batch) {
    std::vector<int64_t> units(kBatchRows);
    for (int64_t& each : units) each = static_cast<int64_t>(random() % 100'000) << 32;
    twins.ExpectSameIds({Type::kNumber, Buffer<int64_t>::Borrowing(units)}, units);
  }
}

// Small sets of ids are paired by position and larger ones by hash, as each batch's size decides.
TEST(Keys, OfSeveralColumnsKeepTheirIdsAsEachColumnGrows) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Budget unlimited;
    KeyTable table(3, unlimited);
    std::map<std::array<int64_t, 3>, uint32_t> known;
    std::array<uint64_t, 3> limits = {1, 1, 1};
    for (int batch = 0; batch < 30; ++batch) {
      limits[random() % 3] += random() % 8;
      const size_t size = 1 + random() % (size_t{1} << random() % 12);
      std::array<Buffer<int64_t>, 3> units = {Buffer<int64_t>(size), Buffer<int64_t>(size),
                                              Buffer<int64_t>(size)};
      std::vector<uint32_t> expected(size);
      for (size_t row = 0; row < size; ++row) {
        std::array<int64_t, 3> key;
        for (size_t i = 0; i < 3; ++i) {
          key[i] = units[i][row] = static_cast<int64_t>(random() % limits[i]);
        }
        expected[row] = known.emplace(key, known.size()).first->second;
      }
      const std::vector<Vector> columns = {
          {Type::kNumber, units[0]}, {Type::kNumber, units[1]}, {Type::kNumber, units[2]}};
      std::vector<uint32_t> ids(size);
      ASSERT_TRUE(table.Intern(columns, size, ids.data()).ok());
      ASSERT_EQ(ids, expected) << "seed " << seed << ", batch " << batch;
    }
  }
}

}  // namespace
}  // namespace tablecheck
