// Descriptions of the tools, all made from the one table of tools.
#pragma once

#include <string>

#include "core/tools/tools.h"

namespace tablecheck {

// The JSON form of tablecheck.v1.Tool.
std::string ToolJson(const Tool& tool);

// What the tool is for, in a few words.
std::string ToolSummary(const Tool& tool);

// The JSON form of tablecheck.v1.ListToolsResponse.
const std::string& ToolListJson();

// An OpenAPI 3.1 document for the REST interface.
const std::string& OpenApiJson();

}  // namespace tablecheck
