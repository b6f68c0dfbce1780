// simdjson needs a whole document in memory, so this finds where the objects of a long array end,
// for it to take one at a time.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace tablecheck {

class ArrayFramer {
 public:
  // Consumes what it can of the file's next `text`, says how much that was, and adds the objects in
  // that part to `rows`. It stops before a fault, and is stuck if `text` starts with one.
  size_t Frame(std::string_view text, std::vector<std::string_view>& rows);

  absl::Status CheckIsNotStuck() const;
  // At the file's end.
  absl::Status CheckIsComplete() const;

 private:
  enum class Expecting : uint8_t { kArray, kRowOrEnd, kRow, kCommaOrEnd, kNothing };

  Expecting expecting_ = Expecting::kArray;
  bool is_stuck_ = false;
};

}  // namespace tablecheck
