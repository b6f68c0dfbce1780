// What Arrow's types mean, and its arrays as vectors.
#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <span>
#include <string>

#include "core/readers/arrow/stored_values.h"

namespace tablecheck {

// Nothing for a type that we do not understand.
std::optional<Meaning> MeaningOf(const arrow::Field& field);
std::string TypeNameOf(const arrow::Field& field);

// In place of a position in an array, it gives a null.
inline constexpr int64_t kNoPosition = -1;

// The array has been validated and has that meaning. `positions` is overwritten. The vector borrows
// from the array and from `text`.
Vector ReadArray(const arrow::ArrayData& array, Meaning meaning, std::span<int64_t> positions,
                 std::string& text);

// Turns positions in a dictionary-encoded array into positions in its dictionary.
void FollowIndices(const arrow::ArrayData& array, std::span<int64_t> positions);

}  // namespace tablecheck
