// What the host has set, and an agent cannot loosen.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace tablecheck::mcp {

struct Rigor {
  absl::Status CheckIsValid() const;
  // Makes a question of any tool strict if need be, and refuses one that asks for too little.
  absl::Status Apply(google::protobuf::Message& question) const;
  // For the agent. Empty if nothing is set.
  std::string InWords() const;

  bool is_strict = false;
  std::optional<std::string> max_tolerance;
};

}  // namespace tablecheck::mcp
