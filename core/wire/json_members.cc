#include "core/wire/json_members.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/wire/json_cells.h"

namespace tablecheck {
namespace {

// simdjson treats a scalar at the root differently from any other, so `text` goes into an array.
simdjson::error_code WithValue(std::string_view text,
                               absl::FunctionRef<simdjson::error_code(ondemand::value)> read) {
  const simdjson::padded_string wrapped(absl::StrCat("[", text, "]"));
  ondemand::parser parser;
  ondemand::document document;
  SIMDJSON_TRY(parser.iterate(wrapped).get(document));
  bool has_value = false;
  for (auto element : document.get_array()) {
    SIMDJSON_TRY(element.error());
    if (std::exchange(has_value, true)) return simdjson::TRAILING_CONTENT;
    SIMDJSON_TRY(read(element.value_unsafe()));
  }
  if (!has_value) return simdjson::EMPTY;
  return document.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
}

}  // namespace

absl::Status CheckJsonSyntax(std::string_view text) {
  const auto error = WithValue(text, [](ondemand::value value) {
    Cell ignored;
    return JsonCellReader().ReadCell(value, ignored);
  });
  return error == simdjson::SUCCESS ? absl::OkStatus() : JsonRefusal(error, kRequest);
}

absl::Status BlameSyntaxFirst(std::string_view text, const absl::Status& status) {
  if (status.ok() || CauseOf(status) == kMalformedJson.word) return status;
  const absl::Status syntax = CheckJsonSyntax(text);
  return CauseOf(syntax) == kMalformedJson.word ? syntax : status;
}

absl::StatusOr<JsonMembers> JsonMembers::Split(std::string_view text, const RequestPath& path) {
  JsonMembers members;
  members.path_ = path;
  absl::Status duplicate;
  const auto error = WithValue(text, [&](ondemand::value value) {
    const char* const brace = value.raw_json_token().data();
    ondemand::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    const char* const start = brace - text.find('{');
    for (auto member : object) {
      std::string_view name;
      std::string_view part;
      SIMDJSON_TRY(member.unescaped_key().get(name));
      SIMDJSON_TRY(member.value().raw_json().get(part));
      const size_t offset = part.data() - start;
      if (offset + part.size() > text.size()) return simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
      part = text.substr(offset, part.find_last_not_of(" \t\r\n") + 1);
      if (!members.texts_.emplace(name, part).second && duplicate.ok()) {
        duplicate =
            Refusal(kDuplicateKey, path.Member(name).ToPointer(), "this field appears twice");
      }
    }
    return simdjson::SUCCESS;
  });
  if (error != simdjson::SUCCESS) {
    return BlameSyntaxFirst(text, JsonRefusal(error, path, "a JSON object"));
  }
  TC_RETURN_IF_ERROR(duplicate);
  return members;
}

std::optional<std::string_view> JsonMembers::Find(std::string_view name) const {
  const auto found = texts_.find(name);
  return found != texts_.end() ? std::optional(found->second) : std::nullopt;
}

absl::StatusOr<std::string_view> JsonMembers::Require(std::string_view name) const {
  if (const auto text = Find(name)) return *text;
  return Refusal(kMissingField, path_.Member(name).ToPointer(), "this field is required");
}

absl::StatusOr<std::string> JsonMembers::RequireString(std::string_view name) const {
  TC_ASSIGN_OR_RETURN(const std::string_view text, Require(name));
  std::string string;
  const auto error =
      WithValue(text, [&](ondemand::value value) { return value.get_string(string); });
  if (error != simdjson::SUCCESS) return JsonRefusal(error, path_.Member(name), "a string");
  return string;
}

absl::Status JsonMembers::AllowOnly(const std::vector<std::string_view>& names) const {
  for (const auto& [name, text] : texts_) {
    if (std::ranges::count(names, name) == 0) {
      return UnknownField(path_.Member(name), absl::StrJoin(names, ", "));
    }
  }
  return absl::OkStatus();
}

}  // namespace tablecheck
