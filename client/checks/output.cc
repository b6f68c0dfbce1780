#include "client/checks/output.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/checks/summary.h"
#include "core/base/error.h"
#include "core/base/read_file.h"
#include "core/tables/local_paths.h"

namespace tablecheck::cli {
namespace {

namespace fs = std::filesystem;

bool IsInput(const std::string& output, const CheckFile& file) {
  const auto is_read = [&](const CheckFile::Input& input) { return IsReadAs(output, input.path); };
  const auto in_table = [&](const auto& table) {
    return std::ranges::any_of(table.inputs, is_read);
  };
  const auto is_claim = [&](const auto& check) { return check.claimed && is_read(*check.claimed); };
  return (file.database && is_read({*file.database})) || (file.report && is_read(*file.report)) ||
         std::ranges::any_of(file.tables, in_table) || std::ranges::any_of(file.checks, is_claim);
}

// The inputs of a check file that was refused are not known.
bool MayBeInput(const std::string& output, std::string_view text) {
  std::error_code unused;
  if (!fs::is_regular_file(output, unused)) return false;
  const std::string target = fs::canonical(output, unused).string();
  const std::string start = ReadFile(target, kJunitStart.size()).value_or("");
  if (start.empty() || start == kJunitStart || start.starts_with(kMarkdownStart)) return false;
  const std::optional<v1::TableFormat> format = FormatOfExtension(target);
  return (format && format != v1::TABLE_FORMAT_MARKDOWN) ||
         absl::StrContains(text, fs::path(output).filename().string());
}

}  // namespace

absl::Status CheckOutputPath(const std::string& output, const std::string& path,
                             std::string_view text, const absl::StatusOr<CheckFile>& file) {
  const auto refuse = [&](std::string_view why) {
    return Refusal(kInvalidValue, "", absl::StrCat(output, why, "; write to another path"));
  };
  if (IsSameFile(output, path == "-" ? "/dev/stdin" : path)) return refuse(" is the check file");
  if (!file.ok()) return MayBeInput(output, text) ? refuse(" may be an input") : absl::OkStatus();
  return IsInput(output, *file) ? refuse(" is an input, or in a folder that is") : absl::OkStatus();
}

}  // namespace tablecheck::cli
