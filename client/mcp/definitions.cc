#include "client/mcp/definitions.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/tables/formats.h"
#include "core/tools/catalog.h"
#include "core/tools/tools.h"
#include "core/wire/option_table.h"

namespace tablecheck::mcp {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kBriefQuery =
    "Checks figures exactly against files, by one PostgreSQL SELECT that computes them. A wrong "
    "claim gets valid: false and the right value.";

constexpr std::string_view kHowToCheckProse =
    " To check a sentence, select one row with a column for each figure or name, and give "
    "question.values in that order, as strings written as in the prose: [\"7.5%\", \"$3.4M\", "
    "\"North\"]. \"7.5%\" means 0.075, so select the ratio, such as new / old - 1, without "
    "multiplying by 100. Prose is rounded, so set question.round to \"half_up\": each value is "
    "then "
    "held to the digits that it shows. Do not round or scale in the SQL. A table is named after "
    "its "
    "file's stem or its sheet (data/sales.csv is sales), unless you give a name.";

constexpr std::string_view kHowToCheckAnswer =
    " Send your answer as report, with question.checks like [{\"quote\": \"grew 7.5% to $3.4M\", "
    "\"sql\": \"SELECT new / old - 1, new FROM ...\"}]. A quote must occur once, and its SELECT "
    "gives "
    "one row with a number for each of its figures, neither rounded nor scaled: 7.5% is 0.075, and "
    "for \"fell 3%\" select 0.03. For a table that is not traced, quote its heading line and "
    "select "
    "its labels and figures. A table is named after its file's stem. Only the figures that do not "
    "pass are listed: mend them or add checks, and call again until valid is true.";

std::string WordsOnDatabase(const Roots& roots) {
  if (!roots.database()) return "";
  return absl::StrCat(
      " With tables: [], the SQL names the tables of the database. One of them is the path ",
      Printable(ShownPath(*roots.database())), "#TABLE.");
}

void TakePathsForRows(Json& tool, const Roots& roots) {
  tool["description"] = absl::StrCat(
      tool["description"].get<std::string>(),
      " It reads the files itself, at any size, so prefer it whenever the table is in a file: CSV, "
      "TSV, JSON Lines, JSON (all also compressed), Parquet, Arrow, book.xlsx#Sheet or a folder of "
      "them, inside ",
      roots.ToString(), ".", WordsOnDatabase(roots));
  Json& schema = tool["inputSchema"];
  const bool is_query = tool["name"] != kAuditId;
  schema["required"] = {is_query ? "tables" : "paths", "question"};
  Json& properties = schema["properties"];
  for (const char* inline_text : {"rows", "csv", "claimed_csv"}) properties.erase(inline_text);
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
  if (tool["name"] == kReportId) {
    schema["required"] = Json::array({"tables"});
    properties["question"]["properties"].erase("html");
    properties["report_path"] = {{"description", "A workbook or a file, in place of report."},
                                 {"type", "string"}};
    return;
  }
  properties["claimed_rows"]["description"].get_ref<std::string&>() +=
      R"( Write each value as a string, like "12.50": a host may round a JSON number or drop its final zeros.)";
  properties["claimed_path"] = {
      {"description", "The claimed table as a file, in place of claimed_rows."},
      {"type", "string"}};
}

Json DefinitionOf(const Tool& tool, const Roots& roots) {
  const Json rest = Json::parse(ToolJson(tool));
  Json definition = {{"name", tool.id},
                     {"description", rest["description"]},
                     {"inputSchema", rest["input_schema"]},
                     {"outputSchema", rest["output_schema"]}};
  if (tool.takes_sql) TakePathsForRows(definition, roots);
  return definition;
}

// What is dropped is still enforced, and a refusal names the field that would help.
void KeepOnlyShape(Json& schema) {
  for (const char* keyword : {"description", "additionalProperties", "minimum", "maximum",
                              "minLength", "maxLength", "maxItems"}) {
    schema.erase(keyword);
  }
  if (schema.contains("items")) KeepOnlyShape(schema["items"]);
  if (!schema.contains("properties")) return;
  for (Json& property : schema["properties"]) KeepOnlyShape(property);
}

void ShortenQuery(Json& query, const Roots& roots) {
  query["description"] = absl::StrCat(kBriefQuery, " Files must be inside ", roots.ToString(), ".",
                                      WordsOnDatabase(roots));
  KeepOnlyShape(query["inputSchema"]);
  Json& properties = query["inputSchema"]["properties"];
  properties["claimed_rows"]["description"] =
      "A claim of several rows, in place of values: {column: string} for each.";
  properties["claimed_path"]["description"] = "The same as a file.";
  Json& question = properties["question"]["properties"];
  question["sql"]["description"] = "Division is exact. CSV columns need no casts.";
  question["for_file"] = {{"description", "Each has a file, and reading options for it alone."},
                          {"type", "array"},
                          {"items", {{"type", "object"}}}};
  question["now"]["description"] = "The clock, if the SQL reads it.";
  question["tolerance"]["description"] = "Relative, like \"1e-9\", for claims made with floats.";
}

// `query` is the definition that its reading options are taken from.
Json DescribeDefinition(const Json& query, const Roots& roots) {
  const Json& shared = query["inputSchema"]["properties"];
  Json properties = {{"paths",
                      {{"description", "Files, folders or book.xlsx#Sheet. Each is one table."},
                       {"type", "array"},
                       {"maxItems", kMaxDescribedPaths},
                       {"items", {{"type", "string"}}}}},
                     {"format", shared["format"]}};
  for (const std::string_view field : ReadingFields()) {
    properties[field] = shared["question"]["properties"][field];
  }
  const auto list = [](std::string_view description) {
    return Json{{"description", description}, {"type", "array"}, {"items", {{"type", "object"}}}};
  };
  return {
      {"name", kDescribeId},
      {"description",
       absl::StrCat("Look at data before you write SQL. With no paths, lists the data files in ",
                    roots.ToString(),
                    ". With paths, gives each table's name and rows, and each column's type, "
                    "nulls, min, max and commonest [value, count] pairs. A workbook gives every "
                    "sheet. Set a reading option only if a note or an error names it, and then set "
                    "it in a check's question too.")},
      {"inputSchema",
       {{"type", "object"}, {"additionalProperties", false}, {"properties", properties}}},
      {"outputSchema",
       {{"type", "object"},
        {"properties",
         {{"tables", list("Each has a name, a path, and either rows and columns or an error.")},
          {"database_tables",
           {{"description", "With no paths: those of the database's tables."}, {"type", "array"}}},
          {"files", list("With no paths: each file's path and bytes.")},
          {"note", {{"description", "Present if files were left out."}, {"type", "string"}}}}}}}};
}

}  // namespace

std::vector<std::string_view> ReadingFields() {
  std::vector<std::string_view> fields;
  for (const OptionSpec& option : AllOptions()) {
    if (option.is_for_reading()) fields.push_back(option.field);
  }
  return fields;
}

std::string ListTools(const Roots& roots, const Offer& offer) {
  Json list = Json::array();
  const auto add = [&](Json definition) {
    if (!offer.Has(definition["name"].get<std::string>())) return;
    if (offer.is_brief()) definition.erase("outputSchema");
    definition["annotations"] = {{"readOnlyHint", true},
                                 {"destructiveHint", false},
                                 {"idempotentHint", true},
                                 {"openWorldHint", false}};
    list.push_back(std::move(definition));
  };
  for (const Tool& tool : AllTools()) {
    Json definition = DefinitionOf(tool, roots);
    if (tool.id == kQueryId) {
      if (offer.is_brief()) ShortenQuery(definition, roots);
      absl::StrAppend(&definition["description"].get_ref<std::string&>(), kHowToCheckProse,
                      offer.Has(kDescribeId)
                          ? " Call table-describe first, for the columns and how values are spelt."
                          : "");
      add(DescribeDefinition(definition, roots));
    }
    if (tool.id == kReportId) {
      if (offer.is_brief()) KeepOnlyShape(definition["inputSchema"]);
      definition["description"].get_ref<std::string&>() += kHowToCheckAnswer;
    }
    add(std::move(definition));
  }
  return list.dump();
}

}  // namespace tablecheck::mcp
