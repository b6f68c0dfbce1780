// A claim whose cells were gathered from a layout of their own: a cross-tab, or a part of a report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/check/ask/answer.h"

namespace tablecheck::query {

// Its rows have no order.
struct LaidOutClaim {
  struct Field {
    size_t position = 0;  // In the answer.
    bool is_key = false;
    std::optional<Closeness> closeness;
  };
  struct Entry {
    std::optional<std::string> text;  // None for null.
    std::optional<uint32_t> tag;      // By which the caller knows it, if it wants its verdict.
  };
  struct Row {
    // What it means if no row of the result has its key.
    enum class Absence : uint8_t { kIsWrong, kHolds, kClaimsNothing };

    std::vector<Entry> entries;  // One for each field.
    Absence absence = Absence::kIsWrong;
  };

  // Marks the rows that show only what a layout has in place of a group with no rows: a blank, or
  // the 0 of a count or a sum.
  void MarkEmptyGroups(const Answer& answer);

  std::vector<Field> fields;
  std::vector<Row> rows;
};

// How many of `labels` are written as some value of the column is.
size_t CountAmongValues(std::span<const std::string> labels, const Column& column);

}  // namespace tablecheck::query
