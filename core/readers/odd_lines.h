// The lines of CSV or a sheet that may be no rows.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <string_view>
#include "core/base/doubts.h"

namespace tablecheck {

// By offsets in the file's text.
struct LineRun {
  auto operator<=>(const LineRun&) const = default;

  int64_t begin = 0;
  int64_t end = INT64_MAX;
};

struct OddLines {
  static constexpr size_t kMaxTotals = 1'000'000;

  void AddTotal(LineRun line, std::string_view place, std::string_view label);

  std::vector<LineRun> totals;  // In order.
  std::optional<RaisedDoubt> first_total;
  LineRun notes;
  std::optional<RaisedDoubt> first_note;
};

}  // namespace tablecheck
