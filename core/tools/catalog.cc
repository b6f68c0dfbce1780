#include "core/tools/catalog.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "core/base/version.h"
#include "core/wire/option_table.h"

namespace tablecheck {
namespace {

using Json = nlohmann::ordered_json;

Json SchemaOf(const OptionSpec& option, const google::protobuf::FieldDescriptor& field,
              bool is_own) {
  using Field = google::protobuf::FieldDescriptor;
  Json schema = {
      {"description",
       is_own ? "As in the question, for this alone."
              : absl::StrCat(option.help, ".", option.more.empty() ? "" : " ", option.more)},
      {"type", "string"}};
  if (field.cpp_type() == Field::CPPTYPE_BOOL) schema["type"] = "boolean";
  // A JSON token is as exact as text.
  if (option.field == "tolerance") schema["type"] = {"string", "number"};
  if (field.enum_type() != nullptr) schema["enum"] = WordsOf(*field.enum_type(), '_');
  if (field.is_repeated()) {
    schema.update({{"type", "array"},
                   {"maxItems", option.range.value().second},
                   {"items", {{"type", "string"}}}});
  } else if (option.range) {
    schema.update(
        {{"type", "integer"}, {"minimum", option.range->first}, {"maximum", option.range->second}});
  }
  return schema;
}

Json SchemaOfOwnOptions() {
  const Json file = {
      {"description", "A file's or a folder's path, a table's name, or \"claimed\"."},
      {"type", "string"}};
  return {{"description", "Reading options for one file alone."},
          {"type", "array"},
          {"items",
           {{"options_of", "tablecheck.v1.OwnOptions"},
            {"type", "object"},
            {"additionalProperties", false},
            {"required", {"file"}},
            {"properties", {{"file", file}}}}}};
}

// A schema that says "options_of" gains the options that that message has.
void AddOptions(Json& schema) {
  if (!schema.is_object()) return;
  for (Json& part : schema) AddOptions(part);
  if (!schema.contains("options_of")) return;
  const auto& message = *google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
      schema["options_of"].get<std::string>());
  Json properties;
  for (int i = 0; i < message.field_count(); ++i) {
    const std::string name(message.field(i)->name());
    const OptionSpec* const option = FindOption(name);
    const bool is_own = !message.name().ends_with("Question");
    if (name == "for_file") {
      properties[name] = SchemaOfOwnOptions();
    } else {
      properties[name] = option != nullptr && !schema["properties"].contains(name)
                             ? SchemaOf(*option, *message.field(i), is_own)
                             : schema["properties"].at(name);
    }
  }
  AddOptions(properties);
  schema["properties"] = std::move(properties);
  schema.erase("options_of");
}

Json Describe(const Tool& tool) {
  Json description = Json::parse(tool.definition);
  AddOptions(description["input_schema"]);
  description["execute_url"] = tool.execute_url;
  description["rpc"] = tool.rpc_path;
  return description;
}

Json ExecuteOperation(const Tool& tool, const Json& refusals) {
  const Json definition = Describe(tool);
  Json operation = {{"operationId", tool.rpc_path.substr(tool.rpc_path.rfind('/') + 1)},
                    {"summary", tool.id},
                    {"description", definition["description"]},
                    {"requestBody", {{"required", true}}},
                    {"responses", {{"200", {{"description", "The verdict, right or wrong."}}}}}};
  operation["responses"].update(refusals);
  for (const std::string side : {"input", "output"}) {
    Json& body = side == "input" ? operation["requestBody"] : operation["responses"]["200"];
    Json& content = body["content"]["application/json"];
    content["schema"] = definition[side + "_schema"];
    for (int number = 1; const Json& example : definition["examples"]) {
      content["examples"]["example-" + std::to_string(number++)]["value"] = example[side];
    }
  }
  return operation;
}

std::string BuildOpenApi() {
  const std::pair<std::string_view, std::string_view> skeleton[] = {
#include "proto/openapi_skeleton.inc"
  };
  Json document = Json::parse(skeleton[0].second);
  document["info"]["version"] = kVersion;
  Json refusals;
  for (const auto& response : document["components"]["responses"].items()) {
    refusals[response.key()]["$ref"] = "#/components/responses/" + response.key();
  }
  for (const Tool& tool : AllTools()) {
    document["paths"][tool.execute_url]["post"] = ExecuteOperation(tool, refusals);
  }
  return document.dump();
}

std::string BuildToolList() {
  Json list;
  for (const Tool& tool : AllTools()) list["tools"].push_back(Describe(tool));
  return list.dump();
}

}  // namespace

std::string ToolJson(const Tool& tool) { return Describe(tool).dump(); }

// Every description starts "Use this to SUMMARY." or "Use this to SUMMARY: ...".
std::string ToolSummary(const Tool& tool) {
  const auto description = Describe(tool)["description"].get<std::string>();
  const size_t start = std::string_view("Use this to ").size();
  return description.substr(start, description.find_first_of(".:") - start);
}

const std::string& ToolListJson() {
  static const auto& json = *new std::string(BuildToolList());
  return json;
}

const std::string& OpenApiJson() {
  static const auto& json = *new std::string(BuildOpenApi());
  return json;
}

}  // namespace tablecheck
