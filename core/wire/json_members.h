// Takes apart the JSON that wraps a request, such as a batch line, and leaves each part's text as
// it was written. A parser that built values would round the request's numbers.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/error.h"

namespace tablecheck {

// Refuses text that is not one JSON value, or is nested too deeply to tell.
absl::Status CheckJsonSyntax(std::string_view text);

// `status`, unless it is an error and `text` is not JSON at all: a stray bracket should not be
// reported as the missing field that it leads to.
absl::Status BlameSyntaxFirst(std::string_view text, const absl::Status& status);

// The members of one object. It borrows the text, and does not check the syntax inside them.
class JsonMembers {
 public:
  static absl::StatusOr<JsonMembers> Split(std::string_view text,
                                           const RequestPath& path = kRequest);

  std::optional<std::string_view> Find(std::string_view name) const;
  absl::StatusOr<std::string_view> Require(std::string_view name) const;
  absl::StatusOr<std::string> RequireString(std::string_view name) const;
  absl::Status AllowOnly(const std::vector<std::string_view>& names) const;

 private:
  RequestPath path_;
  std::map<std::string, std::string_view, std::less<>> texts_;
};

}  // namespace tablecheck
