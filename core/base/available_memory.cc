#include "core/base/available_memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tablecheck {
namespace {

namespace fs = std::filesystem;

// The number after `label` at the start of one of the file's lines, in bytes even if given in kB.
std::optional<size_t> ReadBytes(const fs::path& path, std::string_view label = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(label)) continue;
    size_t number = 0;
    if (!(std::istringstream(line.substr(label.size())) >> number)) return std::nullopt;
    return line.ends_with("kB") ? number << 10 : number;
  }
  return std::nullopt;
}

size_t Remainder(size_t limit, std::optional<size_t> used) {
  return limit - std::min(limit, used.value_or(0));
}

size_t LeftByMachine() {
  return ReadBytes("/proc/meminfo", "MemAvailable:")
      .value_or(static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
}

size_t LeftByResourceLimit(int resource, std::string_view usage_label) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return SIZE_MAX;
  return Remainder(limit.rlim_cur, ReadBytes("/proc/self/status", usage_label));
}

struct CgroupLayout {
  std::string_view mount;
  std::string_view limit_file;
  std::string_view usage_label;  // In memory.stat. It leaves out cached files, which give way.
};

constexpr CgroupLayout kCgroupV1{"/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "};
constexpr CgroupLayout kCgroupV2{"/sys/fs/cgroup", "memory.max", "anon "};

// Any ancestor may have the tightest limit, and in a container only the topmost may be visible.
size_t LeftByCgroup(const CgroupLayout& layout, std::string_view group) {
  size_t left = SIZE_MAX;
  for (fs::path path = absl::StripPrefix(group, "/");; path = path.parent_path()) {
    const fs::path folder = layout.mount / path;
    if (const std::optional<size_t> limit = ReadBytes(folder / layout.limit_file)) {
      left =
          std::min(left, Remainder(*limit, ReadBytes(folder / "memory.stat", layout.usage_label)));
    }
    if (!path.has_relative_path()) return left;
  }
}

size_t LeftByCgroups() {
  size_t left = SIZE_MAX;
  std::ifstream file("/proc/self/cgroup");
  for (std::string line; std::getline(file, line);) {
    // Each line is ID:CONTROLLERS:GROUP, and version 2 names no controllers.
    const std::vector<std::string_view> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() == 3 && (parts[1].empty() || absl::StrContains(parts[1], "memory"))) {
      left = std::min(left, LeftByCgroup(parts[1].empty() ? kCgroupV2 : kCgroupV1, parts[2]));
    }
  }
  return left;
}

}  // namespace

size_t AvailableMemoryBytes() {
  return std::min({LeftByMachine(), LeftByCgroups(), LeftByResourceLimit(RLIMIT_AS, "VmSize:"),
                   LeftByResourceLimit(RLIMIT_DATA, "VmData:")});
}

}  // namespace tablecheck
