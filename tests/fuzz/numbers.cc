// Numbers, one on each line: every quick way to read and add them, against GMP's fractions.
#include "core/engine/numbers.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "core/check/claim/claimed_number.h"
#include "core/engine/aggregates/aggregate.h"
#include "core/engine/functions/casts.h"

namespace tablecheck {
namespace {

Rational Slowly(const Numeral& numeral) {
  const Integer digits(std::string(numeral.whole) + std::string(numeral.fraction), 10);
  return (numeral.sign == '-' ? -1 : 1) * digits * PowerOfTen(static_cast<int>(-numeral.places()));
}

// Gives the text's value, if it is a bare numeral that a cell may have.
std::optional<Rational> CheckOne(std::string_view text) {
  for (const NumberFormat format : {NumberFormat{true, false}, {false, true}, {true, true}}) {
    const auto claimed = ClaimedNumber::Read(Cell::Text(text), format);
    if (!claimed.ok() || !claimed->places) continue;
    const Rational rounded = Round(claimed->value->ToRational(), *claimed->places, Rounding::kDown);
    CHECK(claimed->Holds(Fraction::Of(rounded), {}));
  }
  const std::optional<Numeral> numeral = Numeral::Scan(text);
  CHECK_EQ(ScanShortDecimal(text).has_value(),
           numeral && numeral->IsPlain() && text.size() <= (numeral->sign == 0 ? 24 : 25) &&
               abs(Slowly(*numeral)) < PowerOfTen(18 - static_cast<int>(numeral->places())));
  const absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(text));
  if (!number.ok() || !numeral) return std::nullopt;
  Rational value = Slowly(*numeral);
  CHECK(number->value.ToRational() == value && number->value.Trimmed() == number->value);
  const bool is_safe = value.get_den() == 1 && abs(value) <= kMaxSafeInteger;
  CHECK(numeral->SafeInteger() ==
        (is_safe ? std::optional(value.get_num().get_si()) : std::nullopt));
  CHECK(Slowly(Numeral::Scan(ToDecimalText(value)).value()) == value);
  return value;
}

// In batches of two, so that the state meets several scales and forms.
Rational Fold(std::unique_ptr<Aggregate> state, std::span<const Cell> cells) {
  constexpr std::array<uint32_t, 2> kGroups = {0, 0};
  CHECK_OK(state->GrowTo(1));
  for (size_t size = 0; !cells.empty(); cells = cells.subspan(size)) {
    size = std::min(kGroups.size(), cells.size());
    const Vector batch =
        Vector::OfCells(Type::kUntyped, Buffer<Cell>::Borrowing(cells.first(size)));
    CHECK_OK(state->Update({kGroups.data(), size}, ToNumbers(batch, {}).value()));
  }
  return NumberAt(state->Finish({kGroups.data(), 1}), 0).ToRational();
}

void Fuzz(std::string_view lines) {
  std::vector<Cell> cells;
  std::vector<Rational> values;
  for (const std::string_view line : absl::StrSplit(lines, absl::MaxSplits('\n', 8))) {
    if (const std::optional<Rational> value = CheckOne(line)) {
      cells.push_back(Cell::Text(line));
      values.push_back(*value);
    }
  }
  if (values.empty()) return;
  Rational sum = 0;
  for (const Rational& value : values) sum += value;
  Budget unlimited;
  CHECK(Fold(NewSum(unlimited), cells) == sum);
  CHECK(Fold(NewMin(unlimited), cells) == std::ranges::min(values));
  CHECK(Fold(NewMax(unlimited), cells) == std::ranges::max(values));
}

}  // namespace
}  // namespace tablecheck

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tablecheck::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
