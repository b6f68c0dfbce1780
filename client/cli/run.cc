#include "client/cli/run.h"

#include "absl/strings/str_format.h"
#include "core/base/read_file.h"
#include "core/tools/catalog.h"
#include "core/tools/tools.h"
#include "core/wire/json_mapping.h"

namespace tablecheck::cli {
namespace {

namespace pb = google::protobuf;

absl::StatusOr<Verdict> CheckRemotely(const Connection& client, const Tool& tool,
                                      std::string_view body) {
  pb::Arena arena;
  pb::Message& request = *tool.request_prototype->New(&arena);
  pb::Message& response = *tool.response_prototype->New(&arena);
  MutableJsonBody(request).set_data(body);
  TC_RETURN_IF_ERROR(client.Call(request, response));
  const std::string& json = MutableJsonBody(response).data();
  // Every reply starts with its verdict.
  const bool valid = json.starts_with(R"({"valid":true,)");
  if (valid || json.starts_with(R"({"valid":false,)")) return Verdict{valid, json};
  return absl::InternalError("the server's reply has no verdict");
}

absl::StatusOr<Verdict> CheckFile(const std::string& tool_id, const std::string& path,
                                  const Remote& remote) {
  // A mistyped tool should not wait for standard input.
  TC_ASSIGN_OR_RETURN(const Tool* tool, FindTool(tool_id));
  TC_ASSIGN_OR_RETURN(const auto client, remote.Connect(tool->takes_sql ? kLargeCallTimeout
                                                                        : ClientOptions().timeout));
  // One byte past the limit is enough to be refused for it.
  TC_ASSIGN_OR_RETURN(const std::string body, ReadFile(path, tool->max_input_bytes() + 1));
  return CheckJson(client.get(), tool_id, body);
}

}  // namespace

absl::StatusOr<Verdict> CheckJson(const Connection* client, std::string_view tool_id,
                                  std::string_view body) {
  TC_ASSIGN_OR_RETURN(const Tool* tool, FindTool(tool_id));
  if (client) return CheckRemotely(*client, *tool, body);
  std::string json;
  TC_ASSIGN_OR_RETURN(const Outcome outcome, tool->RunJson(body, json));
  return Verdict{outcome.valid, std::move(json)};
}

ExitCode Run(const std::string& tool_id, const std::string& path, const Remote& remote) {
  const absl::StatusOr<Verdict> verdict = CheckFile(tool_id, path, remote);
  if (!verdict.ok()) return RefuseInJson(verdict.status());
  std::cout << verdict->json << "\n";
  return ExitCodeOf(verdict->valid);
}

ExitCode ShowTools(const std::string& tool_id, bool as_json) {
  if (!tool_id.empty()) {
    const absl::StatusOr<const Tool*> tool = FindTool(tool_id);
    if (!tool.ok()) return RefuseInJson(tool.status());
    std::cout << (*tool)->definition;
  } else if (as_json) {
    std::cout << ToolListJson() << "\n";
  } else {
    for (const Tool& tool : AllTools()) {
      std::cout << absl::StrFormat("%-27s %s  %s\n", tool.id, tool.version, ToolSummary(tool));
    }
  }
  return kHolds;
}

}  // namespace tablecheck::cli
