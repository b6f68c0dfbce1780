#include "server/http/routes.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck::server {
namespace {

// A target may be a whole URL, as it is sent to a proxy.
std::string_view WithoutOrigin(std::string_view target) {
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (!absl::StartsWithIgnoreCase(target, scheme)) continue;
    return target.substr(std::min(target.find_first_of("/?", scheme.size()), target.size()));
  }
  return target;
}

}  // namespace

absl::Status Route::Accept(std::string_view method, std::string_view target) const {
  if (kind == Kind::kExecute ? method != "POST" : method != "GET" && method != "HEAD") {
    return Refusal(kWrongMethod, "", absl::StrCat("this URL takes ", allowed_methods()));
  }
  if (WithoutOrigin(target).starts_with("/v1/") && target.find('?') != std::string_view::npos) {
    return Refusal(kMalformedRequest, "", "this URL takes no query parameters");
  }
  return absl::OkStatus();
}

absl::StatusOr<Route> FindRoute(std::string_view target) {
  target = WithoutOrigin(target);
  const std::string_view path = target.substr(0, target.find('?'));
  if (path == "/healthz") return Route{Route::Kind::kHealth};
  if (path == "/metrics") return Route{Route::Kind::kMetrics};
  if (path == "/openapi.json") return Route{Route::Kind::kOpenApi};
  if (path == "/v1/tools") return Route{Route::Kind::kToolList};
  for (const Tool& tool : AllTools()) {
    if (path == tool.execute_url) return Route{Route::Kind::kExecute, &tool};
    if (path == absl::StripSuffix(tool.execute_url, "/execute")) {
      return Route{Route::Kind::kTool, &tool};
    }
  }
  return UnknownTool();
}

unsigned HttpStatusOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      if (CauseOf(status) == kUnsupportedEncoding.word) return 415;
      return CauseOf(status) == kInputTooLarge.word ? 413 : 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kUnimplemented:
      return 405;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace tablecheck::server
