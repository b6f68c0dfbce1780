#include "core/values/spellings.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/values/floats.h"
#include "core/values/totals.h"

namespace tablecheck {
namespace {

absl::Status NotANumber(std::string_view text, NumberFormat format) {
  const auto refuse = [&](std::string_view advice, const std::vector<Option>& options = {}) {
    return Refusal(kNonNumericValue, "", absl::StrCat(Quote(text), " is not a number", advice),
                   options);
  };
  if (!CouldBeNumber(text)) {
    const std::string_view bare = absl::StripAsciiWhitespace(text);
    const size_t end = bare.find_last_of("0123456789") + 1;
    const std::string_view letters = absl::StripLeadingAsciiWhitespace(bare.substr(end));
    if (CouldBeNumber(bare.substr(0, end)) && std::ranges::all_of(letters, absl::ascii_isalpha)) {
      if (letters == "DR" || letters == "CR") {
        return refuse(
            "; with DR as the minus, write CAST(rtrim(x, ' DRC') AS numeric) * "
            "CASE WHEN x LIKE '%DR' THEN -1 ELSE 1 END for its column x");
      }
      return refuse(absl::StrCat("; to drop its letters, write CAST(rtrim(x, ' ",
                                 Shorten(letters, 20), "') AS numeric) for its column x"));
    }
    return RefuseText(kNonNumericValue, text,
                      IsMeantAsNumber(text) ? "is not a number like -1234.5" : "is not a number");
  }
  const SignedText parts = SignedText::Split(text);
  if (parts.unit != format.unit && format.has_signs) {
    return refuse(absl::StrCat(" like the others of its column, which ",
                               format.unit.empty() ? "lack " : "have ",
                               format.unit.empty() ? parts.unit : format.unit,
                               "; give them all one unit, or keep only some rows"));
  }
  const auto with = [&](bool decimal_comma, bool thousands) {
    return Respell(parts.digits, {decimal_comma, thousands});
  };
  if (parts.HasTwoReadings() && !format.decimal_comma && (format.is_open || !format.thousands)) {
    const std::string_view percent = parts.unit == kPercent ? kPercent : "";
    return Refusal(kNonNumericValue, "",
                   absl::StrCat(Quote(text), " could be ", with(true, true).value_or(""), percent,
                                " or ", with(false, true).value_or(""), percent, "; say"),
                   {{"decimal_comma"}, {"thousands"}});
  }
  constexpr std::string_view kWouldRead = "; it would be read with";
  if (with(format.decimal_comma, format.thousands)) return refuse("; write it like -1234.5");
  if (with(format.decimal_comma, true)) {
    return refuse(kWouldRead, {{format.decimal_comma ? "decimal_comma+thousands" : "thousands"}});
  }
  if (format.decimal_comma) return refuse(" with a decimal comma, which is how its column is read");
  return refuse(kWouldRead, {{with(true, false) ? "decimal_comma" : "decimal_comma+thousands"}});
}

}  // namespace

bool IsMeantAsNumber(std::string_view text) {
  return !text.starts_with('#') && std::ranges::any_of(text, absl::ascii_isdigit);
}

absl::StatusOr<WrittenNumber> ReadNumber(const Cell& cell, NumberFormat format) {
  if (cell.kind() != Cell::Kind::kText) format = {};
  std::optional<ShortDecimal> usual;
  if (cell.kind() == Cell::Kind::kNumber) usual = {cell.units(), cell.scale()};
  if (cell.has_text() && format.takes_plain()) usual = ScanShortDecimal(cell.text());
  if (usual) return WrittenNumber{Decimal(usual->units, usual->scale), usual->scale};

  const std::string text = PrintCell(cell);
  const std::optional<std::string> plain = Respell(text, format);
  const std::optional<Numeral> numeral = plain ? Numeral::Scan(*plain) : std::nullopt;
  if (!numeral) return NotANumber(text, format);
  if (plain->size() > kMaxNumberChars || std::abs(numeral->exponent) > kMaxExponent) {
    return Refusal(
        kLimitExceeded, "",
        absl::StrCat(Quote(text), " is too large: a number may have at most ", kMaxNumberChars,
                     " characters and an exponent within ±", kMaxExponent));
  }
  usual = ScanShortDecimal(*plain);
  return WrittenNumber{usual ? Decimal(usual->units, usual->scale) : Decimal(*numeral),
                       static_cast<int>(numeral->places())};
}

bool HasLeadingZero(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1]);
}

absl::Status RefuseText(RefusalCause cause, std::string_view text, std::string_view fault) {
  const std::string detail = absl::StrCat(Quote(text), " ", fault);
  if (TotalLabelOf(text) >= TotalLabel::kStarts) {
    return Refusal(cause, "", detail + "; if its row is a total, use", {{"total_row", "skip"}});
  }
  if (!LooksLikeNull(text)) return Refusal(cause, "", detail);
  return Refusal(cause, "", detail + "; if it stands for a missing value, use",
                 {{"null_tokens", Quote(text)}});
}

bool IsNullWord(std::string_view text) {
  const auto words = {"NULL", "null", "\\N", "NA", "N/A", "NaN", "None", "#N/A"};
  return std::ranges::count(words, text) > 0;
}

bool IsMissingMark(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const auto marks = {"", "NA", "NULL", "\\N", "None", "N/A", "NaN", "NaT", "#N/A", ":", ".."};
  return std::ranges::any_of(marks, [&](auto mark) { return absl::EqualsIgnoreCase(text, mark); });
}

bool LooksLikeNull(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  // A spreadsheet's errors, and marks such as "-", "?" or "..".
  if (text.starts_with('#') ? text.find_first_of("!?/") != std::string_view::npos
                            : text.find_first_not_of("-.?*_:") == std::string_view::npos) {
    return true;
  }
  for (const std::string_view word :
       {"null", "(null)", "<null>", "\\n",  "na",       "n/a",       "n.a.",      "<na>",
        "nan",  "nat",    "none",   "nil",  "missing",  "unknown",   "undefined", "(blank)",
        "n/d",  "tbd",    "inf",    "-inf", "infinity", "-infinity", "\u2013",    "\u2014"}) {
    if (absl::EqualsIgnoreCase(text, word)) return true;
  }
  return false;
}

std::optional<bool> ScanBoolean(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const char initial = absl::ascii_tolower(text[0]);
  if (initial != 't' && initial != 'f') return std::nullopt;
  const bool truth = initial == 't';
  if (text.size() == 1 || absl::EqualsIgnoreCase(text, truth ? "true" : "false")) return truth;
  return std::nullopt;
}

std::string PrintCell(const Cell& cell) {
  if (cell.has_text()) return std::string(cell.text());
  if (cell.kind() == Cell::Kind::kBoolean) return cell.boolean() ? "true" : "false";
  if (cell.kind() == Cell::Kind::kFloat) return PrintFloat(cell.binary_float());
  if (cell.scale() == 0) return absl::StrCat(cell.units());
  return Decimal(cell.units(), cell.scale()).ToString();
}

}  // namespace tablecheck
