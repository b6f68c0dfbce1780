#include "core/values/number_format.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/values/numeral.h"

namespace tablecheck {
namespace {

constexpr auto kSpaces = std::to_array<std::string_view>({" ", "\t", "\u00A0", "\u202F"});
// One that ends with another comes first.
constexpr auto kCurrencySigns = std::to_array<std::string_view>(
    {"US$", "CA$", "AU$", "NZ$", "HK$", "MX$", "NT$", "R$", "A$", "C$", "S$", "$",
     "€",   "£",   "¥",   "￥",  "₹",   "₩",   "₽",   "₺",  "₪",  "₫",  "₴",  "₦",
     "₱",   "฿",   "₡",   "₲",   "₵",   "₸",   "₼",   "₾",  "₭",  "₮",  "¢"});
// These count only beside a space, since EUR12 is as likely to be a code.
constexpr auto kCurrencyWords = std::to_array<std::string_view>(
    {"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "NZD", "SEK", "NOK", "DKK",
     "PLN", "CZK", "HUF", "BRL", "MXN", "ZAR", "kr.", "kr",  "zł",  "Kč",  "Ft",  "Fr."});

std::string_view WithoutSpaces(std::string_view text) {
  const auto is_plain = [](char byte) { return absl::ascii_isgraph(byte); };
  for (size_t size = 0; size != text.size() && !text.empty() &&
                        !(is_plain(text.front()) && is_plain(text.back()));) {
    size = text.size();
    for (const std::string_view space : kSpaces) {
      text = absl::StripSuffix(absl::StripPrefix(text, space), space);
    }
  }
  return text;
}

std::string_view TakeUnit(std::string_view& text) {
  if (absl::ConsumeSuffix(&text, kPercent)) return kPercent;
  // Most text that comes here is a code such as A12.
  if (std::ranges::all_of(text,
                          [](char byte) { return absl::ascii_isgraph(byte) && byte != '$'; })) {
    return "";
  }
  for (const std::string_view sign : kCurrencySigns) {
    if (absl::ConsumePrefix(&text, sign) || absl::ConsumeSuffix(&text, sign)) return sign;
  }
  for (const std::string_view word : kCurrencyWords) {
    std::string_view rest = text;
    if ((absl::ConsumePrefix(&rest, word) || absl::ConsumeSuffix(&rest, word)) &&
        WithoutSpaces(rest) != rest) {
      text = rest;
      return word;
    }
  }
  return "";
}

bool TakeMinus(std::string_view& text) {
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    return true;
  }
  // Exports put an apostrophe before it, so that a spreadsheet takes it for no formula.
  if (text.starts_with("'-") || text.starts_with("'+")) text.remove_prefix(1);
  // In a price such as 5,- or 5.- the dash stands for no cents.
  if (text.ends_with(",-") || text.ends_with(".-")) text.remove_suffix(1);
  return absl::ConsumePrefix(&text, "-") || absl::ConsumePrefix(&text, "\u2212") ||
         absl::ConsumeSuffix(&text, "-");
}

// Removes separators that stand between whole groups of three digits. Any other stays, and makes
// the text no number.
std::string WithoutThousands(std::string_view text, bool decimal_comma) {
  const size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  const size_t first_group = LeadingDigits(text.substr(sign));
  if (first_group < 1 || first_group > 3 || text[sign] == '0') return std::string(text);
  std::string plain(text.substr(0, sign + first_group));
  text.remove_prefix(plain.size());
  for (const std::string_view separator :
       {decimal_comma ? "." : ",", " ", "\u00A0", "\u202F", "'", "\u2019"}) {
    if (!text.starts_with(separator)) continue;
    while (text.starts_with(separator) && LeadingDigits(text.substr(separator.size())) == 3) {
      plain += text.substr(separator.size(), 3);
      text.remove_prefix(separator.size() + 3);
    }
    break;
  }
  return plain.append(text);
}

std::optional<std::string> WithPlainMarks(std::string_view text, const NumberFormat& format) {
  std::string plain =
      format.thousands ? WithoutThousands(text, format.decimal_comma) : std::string(text);
  if (format.decimal_comma) {
    if (absl::StrContains(plain, '.')) return std::nullopt;
    std::ranges::replace(plain, ',', '.');
  }
  if (!Numeral::Scan(plain)) return std::nullopt;
  return plain;
}

}  // namespace

SignedText SignedText::Split(std::string_view text) {
  SignedText parts;
  bool has_sign = false;
  const auto is_bare = [&] {
    return text.empty() || (absl::ascii_isdigit(text.front()) && absl::ascii_isdigit(text.back()));
  };
  for (size_t size = 0; size != text.size() && !is_bare();) {
    size = text.size();
    text = WithoutSpaces(text);
    if (!has_sign) {
      parts.is_negative = TakeMinus(text);
      has_sign = parts.is_negative || absl::ConsumePrefix(&text, "+");
    }
    if (parts.unit.empty() && !is_bare()) parts.unit = TakeUnit(text);
  }
  // Excel's accounting format shows zero as the currency and a dash.
  if (text.empty() && parts.is_negative && !parts.unit.empty() && parts.unit != kPercent) {
    text = "0";
  }
  // A second sign makes it no number.
  parts.digits = text.starts_with('-') || text.starts_with('+') ? "" : text;
  return parts;
}

bool SignedText::HasTwoReadings() const {
  const size_t whole = LeadingDigits(digits);
  return whole >= 1 && whole <= 3 && digits[0] != '0' && digits.size() == whole + 4 &&
         (digits[whole] == '.' || digits[whole] == ',') &&
         LeadingDigits(digits.substr(whole + 1)) == 3;
}

bool AreOtherCurrencies(std::string_view one, std::string_view other) {
  if (one.empty() || other.empty() || one == kPercent || other == kPercent) return false;
  // Each line has the signs that one currency is written with.
  constexpr auto kAlike = std::to_array<std::string_view>(
      {" USD US$ $ ",  " CAD CA$ C$ $ ", " AUD AU$ A$ $ ", " NZD NZ$ $ ", " MXN MX$ $ ",
       " HK$ $ ",      " NT$ $ ",        " S$ $ ",         " BRL R$ ",    " EUR € ",
       " GBP £ ",      " JPY ¥ ￥ ",     " CNY ¥ ￥ ",     " INR ₹ ",     " CHF Fr. ",
       " SEK kr kr. ", " NOK kr kr. ",   " DKK kr kr. ",   " PLN zł ",    " CZK Kč ",
       " HUF Ft "});
  return one != other && std::ranges::none_of(kAlike, [&](std::string_view signs) {
           return absl::StrContains(signs, absl::StrCat(" ", one, " ")) &&
                  absl::StrContains(signs, absl::StrCat(" ", other, " "));
         });
}

std::optional<std::string> Respell(std::string_view text, const NumberFormat& format) {
  text = absl::StripAsciiWhitespace(text);
  if (!format.has_signs) return WithPlainMarks(text, format);
  const SignedText parts = SignedText::Split(text);
  const std::optional<std::string> plain = WithPlainMarks(parts.digits, format);
  if (!plain) return std::nullopt;
  const bool is_bare_zero = parts.unit.empty() && plain->find_first_not_of("0.") == plain->npos;
  const bool is_open = format.is_open && parts.HasTwoReadings() &&
                       (!parts.unit.empty() || absl::StrContains(parts.digits, ','));
  const bool is_percent = parts.unit == kPercent;
  if ((parts.unit != format.unit && !is_bare_zero) || is_open ||
      (is_percent && absl::StrContainsIgnoreCase(*plain, 'e'))) {
    return std::nullopt;
  }
  return absl::StrCat(parts.is_negative ? "-" : "", *plain, is_percent ? "e-2" : "");
}

bool CouldBeNumber(std::string_view text) {
  if (std::ranges::none_of(text, absl::ascii_isdigit)) return false;
  const std::string_view digits = SignedText::Split(text).digits;
  return WithPlainMarks(digits, {false, true}) || WithPlainMarks(digits, {true, true});
}

}  // namespace tablecheck
