// The one table of tools. Routes, discovery and the client all read it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/work.h"
#include "core/wire/tables.h"
#include "google/protobuf/message.h"

namespace tablecheck {

struct Outcome {
  bool valid = false;
  int64_t rows = 0;
};

// Immutable, and safe to run from any number of threads.
struct Tool {
  // Checks a request in JSON, and sets `reply` to one line of JSON.
  absl::StatusOr<Outcome> RunJson(std::string_view body, std::string& reply,
                                  const Resources& resources) const;
  absl::StatusOr<Outcome> RunJson(std::string_view body, std::string& reply) const {
    return RunJson(body, reply, Resources::Inline(body.size()));
  }
  // The same, with the reply in the `json` field of `response`.
  absl::StatusOr<Outcome> RunJson(std::string_view body, google::protobuf::Message& response,
                                  const Resources& resources) const;

  // Checks the bytes of a request message in either of its forms, and replies in the same form.
  absl::StatusOr<Outcome> RunMessage(std::string_view bytes, google::protobuf::Message& response,
                                     const Resources& resources = Resources::Inline(0)) const;

  size_t max_input_bytes() const { return takes_sql ? kMaxLargeInputBytes : kMaxInputBytes; }

  std::string id;
  std::string version;
  std::string execute_url;
  std::string rpc_path;         // "/package.Service/Method"
  std::string_view definition;  // Its file in proto/tools.
  bool takes_sql = false;       // Then even a short request can take long.
  const google::protobuf::Message* request_prototype;
  const google::protobuf::Message* response_prototype;
  absl::Status (*check)(const google::protobuf::Message& request, Tables& tables,
                        google::protobuf::Message& response);
};

std::span<const Tool> AllTools();

// An empty `version` means the newest.
absl::StatusOr<const Tool*> FindTool(std::string_view id, std::string_view version = "");

// The same for every unknown tool, version or URL, so that a gateway can say it too.
absl::Status UnknownTool();

}  // namespace tablecheck
