#include "core/engine/aggregation.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tablecheck {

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

bool Plan::IsComparedForEquality(size_t column) const {
  return std::ranges::count(key_columns, column) > 0 ||
         std::ranges::any_of(
             inputs, [&](const Input& input) { return input.distinct && input.column == column; });
}

Aggregation::Aggregation(Plan plan) : plan_(std::move(plan)), groups_(plan_.key_columns.size()) {
  if (!plan_.key_columns.empty()) return;
  groups_.Intern(Key());
  row_counts_.resize(1);
  accumulators_.resize(plan_.inputs.size());
}

void Aggregation::FindGroups(Rows rows, std::span<const uint32_t> chosen) {
  const std::span<const size_t> columns = plan_.key_columns;
  const size_t width = plan_.columns.size();
  row_groups_.assign(chosen.size(), 0);
  if (columns.size() == 1) {
    groups_.InternEach(&rows.cells[columns[0]], width, chosen, row_groups_);
  } else if (!columns.empty()) {
    std::vector<Cell> key(columns.size());
    for (size_t i = 0; i < chosen.size(); ++i) {
      for (size_t k = 0; k < key.size(); ++k) key[k] = rows.cells[chosen[i] * width + columns[k]];
      row_groups_[i] = groups_.Intern(key);
    }
  }
}

[[gnu::noinline]] void Aggregation::AddCell(size_t input, Rows rows, size_t row, uint32_t group) {
  const Plan::Input& wanted = plan_.inputs[input];
  const Cell& cell = rows.cells[row * plan_.columns.size() + wanted.column];
  const size_t position = group * plan_.inputs.size() + input;
  Accumulator& accumulator = accumulators_[position];
  if (!wanted.numeric) {
    accumulator.AddOther();
  } else if (cell.kind() == Cell::Kind::kNumber) {
    wide_number_bytes_ += accumulator.AddNumber(ShortDecimal{cell.units(), cell.scale()});
  } else {
    wide_number_bytes_ += accumulator.AddNumber(rows.numbers[row * plan_.inputs.size() + input]);
  }
  if (!wanted.distinct) return;
  const size_t known = distinct_cells_.size();
  const std::array pair = {Cell::Number(static_cast<int64_t>(position)), cell};
  if (distinct_cells_.Intern(pair) == known) accumulator.CountDistinct();
}

void Aggregation::Accumulate(size_t input, Rows rows, std::span<const uint32_t> chosen) {
  const Plan::Input wanted = plan_.inputs[input];
  const size_t width = plan_.columns.size();
  const size_t input_count = plan_.inputs.size();
  // Locals, since a store to an accumulator could be to any member as far as the compiler knows.
  const Cell* const cells = rows.cells.data() + wanted.column;
  const uint32_t* const groups = row_groups_.data();
  Accumulator* const accumulators = accumulators_.data() + input;
  const bool is_plain = wanted.numeric && !wanted.distinct;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const Cell& cell = cells[chosen[i] * width];
    if (is_plain && cell.kind() == Cell::Kind::kNumber &&
        accumulators[groups[i] * input_count].TryAdd({cell.units(), cell.scale()})) [[likely]] {
      continue;
    }
    if (!cell.is_null()) AddCell(input, rows, chosen[i], groups[i]);
  }
}

void Aggregation::AddRows(Rows rows, std::span<const uint32_t> chosen) {
  if (chosen.empty()) return;
  FindGroups(rows, chosen);
  row_counts_.resize(groups_.size());
  accumulators_.resize(groups_.size() * plan_.inputs.size());
  for (const uint32_t group : row_groups_) ++row_counts_[group];
  for (size_t input = 0; input < plan_.inputs.size(); ++input) Accumulate(input, rows, chosen);
}

Value Aggregation::Result(uint32_t group, Measure measure) const {
  if (measure.function == Function::kCountStar) return Fraction{Decimal(row_counts_[group])};
  const Accumulator& state = accumulator(group, measure.input);
  if (NeedsNumbers(measure.function) && state.count() == 0) return std::nullopt;
  switch (measure.function) {
    case Function::kCountDistinct:
      return Fraction{Decimal(state.distinct_count())};
    case Function::kSum:
      return Fraction{state.sum()};
    case Function::kAvg:
      return Fraction{state.sum(), Decimal(state.count())};
    case Function::kMin:
      return Fraction{state.min()};
    case Function::kMax:
      return Fraction{state.max()};
    default:
      return Fraction{Decimal(state.count())};
  }
}

size_t Aggregation::memory_bytes() const {
  return groups_.memory_bytes() + distinct_cells_.memory_bytes() + wide_number_bytes_ +
         row_counts_.capacity() * sizeof(int64_t) + accumulators_.capacity() * sizeof(Accumulator);
}

}  // namespace tablecheck
