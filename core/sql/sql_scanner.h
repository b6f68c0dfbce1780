// The words, names and literals that claims and filters are written in.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tablecheck {

// Each Take consumes what it names, and the spaces before it, or else consumes nothing.
class SqlScanner {
 public:
  explicit SqlScanner(std::string_view text) : text_(text), rest_(text) {}

  bool TakeSymbol(std::string_view symbol);
  // In any letter case, and as a whole word.
  bool TakeKeyword(std::string_view keyword);
  // A bare word, or any text in double quotes.
  std::optional<std::string> TakeName();
  // Text in single quotes.
  std::optional<std::string> TakeText();
  // Whatever starts like a number, up to the next space or symbol.
  std::optional<std::string_view> TakeNumber();
  std::string_view TakeRest();
  bool AtEnd();

  // The refusal for what stands here.
  absl::Status Expected(std::string_view what);

 private:
  std::string_view PeekWord();
  std::optional<std::string> TakeQuoted(char quote);

  std::string_view text_;
  std::string_view rest_;
};

// `name` as TakeName reads it back.
std::string SpellName(std::string_view name);

}  // namespace tablecheck
