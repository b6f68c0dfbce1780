#include "core/tools/tools.h"

#include <array>
#include <map>
#include <ranges>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/base/error.h"
#include "core/check/ask/ways_in.h"
#include "core/check/audit/audit.h"
#include "core/report/ways_in.h"
#include "core/strict/checks.h"
#include "core/wire/json_mapping.h"
#include "core/wire/json_request.h"
#include "core/wire/json_writer.h"
#include "core/wire/rpc_names.h"
#include "core/wire/typed_request.h"
#include "google/api/annotations.pb.h"
#include "google/api/httpbody.pb.h"

namespace tablecheck {
namespace {

namespace pb = google::protobuf;

// Enough for the messages of a small call, which then allocate nothing.
struct alignas(std::max_align_t) FirstBlock : std::array<char, 4096> {};

std::string_view Definition(std::string_view id) {
  const std::map<std::string_view, std::string_view> definitions = {
#include "proto/tool_definitions.inc"
  };
  return definitions.at(id);
}

// Everything else about a tool follows from its RPC, which its request type identifies.
template <auto Check, typename Request, typename Response>
Tool MakeTool(absl::Status (*)(const Request&, Tables&, Response&)) {
  const pb::MethodDescriptor& method = *FindMethodTaking(*Request::descriptor());
  const std::string url = method.options().GetExtension(google::api::http).post();
  const std::vector<std::string> steps = absl::StrSplit(url, '/');
  CHECK_EQ(steps.size(), 7U) << "expected /v1/tools/ID/versions/VERSION/execute";
  return {
      .id = steps[3],
      .version = steps[5],
      .execute_url = url,
      .rpc_path = RpcPath(method),
      .definition = Definition(steps[3]),
      .takes_sql = Request::descriptor()->FindFieldByName("question") != nullptr,
      .request_prototype = &Request::default_instance(),
      .response_prototype = &Response::default_instance(),
      .check =
          [](const pb::Message& request, Tables& tables, pb::Message& response) {
            return Check(pb::DownCastMessage<Request>(request), tables,
                         pb::DownCastMessage<Response>(response));
          },
  };
}

template <auto... Checks>
std::vector<Tool> MakeTools() {
  return {MakeTool<Checks>(Checks)...};
}

absl::Status Check(const Tool& tool, const pb::Message& request, Tables& tables,
                   pb::Message& response, Outcome& outcome) {
  TC_RETURN_IF_ERROR(Work::Contain([&] { return tool.check(request, tables, response); }));
  const pb::FieldDescriptor* valid = response.GetDescriptor()->FindFieldByName("valid");
  outcome = {response.GetReflection()->GetBool(response, valid), tables.rows_scanned()};
  return absl::OkStatus();
}

}  // namespace

std::span<const Tool> AllTools() {
  static const auto& tools = *new std::vector(
      MakeTools<CheckAggregate, CheckGroupBy, CheckCountDistinct, CheckSemiJoin, CheckInnerJoin,
                CheckLeftJoin, AuditTable, CheckQuery, CheckReport>());
  return tools;
}

absl::StatusOr<const Tool*> FindTool(std::string_view id, std::string_view version) {
  for (const Tool& tool : AllTools() | std::views::reverse) {
    if (tool.id == id && (version.empty() || tool.version == version)) return &tool;
  }
  return UnknownTool();
}

absl::Status UnknownTool() {
  return Refusal(kUnknownTool, "",
                 "no such tool, version or URL; GET /v1/tools and `tablecheck tools` list them");
}

absl::StatusOr<Outcome> Tool::RunJson(std::string_view body, std::string& reply,
                                      const Resources& resources) const {
  if (body.size() > max_input_bytes()) return InputTooLarge(max_input_bytes());
  FirstBlock block;
  pb::Arena arena(block.data(), block.size());
  pb::Message& request = *request_prototype->New(&arena);
  pb::Message& response = *response_prototype->New(&arena);
  Outcome outcome;
  const auto run = [&](Tables& tables) { return Check(*this, request, tables, response, outcome); };
  TC_RETURN_IF_ERROR(Work::Run(resources, [&] { return WithJsonRequest(body, request, run); }));
  reply = ToJson(response);
  return outcome;
}

absl::StatusOr<Outcome> Tool::RunJson(std::string_view body, pb::Message& response,
                                      const Resources& resources) const {
  google::api::HttpBody& reply = MutableJsonBody(response);
  reply.set_content_type("application/json");
  return RunJson(body, *reply.mutable_data(), resources);
}

absl::StatusOr<Outcome> Tool::RunMessage(std::string_view bytes, pb::Message& response,
                                         const Resources& resources) const {
  FirstBlock block;
  pb::Arena arena(block.data(), block.size());
  pb::Message& request = *request_prototype->New(&arena);
  TC_ASSIGN_OR_RETURN(const SplitMessage split,
                      SplitMessage::Parse(bytes, max_input_bytes(), request));
  const pb::Reflection& reflection = *request.GetReflection();
  const pb::FieldDescriptor* json = request.GetDescriptor()->FindFieldByName(kJsonField);
  if (!reflection.HasField(request, json)) {
    Outcome outcome;
    const auto run = [&](Tables& tables) {
      return Check(*this, request, tables, response, outcome);
    };
    TC_RETURN_IF_ERROR(Work::Run(resources, [&] { return WithTypedRequest(split, run); }));
    return outcome;
  }
  std::vector<const pb::FieldDescriptor*> set_fields;
  reflection.ListFields(request, &set_fields);
  if (set_fields.size() > 1 || !split.tables.empty() ||
      !reflection.GetUnknownFields(request).empty()) {
    return Refusal(kMalformedRequest, "", "send either `json` or the typed fields, not both");
  }
  const auto& body =
      pb::DownCastMessage<google::api::HttpBody>(reflection.GetMessage(request, json));
  return RunJson(body.data(), response, resources);
}

}  // namespace tablecheck
