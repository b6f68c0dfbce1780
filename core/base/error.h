// Refusals. Each carries a stable cause and a JSON pointer, whatever the transport.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"

#define TC_RETURN_IF_ERROR(expression)                                         \
  do {                                                                         \
    if (absl::Status tc_status = (expression); !tc_status.ok()) [[unlikely]] { \
      return tc_status;                                                        \
    }                                                                          \
  } while (false)

#define TC_JOIN_(a, b) a##b
#define TC_JOIN(a, b) TC_JOIN_(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TC_ASSIGN_OR_RETURN(target, expression)                                         \
  auto TC_JOIN(tc_result, __LINE__) = (expression);                                     \
  if (!TC_JOIN(tc_result, __LINE__).ok()) return TC_JOIN(tc_result, __LINE__).status(); \
  target = *std::move(TC_JOIN(tc_result, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace google::rpc {
class Status;
}

namespace tablecheck {

// Callers match on these words, so one is never renamed. docs/errors.md lists them.
struct Cause {
  std::string_view word;
  absl::StatusCode code = absl::StatusCode::kInvalidArgument;
};

inline constexpr Cause kInputTooLarge{"input_too_large"};
inline constexpr Cause kMalformedJson{"malformed_json"};
inline constexpr Cause kMalformedRequest{"malformed_request"};
inline constexpr Cause kDuplicateKey{"duplicate_key"};
inline constexpr Cause kUnknownField{"unknown_field"};
inline constexpr Cause kMissingField{"missing_field"};
inline constexpr Cause kWrongType{"wrong_type"};
inline constexpr Cause kInvalidValue{"invalid_value"};
inline constexpr Cause kLimitExceeded{"limit_exceeded"};
inline constexpr Cause kWrongLength{"wrong_length"};
inline constexpr Cause kUnsafeNumber{"unsafe_number"};
inline constexpr Cause kNonNumericValue{"non_numeric_value"};
inline constexpr Cause kInvalidClaimedValue{"invalid_claimed_value"};
inline constexpr Cause kMissingJoinKey{"missing_join_key"};
inline constexpr Cause kIndexOutOfRange{"index_out_of_range"};
inline constexpr Cause kUnreadableFile{"unreadable_file"};
inline constexpr Cause kSyntaxError{"syntax_error"};
inline constexpr Cause kUnknownColumn{"unknown_column"};
inline constexpr Cause kAmbiguousInput{"ambiguous_input"};
inline constexpr Cause kMalformedTable{"malformed_table"};
inline constexpr Cause kBrokenStream{"broken_stream"};
inline constexpr Cause kUnknownTool{"unknown_tool", absl::StatusCode::kNotFound};
inline constexpr Cause kWrongMethod{"wrong_method", absl::StatusCode::kUnimplemented};
inline constexpr Cause kInvalidToken{"invalid_token", absl::StatusCode::kUnauthenticated};
inline constexpr Cause kServerBusy{"server_busy", absl::StatusCode::kResourceExhausted};
inline constexpr Cause kNoServer{"no_server", absl::StatusCode::kUnavailable};
inline constexpr Cause kPeerTooSlow{"peer_too_slow", absl::StatusCode::kDeadlineExceeded};

// `path` is a JSON pointer, empty for the request as a whole. Callers' text in `detail` should have
// been through Quote.
absl::Status Refusal(Cause cause, std::string_view path, std::string_view detail);

// The same refusal with `place`, such as "line 12", before its detail, and with a new path if one
// is given. Any other status is returned as it is.
absl::Status Within(std::string_view place, const absl::Status& status, std::string_view path = "");

// What a refusal says after its cause; the whole message of any other status.
std::string DetailOf(const absl::Status& status);

// The cause's word, or "" if `status` is not a refusal.
std::string CauseOf(const absl::Status& status);
std::string PathOf(const absl::Status& status);

// A place in a request. It lives on the stack and costs nothing until an error needs it as text.
struct RequestPath {
  RequestPath Member(std::string_view member) const { return {this, member, kNoIndex}; }
  RequestPath Element(size_t position) const { return {this, {}, position}; }
  // A name too long for a gRPC trailer leaves the pointer at its parent.
  std::string ToPointer() const;

  static constexpr size_t kNoIndex = -1;
  const RequestPath* parent = nullptr;
  std::string_view name;
  size_t index = kNoIndex;
};

// The whole request. A path borrows its parent, so name each step or use the path at once.
inline constexpr RequestPath kRequest;

// The refusal for the member at `path`. `known` lists those that belong there.
absl::Status UnknownField(const RequestPath& path, std::string_view known);

// `text` with control characters, direction overrides and bytes that are not UTF-8 escaped.
std::string Printable(std::string_view text);
// The start of `text`, printable and in double quotes.
std::string Quote(std::string_view text);

size_t CountCodePoints(std::string_view utf8);

// The contract's error envelope, and back.
google::rpc::Status ToEnvelope(const absl::Status& status);
absl::Status FromEnvelope(const google::rpc::Status& envelope);
std::string ErrorJson(const absl::Status& status);

}  // namespace tablecheck
