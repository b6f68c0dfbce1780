// From what a file holds to what its use needs. A refusal has its row, and names the option that
// would read the cell.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/engine/key.h"
#include "core/engine/vector.h"
#include "core/values/column_spelling.h"
#include "core/values/moments.h"
#include "core/values/spellings.h"
#include "core/values/spelt_dates.h"

namespace tablecheck {

// These take cells.
absl::StatusOr<Vector> ToNumbers(const Vector& cells, NumberFormat format);
// Only for telling whether text has another order by value: plain numbers, and times of day.
Vector ToNumbersOrNulls(const Vector& texts);
// The number that each text starts with, or else 0. Only its first digits count if `are_whole`.
absl::StatusOr<Vector> ToLeadingNumbers(const Vector& texts, bool are_whole);
absl::StatusOr<Vector> ToBooleans(const Vector& cells);
// Only the cells that would be of this type, kUntyped, kNumber or kBoolean; the others are null.
Vector OnlyCellsOf(Type type, const Vector& mixed);

// Text to kTimestamp, where a cell keeps its own clock unless the zone is named, or to kInstant.
// What is no moment is null.
Vector ToMoments(const Vector& texts, Type type, const Zone& zone,
                 DateOrder order = DateOrder::kIso);
// Refuses the first text that ToMoments made null; if it `lets_text_pass`, the first such date.
absl::Status CheckAllMoments(const Vector& texts, const Vector& moments, DateOrder order,
                             bool lets_text_pass = false);

absl::StatusOr<Vector> ToTimesOfDay(const Vector& texts);
absl::StatusOr<Vector> ToIntervals(const Vector& texts);

// Any values, as PostgreSQL writes them. A number gets `places`, or else as many as it needs.
absl::StatusOr<Vector> ToTexts(const Vector& values, std::optional<int> places, const Zone& zone);

// Dates or timestamps, on the zone's clock, to kInstant.
Vector ToInstants(const Vector& clocks, const Zone& zone);

// NaN and the infinities are refused, unless one of `null_tokens` names them.
absl::StatusOr<Vector> FromFloats(const Vector& floats, std::span<const std::string> null_tokens);

// Any row, spelt as its own source would have it. The cell may borrow from `store`.
absl::StatusOr<Cell> CellAt(const Vector& vector, size_t row, TextStore& store);

// Each text that is a number or a moment, in the one spelling of its value. Others stay.
absl::StatusOr<Vector> ToPlainTexts(const Vector& texts, const Spelling& spelling);

}  // namespace tablecheck
