// Numbers and booleans as real files and people write them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/error.h"
#include "core/values/cell.h"
#include "core/values/decimal.h"
#include "core/values/number_format.h"

namespace tablecheck {

inline constexpr size_t kMaxNumberChars = 1000;
inline constexpr int64_t kMaxExponent = 1000;

struct WrittenNumber {
  Decimal value;
  int places = 0;  // Negative for "12e3".
};

// Reads a cell that is not null. `format` applies to text only: a typed number has one spelling.
absl::StatusOr<WrittenNumber> ReadNumber(const Cell& cell, NumberFormat format = {});

// Whether it has digits. A spreadsheet's errors, such as #DIV/0!, do not count.
bool IsMeantAsNumber(std::string_view text);

// 0310 is a code, and is not 310.
bool HasLeadingZero(std::string_view text);

// The refusal `fault` for text that is no value, with the option that would pass over it, if any.
absl::Status RefuseText(RefusalCause cause, std::string_view text, std::string_view fault);

// What programs write for null, and may also be a value among text.
bool IsNullWord(std::string_view text);
// What is null among numbers or dates: those and their like, in any letter case and padding.
bool IsMissingMark(std::string_view text);
// Those, and whatever else may well stand for a missing value.
bool LooksLikeNull(std::string_view text);

// true, false, t or f, in any letter case.
std::optional<bool> ScanBoolean(std::string_view text);

// A cell that is not null, as the text that a CSV file would have for it.
std::string PrintCell(const Cell& cell);

}  // namespace tablecheck
