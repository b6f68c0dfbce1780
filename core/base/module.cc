#include "core/base/module.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"

namespace tablecheck {
namespace {

absl::Status NotLoaded() {
  return absl::FailedPreconditionError(
      absl::StrCat("a part of tablecheck is not installed: ", dlerror()));
}

}  // namespace

absl::StatusOr<void*> LoadLibrary(const std::string& file, bool is_shared) {
  void* const library = dlopen(file.c_str(), RTLD_LAZY | (is_shared ? RTLD_GLOBAL : RTLD_LOCAL));
  if (library == nullptr) return NotLoaded();
  return library;
}

absl::StatusOr<const void*> LoadExports(const std::string& name) {
  const std::string symbol = "tablecheck_" + name;
  const absl::StatusOr<void*> library = LoadLibrary(absl::StrCat("lib", symbol, ".so"));
  if (!library.ok()) return library.status();
  const void* const exports = dlsym(*library, symbol.c_str());
  if (exports == nullptr) return NotLoaded();
  return exports;
}

}  // namespace tablecheck
