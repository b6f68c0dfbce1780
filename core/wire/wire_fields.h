// Looks through a message's bytes without building it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "google/protobuf/descriptor.h"

namespace tablecheck {

struct WireField {
  int number = 0;                           // 0 inside a group, which no message of ours has.
  std::optional<std::string_view> content;  // If it has a length.
  std::string_view bytes;                   // With its tag.
};

// Visits each field until `visit` gives false. False if that happened, or the bytes are corrupt.
bool ForEachWireField(std::string_view bytes, absl::FunctionRef<bool(const WireField&)> visit);

// Writes a field that has a length.
void AppendField(int number, std::string_view content, std::string& bytes);

// Two bytes on the wire can make an object of a hundred. This counts a message's fields, at any
// depth, before any is made.
class ElementLimit {
 public:
  // False once all that it was given has more of them than kMaxInputBytes of JSON could.
  bool Admits(std::string_view bytes, const google::protobuf::Descriptor& type) {
    Count(bytes, type, 0);
    return !is_passed();
  }
  // The least that JSON would take for all that it was given.
  size_t json_bytes() const { return json_bytes_; }

 private:
  void Count(std::string_view bytes, const google::protobuf::Descriptor& type, int depth);
  bool is_passed() const;

  size_t json_bytes_ = 0;
};

}  // namespace tablecheck
