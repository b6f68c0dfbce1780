#include "client/mcp/toolbox.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/audit/files.h"
#include "core/query/query.h"
#include "core/strict/strict_rows.h"
#include "core/wire/json_members.h"
#include "core/wire/json_request.h"
#include "core/wire/json_writer.h"
#include "core/wire/typed_request.h"

namespace tablecheck::mcp {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kAuditId = "table-audit";
constexpr std::string_view kQueryId = "table-query-check";
constexpr size_t kMaxPaths = 10'000;

void TakePathsForRows(Json& tool, const Roots& roots) {
  tool["description"] = absl::StrCat(
      tool["description"].get<std::string>(),
      " It reads the files itself, at any size, so prefer it whenever the table is in a file: CSV, "
      "TSV, JSON Lines, JSON (all also compressed), Parquet, Arrow, book.xlsx#Sheet or a folder of "
      "them, inside ",
      roots.ToString(), ".");
  Json& schema = tool["inputSchema"];
  const bool is_query = tool["name"] == kQueryId;
  schema["required"] = {is_query ? "tables" : "paths", "question"};
  Json& properties = schema["properties"];
  for (const char* inline_text : {"rows", "csv", "claimed_csv"}) properties.erase(inline_text);
  properties["claimed_rows"]["description"].get_ref<std::string&>() +=
      R"( Write each value as a string, like "12.50": a host may round a JSON number or drop its final zeros.)";
  const Json paths = {{"description", "The table's files. Several are read as one table."},
                      {"type", "array"},
                      {"minItems", 1},
                      {"maxItems", kMaxPaths},
                      {"items", {{"type", "string"}}}};
  if (is_query) {
    const Json name = {{"description", "What the query calls it; the file's stem if left out."},
                       {"type", "string"}};
    const Json path = {
        {"description", "Its file or folder. Entries of one name are read as one table."},
        {"type", "string"}};
    properties["tables"] = {{"description", "The tables that the query may name."},
                            {"type", "array"},
                            {"maxItems", kMaxPaths},
                            {"items",
                             {{"type", "object"},
                              {"required", Json::array({"path"})},
                              {"additionalProperties", false},
                              {"properties", {{"name", name}, {"path", path}}}}}};
  } else {
    properties["paths"] = paths;
  }
  properties["format"] = {{"description", "The files' format, if their names do not give it."},
                          {"type", "string"},
                          {"enum", FormatNames()}};
  properties["claimed_path"] = {
      {"description", "The claimed table as a file, in place of claimed_rows."},
      {"type", "string"}};
}

absl::StatusOr<std::vector<Files::Named>> ReadPaths(const JsonMembers& arguments) {
  TC_ASSIGN_OR_RETURN(const std::string_view text, arguments.Require("paths"));
  const Json paths = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!paths.is_array() || !std::ranges::all_of(paths, &Json::is_string)) {
    return Refusal(kWrongType, "/paths", R"(expected an array of strings, like ["orders.csv"])");
  }
  TC_RETURN_IF_ERROR(CheckCount(paths.size(), 1, kMaxPaths, kRequest.Member("paths")));
  std::vector<Files::Named> tables;
  for (const Json& path : paths) tables.push_back({"", path});
  return tables;
}

absl::StatusOr<std::vector<Files::Named>> ReadTables(const JsonMembers& arguments) {
  TC_ASSIGN_OR_RETURN(const std::string_view text, arguments.Require("tables"));
  const Json list = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto is_table = [](const Json& table) {
    return table.is_object() && table.contains("path") && table.size() == 1 + table.count("name") &&
           std::ranges::all_of(table, &Json::is_string);
  };
  if (!list.is_array() || !std::ranges::all_of(list, is_table)) {
    return Refusal(kWrongType, "/tables",
                   R"(expected an array like [{"name": "orders", "path": "orders.csv"}])");
  }
  std::vector<Files::Named> tables;
  for (const Json& table : list) {
    const std::string path = table["path"];
    tables.push_back({table.value("name", Files::Named::Parse("./" + path).name), path});
  }
  return tables;
}

absl::Status ReadFiles(const JsonMembers& arguments, const Roots& roots, Files& files) {
  files.open = [&roots](const std::string& path) { return roots.Open(path); };
  if (arguments.Find("claimed_path")) {
    if (arguments.Find("claimed_rows")) {
      return Refusal(kInvalidValue, "/claimed_path", "give claimed_rows or claimed_path, not both");
    }
    TC_ASSIGN_OR_RETURN(files.claimed, arguments.RequireString("claimed_path"));
  }
  if (arguments.Find("format")) {
    TC_ASSIGN_OR_RETURN(files.format, arguments.RequireString("format"));
    if (std::ranges::count(FormatNames(), files.format) == 0) {
      return Refusal(kInvalidValue, "/format",
                     "expected one of " + absl::StrJoin(FormatNames(), ", "));
    }
  }
  return absl::OkStatus();
}

// `read_tables` reads the argument called `field`.
template <typename Request>
absl::StatusOr<std::string> CheckPaths(std::string_view text, const Roots& roots,
                                       const Oversight& oversight, std::string_view field,
                                       auto read_tables, auto check) {
  if (text.size() > kMaxInputBytes) return InputTooLarge();
  TC_ASSIGN_OR_RETURN(const JsonMembers arguments, JsonMembers::Split(text));
  TC_RETURN_IF_ERROR(
      arguments.AllowOnly({field, "question", "format", "claimed_rows", "claimed_path"}));
  Files files;
  files.on_progress = oversight.on_progress;
  Resources resources = UsualResources();
  resources.interruption = oversight.interruption;
  TC_ASSIGN_OR_RETURN(files.tables, read_tables(arguments));
  TC_RETURN_IF_ERROR(ReadFiles(arguments, roots, files));
  // The rest is the REST request's, so the same codec reads it.
  TC_ASSIGN_OR_RETURN(const std::string_view question, arguments.Require("question"));
  const std::optional<std::string_view> claimed_rows = arguments.Find("claimed_rows");
  const std::string rest = absl::StrCat(R"({"question":)", question, R"(,"claimed_rows":)",
                                        claimed_rows.value_or("[]"), "}");
  Request request;
  std::string reply;
  TC_RETURN_IF_ERROR(WithJsonRequest(rest, request, [&](Tables& tables) {
    if (claimed_rows) files.claimed_rows = &tables;
    const auto response = check(request.question(), files, resources);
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
    if (tool.takes_sql) TakePathsForRows(list.back(), roots);
  }
  return list.dump();
}

absl::StatusOr<std::string> CallTool(const Tool& tool, std::string_view arguments,
                                     const Roots& roots, const Oversight& oversight) {
  if (tool.id == kQueryId) {
    return CheckPaths<v1::CheckQueryRequest>(arguments, roots, oversight, "tables", ReadTables,
                                             query::CheckFiles);
  }
  if (tool.id == kAuditId) {
    return CheckPaths<v1::AuditTableRequest>(arguments, roots, oversight, "paths", ReadPaths,
                                             audit::AuditFiles);
  }
  std::string reply;
  TC_RETURN_IF_ERROR(tool.RunJson(arguments, reply).status());
  return reply;
}

}  // namespace tablecheck::mcp
