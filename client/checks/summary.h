// The results of a file's checks, for a terminal, a CI system or a script.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "client/checks/result.h"

namespace tablecheck::cli {

struct CheckTotals {
  static CheckTotals Of(std::span<const CheckResult> results);

  std::string InWords() const;

  int64_t held = 0;
  int64_t failed = 0;
  int64_t refused = 0;
  int64_t figures = 0;
};

inline constexpr std::string_view kJunitStart =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tablecheck\"";
inline constexpr std::string_view kMarkdownStart = "## tablecheck: ";

std::string ForTerminal(const CheckResult& result);
// `file` is the check file's path.
std::string AsJunit(std::string_view file, std::span<const CheckResult> results);
std::string AsMarkdown(std::string_view file, std::span<const CheckResult> results);
std::string AsJson(std::string_view file, std::span<const CheckResult> results);

}  // namespace tablecheck::cli
