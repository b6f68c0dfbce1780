// A message is a count, and then that many frames, each after its size. Numbers have 64 bits.
#pragma once

#include <iostream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tablecheck::engine {

using Frames = std::vector<std::string>;

// None once the input has ended.
std::optional<Frames> ReadFrames(std::istream& in);
bool WriteFrames(const Frames& frames, std::ostream& out);

absl::Status BadMessage();
// From decimal digits, or `usual` for an empty frame.
absl::StatusOr<int64_t> NumberIn(const std::string& frame, std::string_view name, int64_t usual,
                                 int64_t min, int64_t max);

}  // namespace tablecheck::engine
