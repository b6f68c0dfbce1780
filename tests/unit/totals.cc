#include "tests/unit/totals.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/log/check.h"

namespace tablecheck {
namespace {

constexpr std::array kFunctions = {Function::kCountStar, Function::kCount, Function::kCountDistinct,
                                   Function::kSum,       Function::kAvg,   Function::kMin,
                                   Function::kMax};

const Plan& PlanFor(size_t key_count) {
  static const auto kPlans = [] {
    std::array<Plan, kMaxKeys + 1> plans;
    for (size_t count = 0; Plan& plan : plans) {
      plan.columns = {"a", "b", "c", "x"};
      for (size_t i = 0; i < count; ++i) plan.key_columns.push_back(i);
      for (const Function function : kFunctions) plan.AddMeasure(function, "x");
      ++count;
    }
    return plans;
  }();
  return kPlans[key_count];
}

Budget unlimited;

std::string Field(const Cell& key) {
  return (key.is_null() ? "null" : std::string(key.text())) + "|";
}
std::string Field(const Exact& number) { return (number ? number->get_str() : "null") + "|"; }

std::string SlowFields(const std::vector<Exact>& rows) {
  std::vector<Rational> numbers;
  for (const Exact& row : rows) {
    if (row) numbers.push_back(*row);
  }
  const std::set<Rational> distinct(numbers.begin(), numbers.end());
  const std::string counts = Field(Rational(rows.size())) + Field(Rational(numbers.size())) +
                             Field(Rational(distinct.size()));
  if (numbers.empty()) return counts + "null|null|null|null|";
  Rational sum = 0;
  for (const Rational& number : numbers) sum += number;
  return counts + Field(sum) + Field(Rational(sum / numbers.size())) + Field(*distinct.begin()) +
         Field(*distinct.rbegin());
}

}  // namespace

std::vector<Piece> RandomPieces(Random& random, size_t count) {
  const std::array words = {Cell::Text("a"), Cell(), Cell::Text("a key too long to be inline"),
                            Cell::Text("")};
  const size_t word_count = 1 + random() % words.size();
  // Pieces from one stock share its limits, and repeat its values.
  std::vector<Sample> stock = RandomSamples(random, 12);
  std::vector<Piece> pieces(count);
  for (Piece& piece : pieces) {
    if (random() % 4 == 0) stock = RandomSamples(random, 12);
    const size_t size = piece.batch.row_count = 1 + random() % 12;
    piece.keys.resize(size);
    for (size_t i = 0; i < kMaxKeys; ++i) {
      Buffer<Cell> cells(size);
      for (size_t row = 0; row < size; ++row) {
        cells[row] = piece.keys[row][i] = words[random() % word_count];
      }
      piece.batch.columns.push_back(Vector::OfCells(Type::kText, cells));
    }
    while (piece.numbers.size() < size) piece.numbers.push_back(stock[random() % stock.size()]);
    piece.batch.columns.push_back(NumbersOf(piece.numbers));
    for (Vector& column : piece.batch.columns) {
      if (random() % 3 == 0) column = WithCodes(column, random);
    }
  }
  return pieces;
}

Lines SlowTotals(std::span<const Piece> pieces, size_t key_count) {
  Lines lines(key_count == 0 ? 1 : 0);
  std::vector<std::vector<Exact>> groups(lines.size());
  for (const Piece& piece : pieces) {
    for (size_t row = 0; row < piece.keys.size(); ++row) {
      std::string keys;
      for (size_t i = 0; i < key_count; ++i) keys += Field(piece.keys[row][i]);
      const size_t group = std::ranges::find(lines, keys) - lines.begin();
      if (group == lines.size()) lines.push_back(keys);
      groups.resize(lines.size());
      groups[group].push_back(piece.numbers[row].exact);
    }
  }
  for (size_t group = 0; group < lines.size(); ++group) lines[group] += SlowFields(groups[group]);
  return lines;
}

Totals::Totals(size_t key_count)
    : Totals(Aggregation::Create(PlanFor(key_count), unlimited).value()) {}

Totals Totals::Absorbed() const {
  const KeyTable& groups = aggregation_.groups();
  const Buffer<uint32_t> ids = RowRange(0, groups.size());
  std::vector<Vector> results;
  for (const Measure measure : PlanFor(groups.width()).measures) {
    results.push_back(aggregation_.Results(ids, measure));
  }
  Totals copy(groups.width());
  CHECK_OK(copy.aggregation_.Absorb(groups.Rows(ids, std::vector(groups.width(), Type::kText)),
                                    results, ids.size()));
  return copy;
}

void Totals::Add(const Batch& batch, uint32_t piece) {
  std::vector<Input> inputs;
  inputs.reserve(batch.columns.size());
  for (const Vector& column : batch.columns) inputs.push_back({column, column});
  CHECK_OK(aggregation_.Add(inputs, batch.row_count, piece));
}

void Totals::Merge(const Totals& other) { CHECK_OK(aggregation_.Merge(other.aggregation_)); }

Lines Totals::ToLines() const {
  std::vector<uint32_t> groups(aggregation_.groups().size());
  std::iota(groups.begin(), groups.end(), 0);
  std::ranges::sort(groups, {}, [&](uint32_t group) { return aggregation_.first_position(group); });
  Lines lines(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) {
    for (const Key& key : aggregation_.groups().row(groups[i])) lines[i] += Field(key.ToCell());
  }
  for (const Function function : kFunctions) {
    const Measure measure{function, function == Function::kCountStar ? 0 : kMaxKeys};
    const std::vector<Exact> results = ExactsOf(aggregation_.Results(groups, measure));
    for (size_t i = 0; i < groups.size(); ++i) lines[i] += Field(results[i]);
  }
  return lines;
}

}  // namespace tablecheck
