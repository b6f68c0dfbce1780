// The engine: groups rows and accumulates exact aggregates.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/accumulator.h"
#include "core/engine/key_index.h"
#include "core/values/cell.h"
#include "core/values/decimal.h"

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
  // Whether the column is a key or has its distinct values counted, so that "1.0" is not "1".
  bool IsComparedForEquality(size_t column) const;

  std::vector<std::string> columns;
  std::vector<size_t> key_columns;
  std::vector<Input> inputs;
};

// Some rows, one after the other. Each has a cell for each of the plan's columns, and a number for
// each of its inputs. That is the value of a numeric input's cell, and is looked at only if the
// cell is neither null nor a Cell::Number.
struct Rows {
  std::span<const Cell> cells;
  std::span<const Decimal> numbers;
};

// Turns the usual spelling of a number into a Cell::Number, which is the quickest to add. False,
// and no change, for any other cell.
[[gnu::always_inline]] inline bool ReplaceShortDecimal(Cell& cell) {
  const auto usual = cell.has_text() ? ScanShortDecimal(cell.text()) : std::nullopt;
  if (usual) cell = Cell::Number(usual->units, usual->scale);
  return usual.has_value();
}

// Use from one thread. Groups are numbered from 0 as first seen. Without key columns there is
// always exactly one group, as in SQL.
class Aggregation {
 public:
  explicit Aggregation(Plan plan);

  // Adds the rows at the `chosen` positions. They are borrowed for this call only. It works a
  // column at a time, so it is quickest with hundreds of rows.
  void AddRows(Rows rows, std::span<const uint32_t> chosen);

  Value Result(uint32_t group, Measure measure) const;

  const KeyIndex& groups() const { return groups_; }
  int64_t row_count(uint32_t group) const { return row_counts_[group]; }
  const Accumulator& accumulator(uint32_t group, size_t input) const {
    return accumulators_[group * plan_.inputs.size() + input];
  }
  size_t memory_bytes() const;

 private:
  void FindGroups(Rows rows, std::span<const uint32_t> chosen);
  void Accumulate(size_t input, Rows rows, std::span<const uint32_t> chosen);
  void AddCell(size_t input, Rows rows, size_t row, uint32_t group);

  Plan plan_;
  KeyIndex groups_;
  std::vector<uint32_t> row_groups_;  // For the chosen rows of one call.
  std::vector<int64_t> row_counts_;
  std::vector<Accumulator> accumulators_;
  KeyIndex distinct_cells_{2};  // Pairs of an accumulator's position and a cell that it has seen.
  size_t wide_number_bytes_ = 0;
};

}  // namespace tablecheck
