// For kernels that take a row at a time, and are null wherever an argument is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/error.h"
#include "core/engine/numbers.h"
#include "core/engine/program.h"
#include "core/values/intervals.h"

namespace tablecheck {

// One row of the arguments. Each is asked for by its position, as what the binder made it.
struct Row {
  bool has(size_t i) const { return i < arguments.size(); }
  std::string_view text(size_t i) const { return arguments[i].Get<Cell>()[index].text(); }
  // Of a result of ToWhole.
  int64_t whole(size_t i) const { return arguments[i].Get<int64_t>()[index]; }
  Fraction number(size_t i) const { return NumberAt(arguments[i], index); }
  Moment moment(size_t i) const;
  Interval interval(size_t i) const;

  Arguments arguments;
  size_t index = 0;
};

Flags AllValid(Arguments arguments);

// The most that a function may make of one row's text.
inline constexpr size_t kMaxTextBytes = 8 << 20;
absl::Status CheckTextSize(Int128 bytes);

// `append` adds the row's text to the end of the string.
absl::StatusOr<Vector> MapToText(Arguments arguments,
                                 absl::FunctionRef<absl::Status(Row, std::string&)> append);

// `compute` gives a Decimal or a refusal. `type` is any that is kept as numbers.
template <typename Compute>
absl::StatusOr<Vector> MapToDecimals(Arguments arguments, Type type, Compute compute) {
  const Flags valid = AllValid(arguments);
  const size_t size = arguments[0].size();
  NumberBuilder builder(size);
  for (size_t row = 0; row < size; ++row) {
    if (!valid.empty() && valid[row] == 0) {
      builder.Set(row, ShortDecimal{0, 0});
      continue;
    }
    Work::PollSometimes();
    const absl::StatusOr<Decimal> number = compute(Row{arguments, row});
    if (!number.ok()) return AtRow(row, number.status());
    builder.Set(row, *number);
  }
  return std::move(builder).Finish(type, valid);
}

absl::StatusOr<Vector> MapToFractions(Arguments arguments,
                                      absl::FunctionRef<absl::StatusOr<Fraction>(Row)> compute);

}  // namespace tablecheck
