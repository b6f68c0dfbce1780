#include "core/sql/sql_scanner.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"

namespace tablecheck {
namespace {

bool IsWordByte(unsigned char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || byte >= 0x80;
}

// SQL has quotes of both other kinds.
std::string Backquote(std::string_view text) {
  std::string quoted = Quote(text);
  quoted.front() = quoted.back() = '`';
  return quoted;
}

}  // namespace

bool SqlScanner::AtEnd() {
  rest_ = absl::StripLeadingAsciiWhitespace(rest_);
  return rest_.empty();
}

std::string_view SqlScanner::PeekWord() {
  if (AtEnd() || absl::ascii_isdigit(rest_[0])) return "";
  return {rest_.begin(), std::ranges::find_if_not(rest_, IsWordByte)};
}

bool SqlScanner::TakeSymbol(std::string_view symbol) {
  return !AtEnd() && absl::ConsumePrefix(&rest_, symbol);
}

bool SqlScanner::TakeKeyword(std::string_view keyword) {
  if (!absl::EqualsIgnoreCase(PeekWord(), keyword)) return false;
  rest_.remove_prefix(keyword.size());
  return true;
}

std::optional<std::string> SqlScanner::TakeQuoted(char quote) {
  if (AtEnd() || rest_[0] != quote) return std::nullopt;
  std::string text;
  for (size_t i = 1; i < rest_.size(); ++i) {
    const bool is_quote = rest_[i] == quote;
    if (is_quote) ++i;
    if (is_quote && (i == rest_.size() || rest_[i] != quote)) {
      rest_.remove_prefix(i);
      return text;
    }
    text += rest_[i];
  }
  return std::nullopt;
}

std::optional<std::string> SqlScanner::TakeName() {
  const std::string_view word = PeekWord();
  if (word.empty()) return TakeQuoted('"');
  rest_.remove_prefix(word.size());
  return std::string(word);
}

std::optional<std::string> SqlScanner::TakeText() { return TakeQuoted('\''); }

std::optional<std::string_view> SqlScanner::TakeNumber() {
  if (AtEnd() || !absl::StrContains("+-.0123456789", rest_[0])) return std::nullopt;
  const std::string_view number = rest_.substr(0, rest_.find_first_of(" \t\r\n(),<>=!"));
  rest_.remove_prefix(number.size());
  return number;
}

std::string_view SqlScanner::TakeRest() {
  return absl::StripAsciiWhitespace(std::exchange(rest_, ""));
}

absl::Status SqlScanner::Expected(std::string_view what) {
  return Refusal(
      kSyntaxError, "",
      absl::StrCat("expected ", what, AtEnd() ? " at the end" : " at " + Backquote(rest_),
                   AtEnd() ? " of " : " in ", Backquote(text_)));
}

std::string SpellName(std::string_view name) {
  if (!name.empty() && !absl::ascii_isdigit(name[0]) && std::ranges::all_of(name, IsWordByte) &&
      !absl::EqualsIgnoreCase(name, "distinct")) {
    return std::string(name);
  }
  return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

}  // namespace tablecheck
