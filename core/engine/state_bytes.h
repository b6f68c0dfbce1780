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
inline int64_t StateChecksum(std::string_view bytes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
}

class StateWriter {
 public:
  void PutNumber(int64_t number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  void PutText(std::string_view text) {
    PutNumber(std::ssize(text));
    bytes_.append(text);
  }
  std::string Finish() && {
    PutNumber(StateChecksum(bytes_));
    return std::move(bytes_);
  }

 private:
  std::string bytes_;
};

class StateReader {
 public:
  static absl::StatusOr<StateReader> Open(std::string_view bytes) {
    if (bytes.size() < sizeof(int64_t)) return Corrupt();
    const std::string_view body = bytes.substr(0, bytes.size() - sizeof(int64_t));
    TC_ASSIGN_OR_RETURN(const int64_t checksum, StateReader(bytes.substr(body.size())).GetNumber());
    if (checksum != StateChecksum(body)) return Corrupt();
    return StateReader(body);
  }

  static absl::Status Corrupt() { return Refusal(kBrokenStream, "", "a saved state is corrupt"); }

  absl::StatusOr<int64_t> GetNumber(int64_t min = INT64_MIN, int64_t max = INT64_MAX) {
    int64_t number = 0;
    if (rest_.size() < sizeof(number)) return Corrupt();
    std::memcpy(&number, rest_.data(), sizeof(number));
    rest_.remove_prefix(sizeof(number));
    if (number < min || number > max) return Corrupt();
    return number;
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
