// The words, names and literals that SQL is written in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/base/error.h"
#include "core/base/notes.h"

namespace tablecheck {

// A part of some SQL, which it borrows.
struct Place {
  // Such as "line 2, column 8, `a / b`".
  std::string Describe() const;
  // The part alone, on one line and cut short.
  std::string Excerpt() const;
  // A warning about this part.
  Note Warn(Warning warning, std::string text) const;
  // The same refusal, said to be here.
  absl::Status Locate(const absl::Status& status) const;
  absl::Status Refuse(RefusalCause cause, std::string_view detail,
                      const std::vector<Option>& options = {}) const;
  absl::Status Unsupported(std::string_view what) const;

  std::string_view sql;
  std::string_view part;
  std::string_view path;  // Of `sql` in the request.
};

struct Token {
  // kBad stands for all of the rest, and its text says what is wrong with it.
  enum class Kind : uint8_t { kWord, kQuotedName, kText, kNumber, kSymbol, kBad, kEnd };

  // Whether it is that symbol, or that word in any letter case.
  bool Is(std::string_view spelling) const;
  // The same for a list that is separated by spaces.
  bool IsOneOf(std::string_view spellings) const;
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }

  Kind kind = Kind::kEnd;
  std::string text;  // Without quotes.
  std::string_view source;
};

// Whether it is in a list that is separated by spaces, in any letter case.
bool IsOneOf(std::string_view word, std::string_view list);

class Tokens {
 public:
  Tokens(std::string_view sql, std::string_view path, bool brackets_quote_names);

  const Token& Peek(size_t ahead = 0) const;
  const Token& Next();
  // Consumes the symbols or words, which are separated by spaces, if they all come next.
  bool Take(std::string_view spellings);
  absl::Status Expect(std::string_view spellings);
  // The refusal for what stands here.
  absl::Status Expected(std::string_view what) const;

  size_t position() const { return position_; }
  void Rewind(size_t position) { position_ = position; }
  // From the token at `start` to the last that was consumed.
  Place PlaceFrom(size_t start) const;
  Place here() const { return {sql_, Peek().source, path_}; }
  // All that follows the last token that was consumed.
  std::string_view rest() const;

 private:
  std::string_view sql_;
  std::string_view path_;
  std::vector<Token> tokens_;  // The last is kEnd.
  size_t position_ = 0;
};

// Whether a query must have that name in quotes.
bool IsReservedWord(std::string_view name);

// `name` as it can be written in a lone expression.
std::string SpellName(std::string_view name);

}  // namespace tablecheck
