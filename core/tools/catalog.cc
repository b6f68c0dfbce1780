#include "core/tools/catalog.h"

#include <nlohmann/json.hpp>

#include "core/base/version.h"

namespace tablecheck {
namespace {

using Json = nlohmann::ordered_json;

Json Describe(const Tool& tool) {
  Json description = Json::parse(tool.definition);
  description["execute_url"] = tool.execute_url;
  description["rpc"] = tool.rpc_path;
  return description;
}

Json ExecuteOperation(const Tool& tool, const Json& refusals) {
  const Json definition = Json::parse(tool.definition);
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
