#include "client/mcp/toolbox.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/audit/files.h"
#include "core/strict/strict_rows.h"
#include "core/wire/json_members.h"
#include "core/wire/json_request.h"
#include "core/wire/json_writer.h"
#include "core/wire/typed_request.h"

namespace tablecheck::mcp {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kAuditId = "table-audit";
constexpr size_t kMaxPaths = 10'000;

void TakePathsForRows(Json& tool, const Roots& roots) {
  tool["description"] = absl::StrCat(
      tool["description"].get<std::string>(),
      " It reads the files itself, at any size, so prefer it whenever the table is in a file: CSV, "
      "TSV, JSON Lines, JSON (all also gzipped), Parquet or Arrow, inside ",
      roots.ToString(), ".");
  Json& schema = tool["inputSchema"];
  schema["required"] = {"paths", "question"};
  Json& properties = schema["properties"];
  for (const char* inline_text : {"rows", "csv", "claimed_csv"}) properties.erase(inline_text);
  properties["claimed_rows"]["description"].get_ref<std::string&>() +=
      R"( Write each value as a string, like "12.50": a host may round a JSON number or drop its final zeros.)";
  properties["paths"] = {{"description", "The table's files. Several are read as one table."},
                         {"type", "array"},
                         {"minItems", 1},
                         {"maxItems", kMaxPaths},
                         {"items", {{"type", "string"}}}};
  properties["format"] = {{"description", "The files' format, if their names do not give it."},
                          {"type", "string"},
                          {"enum", audit::FormatNames()}};
  properties["claimed_path"] = {
      {"description", "The claimed table as a file, in place of claimed_rows."},
      {"type", "string"}};
}

absl::StatusOr<std::vector<std::string>> ReadPaths(const JsonMembers& arguments) {
  TC_ASSIGN_OR_RETURN(const std::string_view text, arguments.Require("paths"));
  const Json paths = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!paths.is_array() || !std::ranges::all_of(paths, &Json::is_string)) {
    return Refusal(kWrongType, "/paths", R"(expected an array of strings, like ["orders.csv"])");
  }
  TC_RETURN_IF_ERROR(CheckCount(paths.size(), 1, kMaxPaths, kRequest.Member("paths")));
  return paths.get<std::vector<std::string>>();
}

absl::StatusOr<audit::Files> ReadFiles(const JsonMembers& arguments, const Roots& roots) {
  audit::Files files;
  files.open = [&roots](const std::string& path) { return roots.Open(path); };
  TC_ASSIGN_OR_RETURN(files.tables, ReadPaths(arguments));
  if (arguments.Find("claimed_path")) {
    if (arguments.Find("claimed_rows")) {
      return Refusal(kInvalidValue, "/claimed_path", "give claimed_rows or claimed_path, not both");
    }
    TC_ASSIGN_OR_RETURN(files.claimed, arguments.RequireString("claimed_path"));
  }
  if (arguments.Find("format")) {
    TC_ASSIGN_OR_RETURN(files.format, arguments.RequireString("format"));
    if (std::ranges::count(audit::FormatNames(), files.format) == 0) {
      return Refusal(kInvalidValue, "/format",
                     "expected one of " + absl::StrJoin(audit::FormatNames(), ", "));
    }
  }
  return files;
}

absl::StatusOr<std::string> AuditPaths(std::string_view text, const Roots& roots) {
  if (text.size() > kMaxInputBytes) return InputTooLarge();
  TC_ASSIGN_OR_RETURN(const JsonMembers arguments, JsonMembers::Split(text));
  TC_RETURN_IF_ERROR(
      arguments.AllowOnly({"paths", "question", "format", "claimed_rows", "claimed_path"}));
  TC_ASSIGN_OR_RETURN(audit::Files files, ReadFiles(arguments, roots));
  // The rest is the REST request's, so the same codec reads it.
  TC_ASSIGN_OR_RETURN(const std::string_view question, arguments.Require("question"));
  const std::optional<std::string_view> claimed_rows = arguments.Find("claimed_rows");
  const std::string rest = absl::StrCat(R"({"question":)", question, R"(,"claimed_rows":)",
                                        claimed_rows.value_or("[]"), "}");
  v1::AuditTableRequest request;
  std::string reply;
  TC_RETURN_IF_ERROR(WithJsonRequest(rest, request, [&](Tables& tables) {
    if (claimed_rows) files.claimed_rows = &tables;
    const auto response = audit::AuditFiles(request.question(), files, audit::UsualResources());
    if (response.ok()) reply = ToJson(*response);
    return response.status();
  }));
  return reply;
}

}  // namespace

std::string ListTools(const Roots& roots) {
  Json list;
  for (const Tool& tool : AllTools()) {
    const Json definition = Json::parse(tool.definition);
    list.push_back({
        {"name", tool.id},
        {"description", definition["description"]},
        {"inputSchema", definition["input_schema"]},
        {"outputSchema", definition["output_schema"]},
        {"annotations",
         {{"readOnlyHint", true},
          {"destructiveHint", false},
          {"idempotentHint", true},
          {"openWorldHint", false}}},
    });
    if (tool.id == kAuditId) TakePathsForRows(list.back(), roots);
  }
  return list.dump();
}

absl::StatusOr<std::string> CallTool(const Tool& tool, std::string_view arguments,
                                     const Roots& roots) {
  if (tool.id == kAuditId) return AuditPaths(arguments, roots);
  std::string reply;
  TC_RETURN_IF_ERROR(tool.RunJson(arguments, reply).status());
  return reply;
}

}  // namespace tablecheck::mcp
