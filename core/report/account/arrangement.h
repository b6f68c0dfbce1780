// A block as a query's result would have it: groups, and a series of figures for each measure.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/report/read/report.h"

namespace tablecheck::report {

// One level of the labels of a block's rows or columns.
struct LevelAt {
  auto operator<=>(const LevelAt&) const = default;

  size_t axis = kRows;
  size_t level = 0;
};

// The rows' first.
std::vector<LevelAt> LevelsOf(const Block& block);
// Each once, without blanks and the words for a total or for null.
std::vector<std::string> LabelsOf(const Block& block, LevelAt at);

struct Label {
  enum class Kind : uint8_t { kValue, kNull, kTotal };

  auto operator<=>(const Label&) const = default;

  Kind kind = Kind::kValue;
  std::string text;
};

struct Arrangement {
  // Whether a label, that might also mean a total or null, is a value of that key.
  using IsValue = absl::FunctionRef<bool(size_t key, const std::string& label)>;

  // The other levels tell the series apart. Only the figures among `wanted`, which is sorted,
  // count.
  static Arrangement Of(const Block& block, std::span<const LevelAt> keys, IsValue is_value,
                        std::span<const FigureId> wanted);

  bool IsTotal(size_t group) const;

  std::vector<std::vector<Label>> groups;      // With a label for each key.
  std::vector<std::string> series;             // Their names, which all differ.
  std::vector<std::vector<FigureId>> figures;  // For each series, for each group.
};

}  // namespace tablecheck::report
