// Code that is loaded only when a check needs it, since its libraries would slow every start.
// Arrow has its own OpenSSL and simdjson inside, so no program may link it directly.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace tablecheck {

// For good, from wherever the program's own libraries are. Its symbols serve later libraries only
// if it `is_shared`.
absl::StatusOr<void*> LoadLibrary(const std::string& file, bool is_shared = false);

// The object called tablecheck_NAME in libtablecheck_NAME.so.
absl::StatusOr<const void*> LoadExports(const std::string& name);

template <typename Module>
absl::StatusOr<const Module*> LoadModule() {
  static const auto& exports = *new absl::StatusOr(LoadExports(Module::kName));
  if (!exports.ok()) return exports.status();
  return static_cast<const Module*>(*exports);
}

}  // namespace tablecheck
