// Groups rows and keeps the exact state of each aggregate.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/aggregates/aggregate.h"
#include "core/engine/key_table.h"

namespace tablecheck {

enum class Function : uint8_t {
  kCountStar,
  kCount,
  kCountDistinct,
  kMinText,
  kMaxText,
  kSum,
  kAvg,
  kMin,
  kMax
};

// In SQL, where all three counts are "count".
std::string_view NameOf(Function function);
inline bool NeedsNumbers(Function function) { return function >= Function::kSum; }

// A function of one of a plan's columns.
struct Measure {
  bool operator==(const Measure&) const = default;

  Function function = Function::kCountStar;
  size_t column = 0;  // 0 for kCountStar.
};

// What to compute.
struct Plan {
  // The position of `name` in `columns`, adding it if it is new.
  size_t AddColumn(std::string_view name);
  void AddKey(std::string_view name) { key_columns.push_back(AddColumn(name)); }
  Measure AddMeasure(Function function, std::string_view name);

  bool Has(Measure measure) const;
  // Which parts of the column's Input are read.
  bool ReadsValues(size_t column) const;
  bool ReadsNumbers(size_t column) const;

  std::vector<std::string> columns;
  std::vector<size_t> key_columns;
  std::vector<Measure> measures;  // Each once. An average is here as a sum and a count.
};

// Some rows of one of a plan's columns. As a key "1.0" is not "1", so there are two forms.
struct Input {
  Vector values;
  Vector numbers;
};

// Use from one thread; give each thread its own, and merge them. Without key columns there is
// always exactly one group, as in SQL. After an error, discard it.
class Aggregation {
 public:
  // Both must outlive it.
  static absl::StatusOr<Aggregation> Create(const Plan& plan, Budget& budget);

  // `inputs` has an element for each of the plan's columns. The rows are from the table's piece of
  // that number; give the pieces in rising order, and each to only one aggregation.
  absl::Status Add(std::span<const Input> inputs, size_t row_count, uint32_t piece = 0);
  // `other` has the same plan.
  absl::Status Merge(const Aggregation& other);
  // Adds the results of other rows, one vector for each of the plan's measures. Those rows must
  // share no distinct value of a group with any others.
  absl::Status Absorb(std::span<const Vector> keys, std::span<const Vector> results,
                      size_t row_count);

  Vector Results(Selection groups, Measure measure) const;
  Value Result(uint32_t group, Measure measure) const;

  const KeyTable& groups() const { return groups_; }
  // It sorts the groups as they first appear in the table, however that was split.
  uint64_t first_position(uint32_t group) const { return first_positions_[group]; }
  // The number of groups and of distinct values.
  size_t size() const;

 private:
  Aggregation(const Plan& plan, Budget& budget);
  absl::Status GrowStates();
  absl::StatusOr<Buffer<uint32_t>> GroupsOf(std::span<const Vector> keys, size_t row_count,
                                            uint32_t piece);
  const Aggregate& state(Measure measure) const;

  const Plan* plan_;
  KeyTable groups_;
  Array<uint64_t> first_positions_;
  std::vector<std::unique_ptr<Aggregate>> states_;  // One for each of the plan's measures.
};

}  // namespace tablecheck
