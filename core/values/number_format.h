// How numbers are written in text: their marks, their signs and their unit.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tablecheck {

inline constexpr std::string_view kPercent = "%";

struct NumberFormat {
  bool operator==(const NumberFormat&) const = default;

  // Whether -1234.5 is read as it stands.
  bool takes_plain() const { return !decimal_comma && unit.empty(); }

  bool decimal_comma = false;
  bool thousands = false;
  bool is_open = false;    // Nothing has told what 1,234 is, so it is no number yet.
  bool has_signs = false;  // Whether (62.40) and 62.40- are negatives. A unit needs this.
  std::string_view unit;   // One that SignedText has found, which every cell but a zero has.
};

// Text without the signs around it. It borrows the text.
struct SignedText {
  static SignedText Split(std::string_view text);

  // Whether a point or a comma in it could be either a decimal mark or a separator.
  bool HasTwoReadings() const;

  std::string_view digits;
  bool is_negative = false;
  std::string_view unit;  // A currency or kPercent. It lasts for ever.
};

// Whether two units are currencies that cannot be the same one, as $ and USD can.
bool AreOtherCurrencies(std::string_view one, std::string_view other);

// `text` as Numeral::Scan takes it, if it is a number in this format.
std::optional<std::string> Respell(std::string_view text, const NumberFormat& format);

// Whether some format would read it.
bool CouldBeNumber(std::string_view text);

}  // namespace tablecheck
