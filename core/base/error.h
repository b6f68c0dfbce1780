// Refusals. Each carries a stable cause and a JSON pointer, whatever the transport.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/text.h"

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

namespace tablecheck {

// Callers match on these words, so one is never renamed. docs/errors.md lists them.
struct RefusalCause {
  std::string_view word;
  absl::StatusCode code = absl::StatusCode::kInvalidArgument;
};

inline constexpr RefusalCause kInputTooLarge{"input_too_large"};
inline constexpr RefusalCause kMalformedJson{"malformed_json"};
inline constexpr RefusalCause kMalformedRequest{"malformed_request"};
inline constexpr RefusalCause kUnsupportedEncoding{"unsupported_encoding"};
inline constexpr RefusalCause kDuplicateKey{"duplicate_key"};
inline constexpr RefusalCause kUnknownField{"unknown_field"};
inline constexpr RefusalCause kMissingField{"missing_field"};
inline constexpr RefusalCause kWrongType{"wrong_type"};
inline constexpr RefusalCause kInvalidValue{"invalid_value"};
inline constexpr RefusalCause kLimitExceeded{"limit_exceeded"};
inline constexpr RefusalCause kWrongLength{"wrong_length"};
inline constexpr RefusalCause kUnsafeNumber{"unsafe_number"};
inline constexpr RefusalCause kNonNumericValue{"non_numeric_value"};
inline constexpr RefusalCause kInvalidClaimedValue{"invalid_claimed_value"};
inline constexpr RefusalCause kMissingJoinKey{"missing_join_key"};
inline constexpr RefusalCause kIndexOutOfRange{"index_out_of_range"};
inline constexpr RefusalCause kUnreadableFile{"unreadable_file"};
inline constexpr RefusalCause kSyntaxError{"syntax_error"};
inline constexpr RefusalCause kUnsupportedSql{"unsupported_sql"};
inline constexpr RefusalCause kUnknownTable{"unknown_table"};
inline constexpr RefusalCause kUnknownColumn{"unknown_column"};
inline constexpr RefusalCause kUndefinedResult{"undefined_result"};
inline constexpr RefusalCause kOpenChoice{"open_choice"};
inline constexpr RefusalCause kUndecided{"undecided"};
inline constexpr RefusalCause kAmbiguousInput{"ambiguous_input"};
inline constexpr RefusalCause kMalformedTable{"malformed_table"};
inline constexpr RefusalCause kBrokenStream{"broken_stream"};
inline constexpr RefusalCause kDoubtfulVerdict{"doubtful_verdict"};
inline constexpr RefusalCause kUnknownTool{"unknown_tool", absl::StatusCode::kNotFound};
inline constexpr RefusalCause kWrongMethod{"wrong_method", absl::StatusCode::kUnimplemented};
inline constexpr RefusalCause kInvalidToken{"invalid_token", absl::StatusCode::kUnauthenticated};
inline constexpr RefusalCause kServerBusy{"server_busy", absl::StatusCode::kResourceExhausted};
inline constexpr RefusalCause kNoServer{"no_server", absl::StatusCode::kUnavailable};
inline constexpr RefusalCause kPeerTooSlow{"peer_too_slow", absl::StatusCode::kDeadlineExceeded};

// A setting that would help, by its field's name. Two that help only together are "one+other".
struct Option {
  std::string_view field;
  std::string value;
};

// `path` is a JSON pointer, empty for the request as a whole. Callers' text in `detail` should have
// been through Quote. Any `options` finish its sentence, joined by "or".
absl::Status Refusal(RefusalCause cause, std::string_view path, std::string_view detail,
                     const std::vector<Option>& options = {});

// The same refusal with `place`, such as "line 12", before its detail, and with a new path if one
// is given. Any other status is returned as it is.
absl::Status Within(std::string_view place, const absl::Status& status, std::string_view path = "");

// As Within, for a column. Whoever knows where that column stands can then say so.
absl::Status InColumn(std::string_view name, const absl::Status& status);
std::optional<std::string> ColumnNameOf(const absl::Status& status);

// The same refusal, whose options are to be given for that file alone. With no file, for all.
absl::Status ForFile(std::string_view file, absl::Status status);
std::string FileOf(const absl::Status& status);

// The same refusal with its options called as one way in calls them, such as by their flags. Do
// this last.
using OptionNamer = absl::FunctionRef<std::string(std::string_view field)>;
absl::Status Reworded(const absl::Status& status, OptionNamer name);

// The parts of a refusal, each "" for any other status. The options come one to a line, as `field`
// or `field=value`.
std::string CauseOf(const absl::Status& status);
std::string PathOf(const absl::Status& status);
std::string OptionsOf(const absl::Status& status);
absl::Status WithParts(absl::Status status, std::string_view cause, std::string_view path,
                       std::string_view options);

// Whether it refuses what a table holds, which another reading of the table may not.
bool IsOfBadData(const absl::Status& status);

// What a refusal says after its cause and path; the whole message of any other status.
std::string DetailOf(const absl::Status& status);
// The same, after the path if there is one.
std::string PlacedDetailOf(const absl::Status& status);

// The envelope's `reason` for a code, such as INVALID_INPUT.
std::string ReasonFor(absl::StatusCode code);

// Ties an error to a row of the batch in hand, for the batch's reader to say where that is.
absl::Status AtRow(size_t row, absl::Status status);
std::optional<size_t> RowOf(const absl::Status& status);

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

// Refuses a list at `path` that has fewer than `min` or more than `max` elements.
absl::Status CheckCount(size_t count, size_t min, size_t max, const RequestPath& path);

}  // namespace tablecheck
