#include "core/readers/arrow/snappy.h"

#include <algorithm>
#include <cstring>

namespace tablecheck {
namespace {

// It may write up to seven bytes more.
inline void RepeatEarlier(uint8_t* out, size_t distance, size_t length) {
  const uint8_t* const from = out - distance;
  if (distance < sizeof(uint64_t)) {
    for (size_t i = 0; i < length; ++i) out[i] = from[i];
    return;
  }
  size_t done = 0;
  do {
    std::memcpy(out + done, from + done, sizeof(uint64_t));
    done += sizeof(uint64_t);
  } while (done < length);
}

}  // namespace

std::optional<uint32_t> TakeSnappySize(std::span<const uint8_t>& bytes) {
  uint64_t size = 0;
  for (int shift = 0; shift < 35 && !bytes.empty(); shift += 7) {
    const uint8_t byte = bytes.front();
    bytes = bytes.subspan(1);
    size |= uint64_t{byte & 0x7FU} << shift;
    if (byte >= 0x80) continue;
    // Three bytes give at most 64.
    if (size > INT32_MAX || size > 22 * bytes.size()) break;
    return size;
  }
  return std::nullopt;
}

bool ExpandSnappy(std::span<const uint8_t> elements, std::span<uint8_t> out) {
  enum Kind : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };
  constexpr size_t kMaxTaggedLength = 60;
  const uint8_t* in = elements.data();
  const uint8_t* const in_end = in + elements.size();
  uint8_t* to = out.data();
  uint8_t* const out_end = to + out.size();
  while (in < in_end) {
    const size_t tag = *in++;
    const auto in_left = static_cast<size_t>(in_end - in);
    const auto out_left = static_cast<size_t>(out_end - to);
    size_t length = (tag >> 2) + 1;
    if (tag % 4 == kLiteral && length <= kSnappySlackBytes && in_left >= kSnappySlackBytes &&
        length <= out_left) {
      std::memcpy(to, in, kSnappySlackBytes);
      in += length;
      to += length;
      continue;
    }
    uint32_t operand = 0;
    if (in_left >= sizeof(operand)) [[likely]] {
      std::memcpy(&operand, in, sizeof(operand));
    } else {
      for (size_t i = 0; i < in_left; ++i) operand |= uint32_t{in[i]} << 8 * i;
    }
    if (tag % 4 == kLiteral) {
      const size_t size_bytes = length - std::min(length, kMaxTaggedLength);
      if (size_bytes > 0) length = (operand & ((uint64_t{1} << 8 * size_bytes) - 1)) + 1;
      if (size_bytes + length > in_left || length > out_left) return false;
      std::memcpy(to, in + size_bytes, length);
      in += size_bytes + length;
    } else {
      const bool is_near = tag % 4 == kNearCopy;
      size_t distance = is_near ? (tag >> 5 << 8) | (operand & 0xFF) : operand & 0xFFFF;
      size_t operand_bytes = tag % 4;
      length = is_near ? (tag >> 2 & 7) + 4 : length;
      if (tag % 4 == kFarCopy) [[unlikely]] {
        distance = operand;
        operand_bytes = sizeof(operand);
      }
      if (operand_bytes > in_left || length > out_left || distance - 1 >= out.size() - out_left) {
        return false;
      }
      RepeatEarlier(to, distance, length);
      in += operand_bytes;
    }
    to += length;
  }
  return to == out_end;
}

}  // namespace tablecheck
