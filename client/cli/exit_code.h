#pragma once

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "core/base/error.h"
#include "core/wire/envelope.h"

namespace tablecheck::cli {

enum ExitCode : uint8_t { kHolds = 0, kDoesNotHold = 1, kNotChecked = 2 };

inline ExitCode ExitCodeOf(bool valid) { return valid ? kHolds : kDoesNotHold; }

inline ExitCode RefuseInJson(const absl::Status& status) {
  std::cerr << ErrorJson(status) << "\n";
  return kNotChecked;
}

inline ExitCode RefuseInWords(std::string_view words) {
  std::cerr << "tablecheck: " << Printable(words) << "\n";
  return kNotChecked;
}

}  // namespace tablecheck::cli
