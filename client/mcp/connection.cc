#include "client/mcp/connection.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/mcp/definitions.h"
#include "client/mcp/toolbox.h"
#include "core/base/version.h"
#include "core/wire/json_writer.h"

namespace tablecheck::mcp {
namespace {

enum ErrorCode : int16_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kUnsupportedVersion = -32022,
};

constexpr std::string_view kStatelessVersion = "2026-07-28";
// Newest first. 2025-03-26 is left out, since it alone demands JSON-RPC batches.
constexpr std::array<std::string_view, 3> kHandshakeVersions = {"2025-11-25", "2025-06-18",
                                                                "2024-11-05"};

constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";

constexpr RequestPath kParams{&kRequest, "params"};
constexpr RequestPath kMeta{&kParams, "_meta"};

// The tools never change while we run, but their descriptions name this user's folders.
constexpr std::string_view kCacheHints = R"(,"ttlMs":3600000,"cacheScope":"private")";

bool IsHandshakeVersion(std::string_view version) {
  return std::ranges::count(kHandshakeVersions, version) > 0;
}

std::string SupportedVersions() {
  return absl::StrCat(R"([")", kStatelessVersion, R"(",")",
                      absl::StrJoin(kHandshakeVersions, R"(",")"), R"("])");
}

std::string ServerInfo() {
  return absl::StrCat(R"({"name":"tablecheck","version":")", kVersion, R"("})");
}

std::string Introduction(const Offer& offer) {
  return R"("capabilities":{"tools":{}},"instructions":)" + JsonString(offer.Instructions());
}

std::string Result(std::string_view members, bool is_stateless) {
  if (!is_stateless) return absl::StrCat(R"("result":{)", members, "}");
  return absl::StrCat(R"("result":{"resultType":"complete",)", members,
                      R"(,"_meta":{"io.modelcontextprotocol/serverInfo":)", ServerInfo(), "}}");
}

std::string Error(ErrorCode code, std::string_view message, std::string_view data = "") {
  return absl::StrCat(R"("error":{"code":)", int{code}, R"(,"message":)", JsonString(message),
                      data.empty() ? "" : R"(,"data":)", data, "}");
}

std::string Error(ErrorCode code, const absl::Status& status) {
  return Error(CauseOf(status) == kMalformedJson.word ? kParseError : code, PlacedDetailOf(status));
}

// MCP forbids a null id, so one that is not known is left out.
std::string Response(std::string_view id, std::string_view outcome) {
  return absl::StrCat(R"({"jsonrpc":"2.0",)", id.empty() ? "" : absl::StrCat(R"("id":)", id, ","),
                      outcome, "}");
}

absl::Status CheckId(std::string_view id) {
  TC_RETURN_IF_ERROR(CheckJsonSyntax(id));
  if (id[0] == '"' || id[0] == '-' || absl::ascii_isdigit(id[0])) return absl::OkStatus();
  return Refusal(kWrongType, "/id", "expected a string or an integer");
}

absl::StatusOr<std::string> MethodOf(const JsonMembers& message) {
  TC_ASSIGN_OR_RETURN(const std::string version, message.RequireString("jsonrpc"));
  if (version != "2.0") return Refusal(kInvalidValue, "/jsonrpc", R"(expected "2.0")");
  return message.RequireString("method");
}

// The protocol version that the request names, if it names one.
absl::StatusOr<std::optional<std::string>> VersionOf(const JsonMembers& params) {
  TC_ASSIGN_OR_RETURN(const JsonMembers meta,
                      JsonMembers::Split(params.Find("_meta").value_or("{}"), kMeta));
  if (!meta.Find(kVersionKey)) return std::nullopt;
  TC_ASSIGN_OR_RETURN(std::string version, meta.RequireString(kVersionKey));
  if (version == kStatelessVersion) {
    TC_ASSIGN_OR_RETURN(const std::string_view capabilities, meta.Require(kCapabilitiesKey));
    TC_RETURN_IF_ERROR(JsonMembers::Split(capabilities, kMeta.Member(kCapabilitiesKey)).status());
  }
  return version;
}

// As JSON, or empty if progress is not asked for.
std::string ProgressTokenOf(const JsonMembers& params) {
  const absl::StatusOr<JsonMembers> meta = JsonMembers::Split(params.Find("_meta").value_or("{}"));
  const std::optional<std::string_view> token =
      meta.ok() ? meta->Find("progressToken") : std::nullopt;
  return token && CheckId(*token).ok() ? std::string(*token) : "";
}

std::string ToolResult(const absl::StatusOr<std::string>& output, bool is_stateless) {
  // An error has no structured content, since clients would hold that to the output schema.
  return Result(absl::StrCat(R"("content":[{"type":"text","text":)",
                             JsonString(output.ok() ? *output : output.status().message()), "}],",
                             output.ok() ? R"("isError":false,"structuredContent":)" + *output
                                         : R"("isError":true)"),
                is_stateless);
}

}  // namespace

std::optional<std::string> Connection::Answer(const absl::StatusOr<std::string_view>& message) {
  const absl::StatusOr<JsonMembers> members =
      message.ok() ? JsonMembers::Split(*message) : message.status();
  if (!members.ok()) return Response("", Error(kInvalidRequest, members.status()));
  // We ask nothing, so a response is a stray one, and to answer it could start a loop.
  if (!members->Find("method") && (members->Find("result") || members->Find("error"))) {
    return std::nullopt;
  }
  const std::optional<std::string_view> id = members->Find("id");
  if (const absl::Status status = id ? CheckId(*id) : absl::OkStatus(); !status.ok()) {
    return Response("", Error(kInvalidRequest, status));
  }
  const absl::StatusOr<std::string> method = MethodOf(*members);
  if (!method.ok()) return Response(id.value_or(""), Error(kInvalidRequest, method.status()));
  const absl::StatusOr<JsonMembers> params =
      JsonMembers::Split(members->Find("params").value_or("{}"), kParams);
  if (!id) {
    const bool cancels = *method == "notifications/cancelled" && params.ok();
    if (cancels) calls_.Cancel(params->Find("requestId").value_or(""));
    return std::nullopt;
  }
  const std::string outcome =
      params.ok() ? Dispatch(*id, *method, *params) : Error(kInvalidParams, params.status());
  return outcome.empty() ? std::nullopt : std::optional(Response(*id, outcome));
}

void Connection::Take(const absl::StatusOr<std::string_view>& message) {
  if (const std::optional<std::string> response = Answer(message)) calls_.SendNow(*response);
}

std::string Connection::Dispatch(std::string_view id, std::string_view method,
                                 const JsonMembers& params) {
  const absl::StatusOr<std::optional<std::string>> named = VersionOf(params);
  if (!named.ok()) return Error(kInvalidParams, named.status());
  const std::optional<std::string>& version = *named;
  const bool is_stateless = version == kStatelessVersion;
  if (version && !is_stateless && !IsHandshakeVersion(*version)) {
    return Error(kUnsupportedVersion, "unsupported protocol version",
                 absl::StrCat(R"({"supported":)", SupportedVersions(), R"(,"requested":)",
                              JsonString(*version), "}"));
  }
  if (!is_stateless && method == "initialize") return Initialize(params);
  if (!is_stateless && method == "ping") return Result("", is_stateless);
  if (method != "server/discover" && method != "tools/list" && method != "tools/call") {
    return Error(kMethodNotFound, "there is no method " + Quote(method));
  }
  if (!version && !has_shaken_hands_) {
    return Error(kInvalidParams, absl::StrCat("put ", kVersionKey, " and ", kCapabilitiesKey,
                                              " in _meta, or send initialize first"));
  }
  if (method == "tools/call") return Call(id, params, is_stateless);
  if (method == "server/discover") {
    return Result(absl::StrCat(R"("supportedVersions":)", SupportedVersions(), ",",
                               Introduction(offer_), kCacheHints),
                  /*is_stateless=*/true);
  }
  if (params.Find("cursor").value_or("null") != "null") {
    return Error(kInvalidParams, "the list has one page, so no cursor is valid");
  }
  return Result(
      absl::StrCat(R"("tools":)", ListTools(roots_, offer_), is_stateless ? kCacheHints : ""),
      is_stateless);
}

std::string Connection::Initialize(const JsonMembers& params) {
  const absl::StatusOr<std::string> offer = params.RequireString("protocolVersion");
  if (!offer.ok()) return Error(kInvalidParams, offer.status());
  has_shaken_hands_ = true;
  const auto* known =
      std::ranges::lower_bound(kHandshakeVersions, std::string_view(*offer), std::greater());
  const std::string_view version =
      known != kHandshakeVersions.end() ? *known : kHandshakeVersions[0];
  return Result(absl::StrCat(R"("protocolVersion":")", version, R"(","serverInfo":)", ServerInfo(),
                             ",", Introduction(offer_)),
                /*is_stateless=*/false);
}

std::string Connection::Call(std::string_view id, const JsonMembers& params, bool is_stateless) {
  const absl::StatusOr<std::string> name = params.RequireString("name");
  if (!name.ok()) return Error(kInvalidParams, name.status());
  if (!offer_.Has(*name)) return Error(kInvalidParams, "there is no tool " + Quote(*name));
  const std::string_view arguments = params.Find("arguments").value_or("{}");
  if (!arguments.starts_with('{')) return Error(kInvalidParams, "arguments must be an object");
  // A refusal for size is over in a moment.
  if (!MayTakeLong(*name) || arguments.size() > kMaxInputBytes) {
    return ToolResult(CallTool(*name, arguments, roots_, offer_.rigor(), {}), is_stateless);
  }
  calls_.Start(id, ProgressTokenOf(params),
               [this, tool = *name, id = std::string(id), arguments = std::string(arguments),
                is_stateless](const Oversight& oversight) {
                 return Response(
                     id, ToolResult(CallTool(tool, arguments, roots_, offer_.rigor(), oversight),
                                    is_stateless));
               });
  return "";
}

}  // namespace tablecheck::mcp
