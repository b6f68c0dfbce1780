#include "core/base/error.h"

#include <algorithm>
#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tablecheck {
namespace {

constexpr std::string_view kCausePayload = "tablecheck/cause";
constexpr std::string_view kPathPayload = "tablecheck/path";
constexpr std::string_view kOptionsPayload = "tablecheck/options";
constexpr std::string_view kRowPayload = "tablecheck/row";
constexpr std::string_view kColumnPayload = "tablecheck/column";
constexpr std::string_view kFilePayload = "tablecheck/file";

// gRPC carries the message twice in trailers, which peers cut off at 8 KiB.
constexpr size_t kMaxPointerNameBytes = 200;
constexpr size_t kMaxMessageChars = 700;

std::string Payload(const absl::Status& status, std::string_view name) {
  return std::string(status.GetPayload(name).value_or(absl::Cord()));
}

std::string Opening(absl::StatusCode code, std::string_view cause, std::string_view path) {
  return Printable(absl::StrCat(absl::AsciiStrToLower(ReasonFor(code)), " ", cause,
                                path.empty() ? "" : " at ", path, ": "));
}

std::string AsField(std::string_view field) { return std::string(field); }

std::string Ending(std::string_view options, OptionNamer name) {
  std::string ending;
  for (const std::string_view line : absl::StrSplit(options, '\n', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> option =
        absl::StrSplit(line, absl::MaxSplits('=', 1));
    absl::StrAppend(
        &ending, ending.empty() ? " " : " or ",
        absl::StrJoin(absl::StrSplit(option.first, '+'), " and ",
                      [&](std::string* out, std::string_view field) { *out += name(field); }),
        option.second.empty() ? "" : " ", option.second);
  }
  return ending;
}

absl::Status Compose(RefusalCause cause, std::string_view path, std::string_view detail,
                     std::string_view options, OptionNamer name = AsField) {
  const std::string start = Opening(cause.code, cause.word, path) + Printable(detail);
  return WithParts({cause.code, Shorten(start, kMaxMessageChars) + Ending(options, name)},
                   cause.word, path, options);
}

std::string DetailBeforeOptions(const absl::Status& status) {
  return std::string(absl::StripSuffix(DetailOf(status), Ending(OptionsOf(status), AsField)));
}

absl::Status WithPlacesOf(const absl::Status& original, absl::Status status) {
  for (const std::string_view name : {kRowPayload, kColumnPayload, kFilePayload}) {
    if (const auto payload = original.GetPayload(name)) status.SetPayload(name, *payload);
  }
  return status;
}

}  // namespace

absl::Status Refusal(RefusalCause cause, std::string_view path, std::string_view detail,
                     const std::vector<Option>& options) {
  return Compose(cause, path, detail,
                 absl::StrJoin(options, "\n", [](std::string* out, const Option& option) {
                   absl::StrAppend(out, option.field, option.value.empty() ? "" : "=",
                                   Printable(option.value));
                 }));
}

absl::Status Within(std::string_view place, const absl::Status& status, std::string_view path) {
  const std::string cause = CauseOf(status);
  if (cause.empty()) return status;
  const std::string old_path = PathOf(status);
  // A path into a table lies within `place`. One into the question does not.
  const bool is_inner = !old_path.empty() && !old_path.starts_with("/question");
  const absl::Status placed =
      Compose({cause, status.code()}, path.empty() && !is_inner ? old_path : path,
              absl::StrCat(place, place.empty() ? "" : ": ", is_inner ? old_path + ": " : "",
                           DetailBeforeOptions(status)),
              OptionsOf(status));
  return WithPlacesOf(status, placed);
}

absl::Status InColumn(std::string_view name, const absl::Status& status) {
  absl::Status named = Within("column " + Quote(name), status);
  named.SetPayload(kColumnPayload, absl::Cord(name));
  return named;
}

std::optional<std::string> ColumnNameOf(const absl::Status& status) {
  if (!status.GetPayload(kColumnPayload)) return std::nullopt;
  return Payload(status, kColumnPayload);
}

absl::Status ForFile(std::string_view file, absl::Status status) {
  status.ErasePayload(kFilePayload);
  if (!file.empty()) status.SetPayload(kFilePayload, absl::Cord(file));
  return status;
}

std::string FileOf(const absl::Status& status) { return Payload(status, kFilePayload); }

absl::Status Reworded(const absl::Status& status, OptionNamer name) {
  const std::string options = OptionsOf(status);
  if (options.empty()) return status;
  return WithPlacesOf(status, Compose({CauseOf(status), status.code()}, PathOf(status),
                                      DetailBeforeOptions(status), options, name));
}

absl::Status WithParts(absl::Status status, std::string_view cause, std::string_view path,
                       std::string_view options) {
  status.SetPayload(kCausePayload, absl::Cord(cause));
  status.SetPayload(kPathPayload, absl::Cord(path));
  if (!options.empty()) status.SetPayload(kOptionsPayload, absl::Cord(options));
  return status;
}

std::string CauseOf(const absl::Status& status) { return Payload(status, kCausePayload); }
std::string PathOf(const absl::Status& status) { return Payload(status, kPathPayload); }
std::string OptionsOf(const absl::Status& status) { return Payload(status, kOptionsPayload); }

bool IsOfBadData(const absl::Status& status) {
  const auto causes = {kNonNumericValue, kWrongType,       kMalformedTable,     kAmbiguousInput,
                       kUnknownColumn,   kUndefinedResult, kInvalidClaimedValue};
  return std::ranges::count(causes, CauseOf(status), &RefusalCause::word) > 0;
}

std::string DetailOf(const absl::Status& status) {
  return std::string(
      absl::StripPrefix(status.message(), Opening(status.code(), CauseOf(status), PathOf(status))));
}

std::string PlacedDetailOf(const absl::Status& status) {
  const std::string path = Printable(PathOf(status));
  return absl::StrCat(path.empty() ? "" : path + ": ", DetailOf(status));
}

std::string ReasonFor(absl::StatusCode code) {
  return code == absl::StatusCode::kInvalidArgument ? "INVALID_INPUT"
                                                    : absl::StatusCodeToString(code);
}

absl::Status AtRow(size_t row, absl::Status status) {
  status.SetPayload(kRowPayload, absl::Cord(absl::StrCat(row)));
  return status;
}

std::optional<size_t> RowOf(const absl::Status& status) {
  size_t row = 0;
  return absl::SimpleAtoi(Payload(status, kRowPayload), &row) ? std::optional(row) : std::nullopt;
}

std::string RequestPath::ToPointer() const {
  if (parent == nullptr) return "";
  if (index != kNoIndex) return absl::StrCat(parent->ToPointer(), "/", index);
  if (name.size() > kMaxPointerNameBytes) return parent->ToPointer();
  return absl::StrCat(parent->ToPointer(), "/",
                      absl::StrReplaceAll(name, {{"~", "~0"}, {"/", "~1"}}));
}

absl::Status UnknownField(const RequestPath& path, std::string_view known) {
  return Refusal(kUnknownField, path.ToPointer(),
                 absl::StrCat(Quote(path.name), " is not a field here; the fields are ", known));
}

absl::Status CheckCount(size_t count, size_t min, size_t max, const RequestPath& path) {
  if (count >= min && count <= max) return absl::OkStatus();
  if (min == max || count < min) {
    return Refusal(kWrongLength, path.ToPointer(),
                   absl::StrCat("expected ", min == max ? "exactly " : "at least ", min,
                                min == 1 ? " element" : " elements", ", not ", count));
  }
  return Refusal(kLimitExceeded, path.ToPointer(),
                 absl::StrCat("there may be at most ", max, " elements"));
}

}  // namespace tablecheck
