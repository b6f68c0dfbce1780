// What each URL means. It knows nothing of sockets.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tools/tools.h"

namespace tablecheck::server {

struct Route {
  enum class Kind : uint8_t { kHealth, kMetrics, kOpenApi, kToolList, kTool, kExecute };

  std::string_view allowed_methods() const { return kind == Kind::kExecute ? "POST" : "GET, HEAD"; }
  // Refuses a wrong method, and any query: a parameter that was ignored could mislead.
  absl::Status Accept(std::string_view method, std::string_view target) const;

  Kind kind;
  const Tool* tool = nullptr;  // For kTool and kExecute.
};

absl::StatusOr<Route> FindRoute(std::string_view target);

unsigned HttpStatusOf(const absl::Status& status);

}  // namespace tablecheck::server
