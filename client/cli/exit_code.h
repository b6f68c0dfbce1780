#pragma once

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "core/error.h"

namespace tablecheck::cli {

enum ExitCode : uint8_t { kHolds = 0, kDoesNotHold = 1, kNotChecked = 2 };

inline ExitCode RefuseInJson(const absl::Status& status) {
  std::cerr << ErrorJson(status) << "\n";
  return kNotChecked;
}

}  // namespace tablecheck::cli
