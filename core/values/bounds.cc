#include "core/values/bounds.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/base/work.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxFormulaBytes = 256;
constexpr size_t kMaxSquareWords = 512;

size_t WordsIn(const Rational& number) {
  return mpz_size(number.get_num_mpz_t()) + mpz_size(number.get_den_mpz_t());
}

// It keeps a few digits past those that the two share, since more would add nothing.
Fraction RoundedOutward(const Fraction& low, const Fraction& high, Bounds::Form form) {
  constexpr int kSpareDigits = 2;
  Fraction width = -low;
  width += high;
  if (width.dividend == Decimal()) return Fraction::Of(low.ToRational());
  const auto digits = [](const Decimal& number) {
    return static_cast<int>(mpz_sizeinbase(number.ToUnits().get_mpz_t(), 10)) - number.scale();
  };
  const int places = std::max(0, digits(width.divisor) - digits(width.dividend) + kSpareDigits);
  return Between(DecimalBelow(low, places), -DecimalBelow(-high, places), std::move(form));
}

const Decimal& HighDecimalOf(const Fraction& number) {
  return number.is_exact() ? number.dividend : number.bounds->high;
}

// For two whose order is not known.
Fraction EitherOf(const Fraction& one, const Fraction& other, auto pick) {
  const Fraction low = pick(LowOf(one), LowOf(other));
  const Fraction high = pick(HighOf(one), HighOf(other));
  if (low.is_decimal() && high.is_decimal()) return Between(low.dividend, high.dividend);
  return RoundedOutward(low, high, {});
}

}  // namespace

size_t Bounds::heap_bytes() const {
  constexpr size_t kOverhead = 32;
  const size_t own = sizeof(Bounds) + kOverhead + high.heap_bytes();
  if (form == nullptr) return own;
  return own + sizeof(Form) + 3 * kOverhead + form->formula.size() +
         (form->square ? 8 * WordsIn(*form->square) : 0);
}

void ThrowUndecided() {
  throw Work::Refused(Refusal(
      kUndecided, "",
      "the check needs to tell a number that has no short exact value, such as a logarithm, "
      "from one that its bounds do not separate it from; round it first"));
}

Fraction Between(Decimal low, Decimal high, Bounds::Form form) {
  if (low == high) return {std::move(low)};
  auto bounds = std::make_shared<Bounds>(std::move(high));
  if (form.square || !form.formula.empty()) {
    bounds->form = std::make_unique<Bounds::Form>(std::move(form));
  }
  return {std::move(low), Decimal(1), std::move(bounds)};
}

Decimal DecimalBelow(const Fraction& number, int places) {
  if (number.is_decimal() && number.dividend.scale() <= places) return number.dividend;
  const int shift = places - number.dividend.scale();
  Integer units = number.dividend.ToUnits();
  Integer divisor = number.divisor.ToUnits();
  (shift < 0 ? divisor : units) *= TenToThe(std::abs(shift));
  mpz_fdiv_q(units.get_mpz_t(), units.get_mpz_t(), divisor.get_mpz_t());
  return {units, places};
}

Fraction LowOf(const Fraction& number) { return {number.dividend, number.divisor}; }

Fraction HighOf(const Fraction& number) { return {HighDecimalOf(number), number.divisor}; }

Fraction MiddleOf(const Fraction& number) {
  if (number.is_exact()) return number;
  Decimal sum = number.dividend;
  sum += number.bounds->high;
  return {sum * Decimal(5, 1)};
}

std::string FormulaOf(const Fraction& number) {
  if (number.is_exact()) return number.heap_bytes() > kMaxFormulaBytes ? "" : number.ToString();
  const Bounds::Form* const form = number.bounds->form.get();
  if (form == nullptr || !form->square) return form == nullptr ? "" : form->formula;
  return 8 * WordsIn(*form->square) > kMaxFormulaBytes ? "" : "√" + form->square->get_str();
}

Bounds::Form FormOfCall(std::string_view function, const Fraction& one, const Fraction& other) {
  const std::string first = FormulaOf(one);
  const std::string second = first.empty() ? "" : FormulaOf(other);
  if (second.empty() || first.size() + second.size() > kMaxFormulaBytes) return {};
  return {.formula = absl::StrCat(function, "(", first, ",", second, ")")};
}

std::optional<Rational> SignedSquareOf(const Fraction& number) {
  if (!number.is_exact()) return number.bounds->form ? number.bounds->form->square : std::nullopt;
  Rational square = number.ToRational();
  // It stays in lowest terms.
  square.get_num() *= abs(square.get_num());
  square.get_den() *= square.get_den();
  return square;
}

std::optional<Rational> ExactRoot(const Rational& number, uint64_t degree) {
  // Most numbers are known for no square by their last bits.
  if (degree == 2 && mpz_perfect_square_p(number.get_num_mpz_t()) == 0) return std::nullopt;
  Rational root;
  const bool is_exact = mpz_root(root.get_num_mpz_t(), number.get_num_mpz_t(), degree) != 0 &&
                        mpz_root(root.get_den_mpz_t(), number.get_den_mpz_t(), degree) != 0;
  return is_exact ? std::optional(root) : std::nullopt;
}

std::optional<std::strong_ordering> TryCompare(const Fraction& one, const Fraction& other) {
  if (one.is_exact() && other.is_exact()) return one <=> other;
  if (one.bounds == other.bounds) return std::strong_ordering::equal;
  if (HighOf(one) < LowOf(other)) return std::strong_ordering::less;
  if (LowOf(one) > HighOf(other)) return std::strong_ordering::greater;
  const std::optional<Rational> square = SignedSquareOf(one);
  if (const std::optional<Rational> other_square = SignedSquareOf(other); square && other_square) {
    return cmp(*square, *other_square) <=> 0;
  }
  const std::string formula = FormulaOf(one);
  if (formula.empty() || formula != FormulaOf(other)) return std::nullopt;
  return std::strong_ordering::equal;
}

Fraction LesserOf(const Fraction& one, const Fraction& other) {
  if (const auto order = TryCompare(one, other)) return std::is_gt(*order) ? other : one;
  return EitherOf(one, other, [](const Fraction& a, const Fraction& b) { return std::min(a, b); });
}

Fraction GreaterOf(const Fraction& one, const Fraction& other) {
  if (const auto order = TryCompare(one, other)) return std::is_lt(*order) ? other : one;
  return EitherOf(one, other, [](const Fraction& a, const Fraction& b) { return std::max(a, b); });
}

Fraction BoundedSum(const Fraction& one, const Fraction& other) {
  if (AreSurelyEqual(one, {})) return other;
  if (AreSurelyEqual(other, {})) return one;
  Fraction low = LowOf(one);
  Fraction high = HighOf(one);
  low += LowOf(other);
  high += HighOf(other);
  if (low <= Fraction() && high >= Fraction() &&
      (AreSurelyEqual(one, -other) || AreSurelyEqual(-one, other))) {
    return {};
  }
  // Decimals add up with no rounding, so the order of adding changes nothing.
  if (low.is_decimal()) return Between(low.dividend, high.dividend, FormOfCall("+", one, other));
  return RoundedOutward(low, high, FormOfCall("+", one, other));
}

Fraction BoundedProduct(const Fraction& one, const Fraction& other) {
  Bounds::Form form;
  const std::optional<Rational> square = SignedSquareOf(one);
  if (const auto other_square = square ? SignedSquareOf(other) : std::nullopt) {
    const Rational product = *square * *other_square;
    if (const auto root = ExactRoot(abs(product), 2)) return Fraction::Of(sgn(product) * *root);
    if (WordsIn(product) <= kMaxSquareWords) form.square = product;
  } else {
    form = FormOfCall("*", one, other);
  }
  const auto [low, high] = std::minmax({LowOf(one) * LowOf(other), LowOf(one) * HighOf(other),
                                        HighOf(one) * LowOf(other), HighOf(one) * HighOf(other)});
  return RoundedOutward(low, high, std::move(form));
}

Fraction InverseOf(const Fraction& number) {
  if (number.is_exact()) return Fraction{Decimal(1)} / number;
  if (number.dividend <= Decimal() && number.bounds->high >= Decimal()) ThrowUndecided();
  const std::optional<Rational> square = SignedSquareOf(number);
  return RoundedOutward(
      InverseOf(HighOf(number)), InverseOf(LowOf(number)),
      square ? Bounds::Form{Rational(1 / *square)} : FormOfCall("inverse", number));
}

}  // namespace tablecheck
