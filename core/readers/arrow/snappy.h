// Snappy's raw format. Its makers' decoder moves 32 bytes for each element, and takes over twice as
// long on columns of numbers, whose elements have three to eight.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace tablecheck {

// How many bytes past its end the output must have room for.
inline constexpr size_t kSnappySlackBytes = 16;

// Takes the size of the whole from the start of `bytes`.
std::optional<uint32_t> TakeSnappySize(std::span<const uint8_t>& bytes);
// Whether the elements are sound, and fill `out` exactly.
bool ExpandSnappy(std::span<const uint8_t> elements, std::span<uint8_t> out);

}  // namespace tablecheck
