// The engine: groups rows and accumulates exact aggregates, a row at a time.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/cell.h"
#include "core/decimal.h"
#include "core/key_index.h"

namespace tablecheck {

enum class Function : uint8_t { kCountStar, kCount, kCountDistinct, kSum, kAvg, kMin, kMax };

inline bool NeedsNumbers(Function function) { return function >= Function::kSum; }

// One aggregate of a plan.
struct Measure {
  Function function = Function::kCountStar;
  size_t input = 0;  // Its position in Plan::inputs. Meaningless for kCountStar.
};

// What to compute. A row handed to the engine has one cell for each of `columns`.
struct Plan {
  // A column that is aggregated. However many measures name it, it is accumulated once.
  struct Input {
    size_t column = 0;
    bool numeric = false;
    bool distinct = false;
  };

  // The position of `name` in `columns`, adding it if it is new.
  size_t AddColumn(std::string_view name);
  void AddKey(std::string_view name) { key_columns.push_back(AddColumn(name)); }
  Measure AddMeasure(Function function, std::string_view name);

  std::vector<std::string> columns;
  std::vector<size_t> key_columns;
  std::vector<Input> inputs;
};

// What is known of one input in one group. The decimals are zero until there is a number.
struct Accumulator {
  int64_t count = 0;
  int64_t distinct_count = 0;
  Decimal sum;
  Decimal min;
  Decimal max;
};

// Use from one thread. Groups are numbered from 0 as first seen. Without key columns there is
// always exactly one group, as in SQL.
class Aggregation {
 public:
  explicit Aggregation(Plan plan);

  // `numbers[i]` is the value of input i's cell, where that input is numeric and the cell not null.
  // Both spans are borrowed for this call only. Returns whether memory_bytes() may have grown.
  bool AddRow(std::span<const Cell> row, std::span<const Decimal> numbers);

  Value Result(uint32_t group, Measure measure) const;

  const KeyIndex& groups() const { return groups_; }
  int64_t row_count(uint32_t group) const { return row_counts_[group]; }
  const Accumulator& accumulator(uint32_t group, size_t input) const {
    return accumulators_[group * plan_.inputs.size() + input];
  }
  size_t memory_bytes() const;

 private:
  uint32_t GroupOf(std::span<const Cell> row);
  void AddGroup();
  void AddNumber(Accumulator& accumulator, const Decimal& number);

  Plan plan_;
  KeyIndex groups_;
  std::vector<Cell> key_;
  std::vector<int64_t> row_counts_;
  std::vector<Accumulator> accumulators_;
  KeyIndex distinct_cells_{2};  // Pairs of an accumulator's position and a cell that it has seen.
  size_t wide_number_bytes_ = 0;
};

}  // namespace tablecheck
