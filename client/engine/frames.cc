#include "client/engine/frames.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck::engine {
namespace {

bool ReadSize(std::istream& in, uint64_t& size) {
  constexpr uint64_t kMaxSize = uint64_t{1} << 32;
  return in.read(reinterpret_cast<char*>(&size), sizeof(size)) && size <= kMaxSize;
}

void WriteSize(uint64_t size, std::ostream& out) {
  out.write(reinterpret_cast<const char*>(&size), sizeof(size));
}

}  // namespace

std::optional<Frames> ReadFrames(std::istream& in) {
  uint64_t count = 0;
  if (!ReadSize(in, count)) return std::nullopt;
  Frames frames;
  for (uint64_t size = 0; frames.size() < count;) {
    if (!ReadSize(in, size)) return std::nullopt;
    std::string& frame = frames.emplace_back(size, '\0');
    if (!in.read(frame.data(), std::ssize(frame))) return std::nullopt;
  }
  return frames;
}

bool WriteFrames(const Frames& frames, std::ostream& out) {
  WriteSize(frames.size(), out);
  for (const std::string& frame : frames) {
    WriteSize(frame.size(), out);
    out << frame;
  }
  return out.flush().good();
}

absl::Status BadMessage() {
  return Refusal(kMalformedRequest, "",
                 "the package and its engine do not agree; install it again");
}

absl::StatusOr<int64_t> NumberIn(const std::string& frame, std::string_view name, int64_t usual,
                                 int64_t min, int64_t max) {
  int64_t number = usual;
  if (frame.empty() || (absl::SimpleAtoi(frame, &number) && number >= min && number <= max)) {
    return number;
  }
  return Refusal(kInvalidValue, "",
                 absl::StrCat(name, " is ", Quote(frame), "; expected a whole number from ", min,
                              " to ", max));
}

}  // namespace tablecheck::engine
