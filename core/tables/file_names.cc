#include "core/tables/file_names.h"

#include <algorithm>
#include <filesystem>

#include <array>
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/tables/database_address.h"

namespace tablecheck {
namespace {

// Any other file whose format is unknown may hold rows, and is refused.
bool IsNoData(std::string_view file) {
  const std::string name = absl::AsciiStrToLower(file);
  const auto ends_it = [&](std::string_view end) { return name.ends_with(end); };
  // license_fees.csv is data.
  const bool is_prose =
      !FormatOfExtension(name) || name.ends_with(".txt") || name.ends_with(".markdown");
  const std::string stem = name.substr(0, name.find_first_of(is_prose ? ".-" : ""));
  return stem == "readme" || stem == "license" || stem == "licence" ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{
                 ".md", ".crc", ".md5", ".sha256", ".log", ".pdf", ".png", ".jpg", ".yaml", ".yml",
                 ".sql", ".py", ".ipynb", "thumbs.db", "desktop.ini", "_$folder$"},
             ends_it);
}

struct LoggedFormat {
  std::string_view marker;
  std::string_view name;
  std::string_view in_python;
};

constexpr auto kLoggedFormats = std::to_array<LoggedFormat>({
    {"_delta_log", "a Delta table", "deltalake.DeltaTable(path).to_pyarrow_table()"},
    {".hoodie", "a Hudi table", "spark.read.format(\"hudi\").load(path).toArrow()"},
    {"metadata/*[0-9a-f].metadata.json", "an Iceberg table", "pyiceberg's table.scan().to_arrow()"},
    {"_spark_metadata", "the sink of a Spark stream", "spark.read.load(path).toArrow()"},
});

}  // namespace

bool IsHidden(std::string_view name) { return name.starts_with('.') || name.starts_with("~$"); }

bool IsPassedOver(std::string_view name) {
  // _day=2025-01-01 is a partition.
  return IsHidden(name) || (name.starts_with('_') && !absl::StrContains(name, '='));
}

std::vector<std::string_view> TableFormatMarkers() {
  std::vector<std::string_view> markers;
  markers.reserve(kLoggedFormats.size());
  for (const LoggedFormat& format : kLoggedFormats) markers.push_back(format.marker);
  return markers;
}

absl::Status NoPlainTable(std::string_view folder, std::string_view marker) {
  const auto* const format = std::ranges::find(kLoggedFormats, marker, &LoggedFormat::marker);
  if (format == kLoggedFormats.end()) return Refusal(kInvalidValue, "/marker", "it is not known");
  return InFile(folder,
                Refusal(kAmbiguousInput, "",
                        absl::StrCat("this is ", format->name,
                                     ", whose files may hold rows that are not the table's; "
                                     "in Python, pass ",
                                     format->in_python, " as the table")));
}

absl::StatusOr<std::optional<v1::TableFormat>> FormatOf(const NamedFile& file,
                                                        std::string_view given, Role role) {
  const std::string name = std::filesystem::path(file.path).filename();
  // Spark writes an empty file for a partition with no rows.
  if (file.is_in_folder && (file.start.empty() || IsNoData(name))) return std::nullopt;
  const std::optional<v1::TableFormat> format = FormatOfExtension(file.path);
  if (!given.empty() && (role == Role::kTable || !format)) return FormatNamed(given);
  // Spark and DuckDB give the extension .json to JSON Lines.
  if (format == v1::TABLE_FORMAT_JSON && file.is_in_folder && !file.start.starts_with('[') &&
      (name.starts_with("part-") || name.starts_with("data_"))) {
    return v1::TABLE_FORMAT_JSON_LINES;
  }
  if (format || file.path == "-") return format.value_or(v1::TABLE_FORMAT_CSV);
  if (DatabaseAddress::Parse(file.path)) {
    return file.is_in_folder
               ? Refusal(kAmbiguousInput, "",
                         file.path + " is a database; name one of its tables, after a #")
               : NoDatabasesOnServers();
  }
  const bool is_other_workbook =
      absl::EndsWithIgnoreCase(file.path, ".xls") || absl::EndsWithIgnoreCase(file.path, ".ods");
  return Refusal(kAmbiguousInput, "",
                 absl::StrCat(file.path, ": its name does not give a format that can be read; ",
                              is_other_workbook ? "save it as xlsx, or if it is text, " : "",
                              "name one of ", absl::StrJoin(FormatNames(), ", "), " with"),
                 {{"format"}});
}

std::pair<std::string, std::string> SplitSheet(const std::string& text) {
  for (size_t sign = text.find('#'); sign != std::string::npos; sign = text.find('#', sign + 1)) {
    const std::string path = text.substr(0, sign);
    if (path == "-" || FormatOfExtension(path) == v1::TABLE_FORMAT_XLSX) {
      return {path, text.substr(sign + 1)};
    }
  }
  return {text, ""};
}

absl::Status ChooseFiles(const v1::ChooseFilesRequest& request, v1::ChooseFilesResponse& response) {
  if (!request.format().empty() && std::ranges::count(FormatNames(), request.format()) == 0) {
    return Refusal(kInvalidValue, "/format",
                   "expected one of " + absl::StrJoin(FormatNames(), ", "));
  }
  if (!request.marker().empty()) return NoPlainTable(request.folder(), request.marker());
  for (const std::string_view marker : TableFormatMarkers()) response.add_markers(marker);
  for (const v1::ChooseFilesRequest::Entry& entry : request.entries()) {
    v1::ChooseFilesResponse::Choice& choice = *response.add_choices();
    NamedFile file{entry.name(), request.has_folder(), entry.start()};
    if (request.has_folder()) {
      if (IsPassedOver(entry.name())) continue;
      file.path = absl::StrCat(absl::StripSuffix(request.folder(), "/"), "/", entry.name());
    } else if (entry.absent()) {
      std::tie(file.path, *choice.mutable_sheet()) = SplitSheet(entry.name());
    }
    choice.set_read(entry.folder());
    if (entry.folder()) continue;
    TC_ASSIGN_OR_RETURN(
        const std::optional<v1::TableFormat> format,
        FormatOf(file, request.format(), request.claimed() ? Role::kClaimed : Role::kTable));
    choice.set_read(format.has_value());
    if (format) choice.set_format(*format);
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
