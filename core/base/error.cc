#include "core/base/error.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/wire/json_writer.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "utf8_validity.h"

namespace tablecheck {
namespace {

constexpr std::string_view kCausePayload = "tablecheck/cause";
constexpr std::string_view kPathPayload = "tablecheck/path";

// gRPC carries the message twice in trailers, which peers cut off at 8 KiB.
constexpr size_t kMaxQuotedChars = 60;
constexpr size_t kMaxPointerNameBytes = 200;
constexpr size_t kMaxMessageChars = 700;

bool IsContinuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// The bytes of the first character of `text`, or 0 if it does not start with UTF-8.
size_t CharacterSize(std::string_view text) {
  for (size_t size = 1; size <= std::min<size_t>(4, text.size()); ++size) {
    if (utf8_range::IsStructurallyValid(text.substr(0, size))) return size;
  }
  return 0;
}

std::string Shorten(std::string_view text, size_t max_chars) {
  size_t size = 0;
  for (size_t chars = 0; chars < max_chars && size < text.size(); ++chars) {
    size += std::max<size_t>(1, CharacterSize(text.substr(size)));
  }
  return absl::StrCat(text.substr(0, size), size < text.size() ? "..." : "");
}

unsigned CodePoint(std::string_view character) {
  unsigned code = static_cast<unsigned char>(character[0]);
  if (character.size() > 1) code &= 0x7FU >> character.size();
  for (const char byte : character.substr(1)) code = (code << 6) | (byte & 0x3F);
  return code;
}

bool ControlsTheDisplay(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string Reason(absl::StatusCode code) {
  return code == absl::StatusCode::kInvalidArgument ? "INVALID_INPUT"
                                                    : absl::StatusCodeToString(code);
}

absl::Status WithCause(absl::Status status, std::string_view cause, std::string_view path) {
  status.SetPayload(kCausePayload, absl::Cord(cause));
  status.SetPayload(kPathPayload, absl::Cord(path));
  return status;
}

}  // namespace

absl::Status Refusal(Cause cause, std::string_view path, std::string_view detail) {
  const std::string message =
      absl::StrCat(absl::AsciiStrToLower(Reason(cause.code)), " ", cause.word,
                   path.empty() ? "" : " at ", path, ": ", detail);
  return WithCause({cause.code, Shorten(Printable(message), kMaxMessageChars)}, cause.word, path);
}

absl::Status Within(std::string_view place, const absl::Status& status, std::string_view path) {
  const std::string cause = CauseOf(status);
  if (cause.empty()) return status;
  return Refusal({cause, status.code()}, path,
                 absl::StrCat(place, place.empty() ? "" : ": ", DetailOf(status)));
}

std::string DetailOf(const absl::Status& status) {
  const std::string_view message = status.message();
  const std::string cause = CauseOf(status);
  const size_t colon = message.find(": ");
  if (cause.empty() || colon == std::string_view::npos) return std::string(message);
  const size_t at = message.substr(0, colon).find(" at /");
  return std::string(message.substr(at != std::string_view::npos ? at + 1 : colon + 2));
}

std::string CauseOf(const absl::Status& status) {
  return std::string(status.GetPayload(kCausePayload).value_or(absl::Cord()));
}

std::string PathOf(const absl::Status& status) {
  return std::string(status.GetPayload(kPathPayload).value_or(absl::Cord()));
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

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const size_t size = CharacterSize(text);
    if (size == 0) {
      absl::StrAppendFormat(&printable, "\\x%02x", static_cast<unsigned char>(text[0]));
    } else if (const unsigned code = CodePoint(text.substr(0, size)); ControlsTheDisplay(code)) {
      absl::StrAppendFormat(&printable, "\\u%04x", code);
    } else {
      printable += text.substr(0, size);
    }
    text.remove_prefix(std::max<size_t>(1, size));
  }
  return printable;
}

std::string Quote(std::string_view text) {
  return absl::StrCat("\"", Printable(Shorten(text, kMaxQuotedChars)), "\"");
}

size_t CountCodePoints(std::string_view utf8) {
  return utf8.size() - std::ranges::count_if(utf8, IsContinuation);
}

google::rpc::Status ToEnvelope(const absl::Status& status) {
  google::rpc::Status envelope;
  envelope.set_code(status.raw_code());
  envelope.set_message(status.message());
  if (const std::string cause = CauseOf(status); !cause.empty()) {
    google::rpc::ErrorInfo info;
    info.set_reason(Reason(status.code()));
    info.set_domain("tablecheck");
    (*info.mutable_metadata())["cause"] = cause;
    (*info.mutable_metadata())["path"] = PathOf(status);
    std::ignore = envelope.add_details()->PackFrom(info);
  }
  return envelope;
}

absl::Status FromEnvelope(const google::rpc::Status& envelope) {
  absl::Status status(static_cast<absl::StatusCode>(envelope.code()), envelope.message());
  google::rpc::ErrorInfo info;
  if (envelope.details().empty() || !envelope.details(0).UnpackTo(&info)) return status;
  auto& metadata = *info.mutable_metadata();
  return WithCause(status, metadata["cause"], metadata["path"]);
}

std::string ErrorJson(const absl::Status& status) {
  std::string json = absl::StrCat(R"({"code":)", status.raw_code(), R"(,"message":)",
                                  JsonString(Printable(status.message())), R"(,"details":[)");
  if (const std::string cause = CauseOf(status); !cause.empty()) {
    absl::StrAppend(&json, R"({"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":)",
                    JsonString(Reason(status.code())),
                    R"(,"domain":"tablecheck","metadata":{"cause":)", JsonString(cause),
                    R"(,"path":)", JsonString(PathOf(status)), "}}");
  }
  return json + "]}";
}

}  // namespace tablecheck
