// A number in a text, and what it claims.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/check/claim/claimed_number.h"

namespace tablecheck::report {

struct Mention {
  // As a claim is written, such as 44e2 for "about 4,400".
  std::string AsClaim() const;
  // `tolerance` is the check's.
  Closeness ClosenessWith(const std::optional<Decimal>& tolerance) const;
  // Whether it claims the digits that it shows, and nothing looser.
  bool is_plain() const { return number.value && number.places && !side; }
  // Multiplies it by 10^power, as a heading may.
  void Scale(int power);
  // Another value, written as `text` has this one.
  std::string Rewrite(std::string_view text, const Fraction& value) const;

  // In the text: all of it with its qualifier, and its digits or words alone.
  size_t begin = 0;
  size_t end = 0;
  size_t digits_begin = 0;
  size_t digits_end = 0;

  ClaimedNumber number;  // With no places for "half" and its like, and no value for an error.
  std::optional<Side> side;
  int shift = 0;  // The value is its digits times 10 to this power.
  bool is_percent = false;
  bool is_bare_whole = false;  // Digits and nothing else.
  bool is_year = false;
  bool is_size_of_fall = false;   // As in "fell 3%", where words have the sign.
  bool may_be_denied = false;     // A bound near a "not" that may be of something else.
  bool is_printed_float = false;  // Its last digits are those of a binary float.
  bool has_decimal_comma = false;
};

}  // namespace tablecheck::report
