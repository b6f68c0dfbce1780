#include "client/cli/overwriting.h"

#include <algorithm>
#include <filesystem>

#include "core/tables/local_paths.h"

namespace tablecheck::cli {
namespace {

namespace fs = std::filesystem;

fs::path Resolved(const fs::path& path) {
  std::error_code unused;
  return fs::weakly_canonical(fs::absolute(path, unused), unused);
}

}  // namespace

bool IsSameFile(const std::string& one, const std::string& other) {
  std::error_code unused;
  if (fs::exists(one, unused)) {
    return fs::is_regular_file(one, unused) && fs::equivalent(one, other, unused);
  }
  const fs::path resolved = Resolved(one);
  return !resolved.empty() && resolved == Resolved(other);
}

bool IsReadAs(const std::string& output, const std::string& input) {
  if (IsSameFile(output, input == "-" ? "/dev/stdin" : input)) return true;
  for (size_t end = input.find('#'); end != std::string::npos; end = input.find('#', end + 1)) {
    if (IsSameFile(output, input.substr(0, end))) return true;
  }
  std::error_code unused;
  if (!fs::is_directory(input, unused)) return false;
  const fs::path inner = Resolved(output).lexically_relative(Resolved(input));
  if (!inner.empty() && *inner.begin() != "..") return true;
  // The folder may link to it.
  const auto found = FindFiles({.format = "csv"}, input, Role::kTable);
  const auto is_it = [&](const LocalPath& each) { return IsSameFile(output, each.path); };
  return found.ok() && std::ranges::any_of(*found, is_it);
}

}  // namespace tablecheck::cli
