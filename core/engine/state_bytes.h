// The bytes of a serialized state. They are for the same version of the program, not for keeping.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "absl/crc/crc32c.h"
#include "absl/status/statusor.h"
#include "core/base/error.h"

namespace tablecheck {

// It ends the bytes. Most damage would otherwise read as some other state, and change a verdict.
inline uint32_t StateChecksum(std::string_view bytes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
}

class StateWriter {
 public:
  // Seven bits to a byte, with the sign last, so that a small number of either sign is short.
  void PutNumber(int64_t number) {
    auto bits = static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
    for (; bits >= 0x80; bits >>= 7) bytes_ += static_cast<char>(bits | 0x80);
    bytes_ += static_cast<char>(bits);
  }
  void PutText(std::string_view text) {
    PutNumber(std::ssize(text));
    bytes_.append(text);
  }
  size_t size() const { return bytes_.size(); }
  std::string Finish() && {
    const uint32_t checksum = StateChecksum(bytes_);
    return std::move(bytes_.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum)));
  }

 private:
  std::string bytes_;
};

class StateReader {
 public:
  static absl::StatusOr<StateReader> Open(std::string_view bytes) {
    uint32_t checksum = 0;
    if (bytes.size() < sizeof(checksum)) return Corrupt();
    bytes.remove_suffix(sizeof(checksum));
    std::memcpy(&checksum, bytes.end(), sizeof(checksum));
    if (checksum != StateChecksum(bytes)) return Corrupt();
    return StateReader(bytes);
  }

  static absl::Status Corrupt() { return Refusal(kBrokenStream, "", "a state is corrupt"); }

  absl::StatusOr<int64_t> GetNumber(int64_t min = INT64_MIN, int64_t max = INT64_MAX) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      bits |= uint64_t{byte & 0x7FU} << shift;
      if (byte >= 0x80) continue;
      const auto number = static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
      if (number < min || number > max) break;
      return number;
    }
    return Corrupt();
  }
  // It borrows from the bytes.
  absl::StatusOr<std::string_view> GetText() {
    TC_ASSIGN_OR_RETURN(const int64_t size, GetNumber(0, UINT32_MAX));
    if (size > std::ssize(rest_)) return Corrupt();
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }
  bool at_end() const { return rest_.empty(); }

 private:
  explicit StateReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest_;
};

}  // namespace tablecheck
