#include "core/aggregation.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tablecheck {
namespace {

size_t HeapBytes(const Accumulator& accumulator) {
  return accumulator.sum.heap_bytes() + accumulator.min.heap_bytes() + accumulator.max.heap_bytes();
}

}  // namespace

size_t Plan::AddColumn(std::string_view name) {
  const size_t column = std::ranges::find(columns, name) - columns.begin();
  if (column == columns.size()) columns.emplace_back(name);
  return column;
}

Measure Plan::AddMeasure(Function function, std::string_view name) {
  if (function == Function::kCountStar) return {};
  const size_t column = AddColumn(name);
  const size_t input = std::ranges::find(inputs, column, &Input::column) - inputs.begin();
  if (input == inputs.size()) inputs.push_back({column});
  inputs[input].numeric |= NeedsNumbers(function);
  inputs[input].distinct |= function == Function::kCountDistinct;
  return {function, input};
}

Aggregation::Aggregation(Plan plan)
    : plan_(std::move(plan)), groups_(plan_.key_columns.size()), key_(plan_.key_columns.size()) {
  if (key_.empty()) {
    groups_.Intern(key_);
    AddGroup();
  }
}

void Aggregation::AddGroup() {
  row_counts_.push_back(0);
  accumulators_.resize(accumulators_.size() + plan_.inputs.size());
}

inline uint32_t Aggregation::GroupOf(std::span<const Cell> row) {
  if (key_.empty()) return 0;
  for (size_t i = 0; i < key_.size(); ++i) key_[i] = row[plan_.key_columns[i]];
  const uint32_t group = groups_.Intern(key_);
  if (group == row_counts_.size()) AddGroup();
  return group;
}

inline void Aggregation::AddNumber(Accumulator& accumulator, const Decimal& number) {
  wide_number_bytes_ -= HeapBytes(accumulator);
  accumulator.sum += number;
  if (accumulator.count == 0 || number < accumulator.min) accumulator.min = number;
  if (accumulator.count == 0 || number > accumulator.max) accumulator.max = number;
  wide_number_bytes_ += HeapBytes(accumulator);
}

bool Aggregation::AddRow(std::span<const Cell> row, std::span<const Decimal> numbers) {
  const uint32_t group = GroupOf(row);
  bool grew = row_counts_[group]++ == 0;
  const size_t input_count = plan_.inputs.size();
  for (size_t i = 0; i < input_count; ++i) {
    const Plan::Input& input = plan_.inputs[i];
    const Cell& cell = row[input.column];
    if (cell.is_null()) continue;
    const size_t position = group * input_count + i;
    Accumulator& accumulator = accumulators_[position];
    if (input.numeric) AddNumber(accumulator, numbers[i]);
    if (input.distinct) {
      const size_t known = distinct_cells_.size();
      const std::array pair = {Cell::Number(static_cast<int64_t>(position)), cell};
      if (distinct_cells_.Intern(pair) == known) {
        ++accumulator.distinct_count;
        grew = true;
      }
    }
    ++accumulator.count;
  }
  return grew || wide_number_bytes_ > 0;
}

Value Aggregation::Result(uint32_t group, Measure measure) const {
  if (measure.function == Function::kCountStar) return Fraction{Decimal(row_counts_[group])};
  const Accumulator& state = accumulator(group, measure.input);
  if (NeedsNumbers(measure.function) && state.count == 0) return std::nullopt;
  switch (measure.function) {
    case Function::kCountDistinct:
      return Fraction{Decimal(state.distinct_count)};
    case Function::kSum:
      return Fraction{state.sum};
    case Function::kAvg:
      return Fraction{state.sum, Decimal(state.count)};
    case Function::kMin:
      return Fraction{state.min};
    case Function::kMax:
      return Fraction{state.max};
    default:
      return Fraction{Decimal(state.count)};
  }
}

size_t Aggregation::memory_bytes() const {
  return groups_.memory_bytes() + distinct_cells_.memory_bytes() + wide_number_bytes_ +
         row_counts_.capacity() * sizeof(int64_t) + accumulators_.capacity() * sizeof(Accumulator);
}

}  // namespace tablecheck
