#include "core/values/number_pattern.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace tablecheck {

absl::StatusOr<NumberPattern> NumberPattern::Parse(std::string_view text) {
  const std::string plain = absl::StrReplaceAll(text, {{"G", ","}, {"D", "."}, {"fm", "FM"}});
  std::string_view rest = plain;
  const auto take = [&](std::string_view bytes) {
    const std::string_view start = rest.substr(0, rest.find_first_not_of(bytes));
    rest.remove_prefix(start.size());
    return std::string(start);
  };
  constexpr std::string_view kSigns = " $%£€¥";
  NumberPattern pattern;
  pattern.is_padded_ = !absl::ConsumePrefix(&rest, "FM");
  pattern.before_ = take(kSigns);
  pattern.whole_ = take("90,");
  pattern.has_point_ = absl::ConsumePrefix(&rest, ".");
  pattern.fraction_ = take("90");
  pattern.after_ = take(kSigns);
  const std::string& whole = pattern.whole_;
  if (rest.empty() && !whole.empty() && whole.front() != ',' && whole.back() != ',' &&
      pattern.has_point_ != pattern.fraction_.empty()) {
    return pattern;
  }
  return Refusal(
      kUnsupportedSql, "",
      absl::StrCat("the pattern ", Quote(text), " is not supported, unlike 'FM$999,990.00'"));
}

absl::Status NumberPattern::Print(const Decimal& number, std::string& out) const {
  const Integer units(number.ToRational() * PowerOfTen(places()));
  std::string digits = units == 0 && has_point_ ? "" : Integer(abs(units)).get_str();
  digits.insert(0, fraction_.size() - std::min(digits.size(), fraction_.size()), '0');
  std::string fraction = digits.substr(digits.size() - fraction_.size());
  digits.resize(digits.size() - fraction.size());
  // From the first 0 of the pattern on, every digit is written.
  const size_t first_zero = std::min(whole_.find('0'), whole_.size());
  std::string whole;
  for (size_t i = whole_.size(); i > 0 && (!digits.empty() || i > first_zero); --i) {
    if (whole_[i - 1] == ',') {
      whole += ',';
      continue;
    }
    whole += digits.empty() ? '0' : digits.back();
    if (!digits.empty()) digits.pop_back();
  }
  if (!digits.empty()) {
    return Refusal(kUndefinedResult, "", Quote(number.ToString()) + " is too long for its pattern");
  }
  if (units < 0) whole += '-';
  if (is_padded_) whole.resize(whole_.size() + 1, ' ');
  std::ranges::reverse(whole);
  const size_t least_places = is_padded_ ? fraction.size() : fraction_.rfind('0') + 1;
  while (fraction.size() > least_places && fraction.back() == '0') fraction.pop_back();
  if (units == 0 && fraction.empty() && whole.empty()) whole = "0";
  absl::StrAppend(&out, before_, whole, has_point_ ? "." : "", fraction, after_);
  return absl::OkStatus();
}

}  // namespace tablecheck
