#include "core/readers/xlsx/shown_numbers.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/base/text.h"
#include "core/values/rounding.h"
#include "re2/re2.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxFormatBytes = 256;  // As in Excel.
constexpr int kStoredDigits = 15;
constexpr int kGeneralDigits = 10;

std::string_view BuiltInFormat(int number) {
  static const auto& codes = *new std::map<int, std::string_view>{
      {1, "0"},
      {2, "0.00"},
      {3, "#,##0"},
      {4, "#,##0.00"},
      {5, "$#,##0;($#,##0)"},
      {6, "$#,##0;($#,##0)"},
      {7, "$#,##0.00;($#,##0.00)"},
      {8, "$#,##0.00;($#,##0.00)"},
      {9, "0%"},
      {10, "0.00%"},
      {11, "0.00E+00"},
      {37, "#,##0;(#,##0)"},
      {38, "#,##0;(#,##0)"},
      {39, "#,##0.00;(#,##0.00)"},
      {40, "#,##0.00;(#,##0.00)"},
      {41, "#,##0;(#,##0);-"},
      {42, "$#,##0;$(#,##0);$-"},
      {43, "#,##0.00;(#,##0.00);-"},
      {44, "$#,##0.00;$(#,##0.00);$-"},
      {48, "0.0E+0"},
  };
  const auto found = codes.find(number);
  return found != codes.end() ? found->second : "General";
}

// One of the parts that semicolons divide a format into.
struct FormatSection {
  bool Takes(double value) const {
    return (absl::StrContains(test, '<') && value < threshold) ||
           (absl::StrContains(test, '>') && value > threshold) ||
           (absl::StrContains(test, '=') && value == threshold);
  }

  std::string before;
  std::string digits;  // Such as #,##0.0,
  std::string after;
  int percent_signs = 0;
  bool is_general = false;
  bool is_scientific = false;
  bool has_colour = false;
  std::string test;  // Such as >=
  double threshold = 0;
};

std::vector<FormatSection> SectionsOfFormat(std::string_view code) {
  static const RE2 token(
      R"re((?s)(?:"([^"]*)"?|\\(.)|[_*].|\[\$([^-\]]*)[^\]]*\]|\[([<>=]+)([^\]]*)\]|\[([^\]]*)\]|)re"
      R"re(((?i:general)|@|[Ee][-+]0+|.)))re");
  std::vector<FormatSection> sections(1);
  std::string quoted;
  std::string escaped;
  std::string currency;
  std::string test;
  std::string threshold;
  std::string colour;
  std::string plain;
  while (RE2::Consume(&code, token, &quoted, &escaped, &currency, &test, &threshold, &colour,
                      &plain)) {
    FormatSection& section = sections.back();
    const bool has_number = section.is_general || !section.digits.empty();
    if (!test.empty() && absl::SimpleAtod(threshold, &section.threshold)) section.test = test;
    section.has_colour |= !colour.empty();
    if (plain == ";") {
      sections.emplace_back();
    } else if (plain == "@" || absl::EqualsIgnoreCase(plain, "general") ||
               (plain == "/" && code.starts_with('?'))) {
      section.is_general = true;
    } else if (plain.size() > 2 && absl::ascii_toupper(plain[0]) == 'E') {
      section.is_scientific = true;
    } else if (plain.size() == 1 && absl::StrContains(has_number ? "0#?.," : "0#?.", plain)) {
      section.digits += plain;
      // What stands between digits only groups them.
      if (plain != ",") section.after.clear();
    } else {
      if (plain == "%") ++section.percent_signs;
      absl::StrAppend(has_number ? &section.after : &section.before, quoted, escaped, currency,
                      plain);
    }
  }
  return sections;
}

// The power of ten of the first digit.
int MagnitudeOf(const Rational& size) {
  if (size == 0) return 0;
  int power = static_cast<int>(mpz_sizeinbase(size.get_num_mpz_t(), 10)) -
              static_cast<int>(mpz_sizeinbase(size.get_den_mpz_t(), 10)) + 2;
  while (PowerOfTen(power) > size) --power;
  return power;
}

std::string DigitsTo(const Rational& size, int places, int least_places) {
  std::string text =
      Decimal(Integer(Round(size, places, Rounding::kHalfUp) * PowerOfTen(places)), places)
          .ToString();
  for (; places > least_places && text.ends_with('0'); --places) text.pop_back();
  if (text.ends_with('.')) text.pop_back();
  return text;
}

ShownNumber ShowDigits(Rational size, const FormatSection& section) {
  std::string_view digits = section.digits;
  int shift = 2 * section.percent_signs;
  for (; digits.ends_with(','); digits.remove_suffix(1)) shift -= 3;
  size *= PowerOfTen(shift);
  if (section.is_general) {
    return {DigitsTo(size, std::max(kGeneralDigits - 1 - MagnitudeOf(size), 0), 0), shift};
  }
  const size_t point = std::min(digits.find('.'), digits.size());
  for (size_t at = point; at > 0 && digits[at - 1] == ','; --at) {
    shift -= 3;
    size /= 1000;
  }
  const std::string_view fraction = digits.substr(std::min(point + 1, digits.size()));
  const int power = section.is_scientific ? MagnitudeOf(size) : 0;
  std::string text = DigitsTo(size * PowerOfTen(-power), static_cast<int>(fraction.size()),
                              static_cast<int>(fraction.rfind('0') + 1));
  if (section.is_scientific) return {absl::StrCat(text, power < 0 ? "E" : "E+", power), shift};
  const size_t whole = LeadingDigits(text);
  const auto least = static_cast<size_t>(std::ranges::count(digits.substr(0, point), '0'));
  const std::string start =
      std::string(least - std::min(least, whole), '0') + text.substr(0, whole);
  const bool is_grouped = absl::StrContains(digits, ",#") || absl::StrContains(digits, ",0");
  return {(is_grouped ? WithCommas(start) : start) + text.substr(whole), shift};
}

}  // namespace

ShownNumber ShowNumber(const Rational& stored, const CellStyle& style, const Workbook& book) {
  const auto own = book.format_codes.find(style.format);
  const std::string_view code =
      own != book.format_codes.end() ? own->second : BuiltInFormat(style.format);
  const std::vector<FormatSection> sections =
      SectionsOfFormat(code.empty() || code.size() > kMaxFormatBytes ? "General" : code);
  size_t chosen = stored < 0 && sections.size() > 1 ? 1 : 0;
  if (stored == 0 && sections.size() > 2) chosen = 2;
  if (!sections[0].test.empty()) {
    for (chosen = 0; chosen + 1 < sections.size(); ++chosen) {
      if (sections[chosen].test.empty() || sections[chosen].Takes(stored.get_d())) break;
    }
  }
  const FormatSection& section = sections[chosen];
  if (!section.is_general && section.digits.find_first_of("0#") == std::string::npos) {
    return {section.before + section.after};
  }
  // A spreadsheet first drops the last digits of its float, which settles a tie such as 2.675.
  const Rational size = abs(stored);
  ShownNumber shown =
      ShowDigits(Round(size, kStoredDigits - 1 - MagnitudeOf(size), Rounding::kHalfUp), section);
  // A colour or an arrow may be all that tells of the sign.
  const std::string around = section.before + section.after;
  const bool has_sign = around.find_first_of("-(") != around.npos || absl::StrContains(around, "−");
  const bool is_marked = section.has_colour || sections[0].has_colour ||
                         around != sections[0].before + sections[0].after;
  const bool needs_sign = stored < 0 && (chosen == 0 || (is_marked && !has_sign)) &&
                          shown.text.find_first_of("123456789") != std::string::npos;
  shown.text = absl::StrCat(needs_sign ? "-" : "", section.before, shown.text, section.after);
  return shown;
}

}  // namespace tablecheck
