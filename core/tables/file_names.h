// What a file's name says: whether it has rows, and in which format.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <vector>
#include "absl/status/statusor.h"
#include "core/tables/table_file.h"
#include "tablecheck/v1/files.pb.h"

namespace tablecheck {

// Hidden, or a spreadsheet's lock file.
bool IsHidden(std::string_view name);
// For an entry of a folder, before it is opened.
bool IsPassedOver(std::string_view name);

// Patterns of the paths by which a folder shows that only a log knows which of its files are live.
std::vector<std::string_view> TableFormatMarkers();
absl::Status NoPlainTable(std::string_view folder, std::string_view marker);

struct NamedFile {
  std::string path;
  bool is_in_folder = false;
  std::string start;  // If so, its first byte, unless it has none.
};

// None for a file in a folder that has no rows. `given` is one of FormatNames(), or empty. It
// overrides a table's extension, and stands in for a claim's if that has none.
absl::StatusOr<std::optional<v1::TableFormat>> FormatOf(const NamedFile& file,
                                                        std::string_view given, Role role);

// For "book.xlsx#Sheet", those two. The sheet is empty for any other path.
std::pair<std::string, std::string> SplitSheet(const std::string& text);

// The same rules, for a client that sends its own files.
absl::Status ChooseFiles(const v1::ChooseFilesRequest& request, v1::ChooseFilesResponse& response);

}  // namespace tablecheck
