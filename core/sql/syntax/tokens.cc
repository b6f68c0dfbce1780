#include "core/sql/syntax/tokens.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"
#include "core/values/moments.h"
#include "core/values/numeral.h"

namespace tablecheck {
namespace {

using Kind = Token::Kind;

bool IsWordByte(unsigned char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || byte >= 0x80;
}

// False if a comment is never closed.
bool SkipSpaceAndComments(std::string_view& rest) {
  while (true) {
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (rest.starts_with("--")) {
      rest.remove_prefix(std::min(rest.size(), rest.find_first_of("\r\n")));
    } else if (rest.starts_with("/*")) {
      std::string_view after = rest.substr(2);
      for (int depth = 1; depth > 0;) {
        if (after.empty()) return false;
        const int change = after.starts_with("/*") ? 1 : -static_cast<int>(after.starts_with("*/"));
        depth += change;
        after.remove_prefix(change == 0 ? 1 : 2);
      }
      rest = after;
    } else {
      return true;
    }
  }
}

Token ScanQuoted(std::string_view rest) {
  const char quote = rest[0];
  std::string text;
  for (size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == quote) {
      ++i;
      if (i == rest.size() || rest[i] != quote) {
        return {quote == '\'' ? Kind::kText : Kind::kQuotedName, text, rest.substr(0, i)};
      }
    }
    text += rest[i];
  }
  return {Kind::kBad, "a quote is never closed", rest};
}

Token ScanNumber(std::string_view rest) {
  constexpr size_t kDateBytes = 10;
  size_t size = ScanDate(rest.substr(0, kDateBytes)) ? kDateBytes : 1;
  for (; size < rest.size(); ++size) {
    const bool is_sign_of_exponent =
        (rest[size] == '-' || rest[size] == '+') && absl::ascii_tolower(rest[size - 1]) == 'e';
    if (!IsWordByte(rest[size]) && rest[size] != '.' && !is_sign_of_exponent) break;
  }
  const std::string_view text = rest.substr(0, size);
  if (Numeral::Scan(text)) return {Kind::kNumber, std::string(text), text};
  return {Kind::kBad, Quote(text) + " is not a number; put text and dates in single quotes", rest};
}

Token Scan(std::string_view rest, bool brackets_quote_names) {
  if (absl::StrContains("'\"`", rest[0])) return ScanQuoted(rest);
  if (rest[0] == '[' && brackets_quote_names) {
    const size_t end = rest.find(']');
    if (end == std::string_view::npos) return {Kind::kBad, "a bracket is never closed", rest};
    return {Kind::kQuotedName, std::string(rest.substr(1, end - 1)), rest.substr(0, end + 1)};
  }
  if (absl::ascii_isdigit(rest[rest[0] == '.' && rest.size() > 1 ? 1 : 0])) return ScanNumber(rest);
  if (IsWordByte(rest[0])) {
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, IsWordByte));
    if (word.size() == 1 && rest.substr(1).starts_with('\'')) {
      return {Kind::kBad, "a letter before a quote is not supported", rest};
    }
    return {Kind::kWord, std::string(word), word};
  }
  for (const std::string_view symbol : absl::StrSplit(
           "!~* !~ ~* <= >= <> != == || :: // ** ( ) [ ] : , . ; + - * / % ^ < > = ~", ' ')) {
    if (rest.starts_with(symbol) && !rest.starts_with("~~")) {
      return {Kind::kSymbol, std::string(symbol), rest.substr(0, symbol.size())};
    }
  }

  return {Kind::kBad, Quote(rest.substr(0, 1)) + " is not supported", rest};
}

}  // namespace

std::string Place::Excerpt() const {
  constexpr size_t kMaxChars = 60;
  const std::string words = absl::StrJoin(
      absl::StrSplit(part.substr(0, 8 * kMaxChars), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()),
      " ");
  return Printable(Shorten(words, kMaxChars));
}

Note Place::Warn(Warning warning, std::string text) const {
  const std::string_view before = sql.substr(0, part.data() - sql.data());
  return {
      .text = std::move(text),
      .warning = std::string(warning),
      .line = static_cast<size_t>(std::ranges::count(before, '\n') + 1),
      .column = static_cast<size_t>(CountCodePoints(before.substr(before.rfind('\n') + 1)) + 1)};
}

std::string Place::Describe() const {
  const Note start = Warn("", "");
  return absl::StrCat("line ", start.line, ", column ", start.column,
                      part.empty() ? ", the end" : absl::StrCat(", `", Excerpt(), "`"));
}

absl::Status Place::Locate(const absl::Status& status) const {
  if (status.ok()) return status;
  // A part of the same expression may have placed it already.
  return absl::StrContains(status.message(), Describe()) ? status
                                                         : Within(Describe(), status, path);
}

absl::Status Place::Refuse(RefusalCause cause, std::string_view detail,
                           const std::vector<Option>& options) const {
  return Locate(Refusal(cause, "", detail, options));
}

absl::Status Place::Unsupported(std::string_view what) const {
  return Refuse(kUnsupportedSql, absl::StrCat(what, " is not supported"));
}

bool Token::Is(std::string_view spelling) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && absl::EqualsIgnoreCase(text, spelling);
}

bool IsOneOf(std::string_view word, std::string_view list) {
  for (const std::string_view each : absl::StrSplit(list, ' ')) {
    if (absl::EqualsIgnoreCase(word, each)) return true;
  }
  return false;
}

bool Token::IsOneOf(std::string_view spellings) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && tablecheck::IsOneOf(text, spellings);
}

Tokens::Tokens(std::string_view sql, std::string_view path, bool brackets_quote_names)
    : sql_(sql), path_(path) {
  std::string_view rest = absl::StripPrefix(sql, "\uFEFF");
  while (true) {
    const bool is_closed = SkipSpaceAndComments(rest);
    if (rest.empty()) break;
    tokens_.push_back(is_closed ? Scan(rest, brackets_quote_names)
                                : Token{Kind::kBad, "a comment is never closed", rest});
    rest.remove_prefix(tokens_.back().source.size());
  }
  tokens_.push_back({Kind::kEnd, "", sql.substr(sql.size())});
}

const Token& Tokens::Peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::Next() {
  const Token& token = Peek();
  if (token.kind != Kind::kEnd) ++position_;
  return token;
}

bool Tokens::Take(std::string_view spellings) {
  size_t count = 0;
  for (const std::string_view spelling : absl::StrSplit(spellings, ' ')) {
    if (!Peek(count++).Is(spelling)) return false;
  }
  position_ += count;
  return true;
}

absl::Status Tokens::Expect(std::string_view spellings) {
  if (Take(spellings)) return absl::OkStatus();
  if (spellings == "(") return Expected("an opening parenthesis");
  if (spellings != ")") return Expected(absl::AsciiStrToUpper(spellings));
  return Expected(Peek().is_name()
                      ? "a closing parenthesis (a name with spaces needs double quotes)"
                      : "a closing parenthesis");
}

absl::Status Tokens::Expected(std::string_view what) const {
  const Place place{sql_, sql_.substr(Peek().source.data() - sql_.data()), path_};
  return place.Refuse(kSyntaxError,
                      Peek().kind == Kind::kBad ? Peek().text : absl::StrCat("expected ", what));
}

Place Tokens::PlaceFrom(size_t start) const {
  const char* const begin = tokens_[start].source.data();
  return {sql_, {begin, position_ > start ? rest().data() : begin}, path_};
}

std::string_view Tokens::rest() const {
  if (position_ == 0) return sql_;
  const std::string_view last = tokens_[position_ - 1].source;
  return sql_.substr(last.data() + last.size() - sql_.data());
}

std::string SpellName(std::string_view name) {
  if (!name.empty() && !absl::ascii_isdigit(name[0]) && std::ranges::all_of(name, IsWordByte) &&
      !absl::EqualsIgnoreCase(name, "distinct")) {
    return std::string(name);
  }
  return absl::StrCat("\"", absl::StrReplaceAll(name, {{"\"", "\"\""}}), "\"");
}

}  // namespace tablecheck
