#include "core/base/bundled_zones.h"

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace tablecheck {

void UseBundledZones() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  if (error) return;
  const fs::path zones = program.parent_path().parent_path() / "lib/tablecheck/zoneinfo";
  if (fs::is_directory(zones, error)) setenv("TZDIR", zones.c_str(), /*replace=*/0);
}

}  // namespace tablecheck
