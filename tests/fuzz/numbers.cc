// Numbers, one on each line: every quick way to read and add them, against GMP's fractions.
#include "core/audit/numbers.h"

#include <algorithm>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "core/engine/accumulator.h"

namespace tablecheck {
namespace {

Rational Slowly(const Numeral& numeral) {
  const Integer digits(std::string(numeral.whole) + std::string(numeral.fraction), 10);
  return (numeral.sign == '-' ? -1 : 1) * digits * PowerOfTen(static_cast<int>(-numeral.places()));
}

void CheckOne(std::string_view text, Accumulator& accumulator, std::vector<Rational>& values) {
  for (const audit::NumberFormat format :
       {audit::NumberFormat{true, false}, {false, true}, {true, true}}) {
    const auto claimed = audit::Claimed::Read(Cell::Text(text), format);
    if (claimed.ok()) CHECK(claimed->Holds(claimed->value, audit::Rounding::kDown));
  }
  const std::optional<Numeral> numeral = Numeral::Scan(text);
  const std::optional<ShortDecimal> usual = ScanShortDecimal(text);
  CHECK_EQ(usual.has_value(),
           numeral && numeral->IsPlain() && text.size() <= (numeral->sign == 0 ? 18 : 19));
  Decimal number;
  if (!audit::ReadNumber(Cell::Text(text), {}, number).ok() || !numeral) return;
  const Rational& value = values.emplace_back(Slowly(*numeral));
  CHECK(number.ToRational() == value && number.Trimmed() == number);
  const bool is_safe = value.get_den() == 1 && abs(value) <= kMaxSafeInteger;
  CHECK(numeral->SafeInteger() ==
        (is_safe ? std::optional(value.get_num().get_si()) : std::nullopt));
  CHECK(Slowly(Numeral::Scan(audit::ToDecimalText(value)).value()) == value);
  accumulator.AddNumber(number);
}

void Fuzz(std::string_view lines) {
  Accumulator accumulator;
  std::vector<Rational> values;
  for (const std::string_view line : absl::StrSplit(lines, absl::MaxSplits('\n', 8))) {
    CheckOne(line, accumulator, values);
  }
  if (values.empty()) return;
  Rational sum = 0;
  for (const Rational& value : values) sum += value;
  CHECK(accumulator.sum().ToRational() == sum);
  CHECK(accumulator.min().ToRational() == std::ranges::min(values));
  CHECK(accumulator.max().ToRational() == std::ranges::max(values));
}

}  // namespace
}  // namespace tablecheck

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tablecheck::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
