#include "client/mcp/data_files.h"

#include <deque>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/work.h"
#include "core/tables/databases.h"
#include "core/tables/file_names.h"

namespace tablecheck::mcp {
namespace {

constexpr v1::TableFormat kMarkdown = v1::TABLE_FORMAT_MARKDOWN;
constexpr size_t kMaxListedFiles = 200;
constexpr size_t kMaxWalkedEntries = 50'000;

// In the order of their names, without the hidden ones and a spreadsheet's lock files.
std::set<std::filesystem::directory_entry> VisibleEntries(const std::filesystem::path& folder,
                                                          size_t& walked) {
  std::set<std::filesystem::directory_entry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end;
       !error && each != end && ++walked <= kMaxWalkedEntries; each.increment(error)) {
    if (!IsHidden(each->path().filename().string())) entries.insert(*each);
  }
  return entries;
}

}  // namespace

absl::StatusOr<std::string> ListDataFiles(const Roots& roots) {
  namespace fs = std::filesystem;
  nlohmann::ordered_json reply = {{"files", nlohmann::ordered_json::array()}};
  std::deque<fs::path> folders(roots.folders().begin(), roots.folders().end());
  std::set<fs::path> seen;
  size_t walked = 0;
  bool is_cut = false;
  for (; !folders.empty() && !is_cut; folders.pop_front()) {
    TC_RETURN_IF_ERROR(Work::Check());
    // One root may lie inside another.
    if (!seen.insert(folders.front()).second) continue;
    for (const fs::directory_entry& entry : VisibleEntries(folders.front(), walked)) {
      const fs::path& path = entry.path();
      std::error_code error;
      // A link to a folder leads outside, or to what is listed anyway.
      if (entry.is_directory(error) && !entry.is_symlink(error)) folders.push_back(path);
      // Few Markdown files are tables.
      const v1::TableFormat format = FormatOfExtension(path.string()).value_or(kMarkdown);
      if (format == kMarkdown || !entry.is_regular_file(error)) continue;
      if (!roots.Contain(fs::canonical(path, error))) continue;
      const uintmax_t size = entry.file_size(error);
      if (error) continue;
      is_cut = reply["files"].size() == kMaxListedFiles;
      if (is_cut) break;
      const fs::path shown =
          roots.folders().size() == 1 ? path.lexically_relative(roots.folders()[0]) : path;
      reply["files"].push_back({{"path", shown.string()}, {"bytes", size}});
    }
    is_cut |= walked > kMaxWalkedEntries;
  }
  if (roots.database()) {
    TC_ASSIGN_OR_RETURN(const DatabaseAddress address, DatabaseAddress::OfWhole(*roots.database()));
    TC_ASSIGN_OR_RETURN(auto paths, Databases(roots.Access()).PathsIn(address));
    is_cut |= paths.size() > kMaxListedFiles;
    paths.resize(std::min(paths.size(), kMaxListedFiles));
    for (const std::string& path : paths) reply["database_tables"].push_back(ShownPath(path));
  }
  if (is_cut) reply["note"] = "The list is cut short. Files that are left out can still be named.";
  return reply.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace tablecheck::mcp
