// Tells when a file that was given as CSV is in some other format.
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace tablecheck {

// `start` is the start of the file.
absl::Status CheckIsNotAnotherFormat(std::string_view start);

}  // namespace tablecheck
