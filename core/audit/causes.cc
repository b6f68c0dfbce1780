#include "core/audit/causes.h"

#include <algorithm>

namespace tablecheck::audit {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

Value ToValue(const Rational& number) {
  return Fraction{{number.get_num(), 0}, {number.get_den(), 0}};
}

Value Count(int64_t count) { return Fraction{Decimal(count)}; }

Rational PowerOfTwo(int exponent) {
  const Rational one = 1;
  return exponent >= 0 ? Rational(one << exponent) : Rational(one >> -exponent);
}

// The nearest binary float with a significand of `bits`, whatever its exponent.
Rational NearestFloat(const Rational& value, int bits) {
  int exponent = static_cast<int>(mpz_sizeinbase(value.get_num_mpz_t(), 2) -
                                  mpz_sizeinbase(value.get_den_mpz_t(), 2));
  if (abs(value) >= PowerOfTwo(exponent)) ++exponent;
  const Rational last_bit = PowerOfTwo(exponent - bits);
  return Round(value / last_bit, 0, Rounding::kHalfEven) * last_bit;
}

class Explainer {
 public:
  Explainer(const Question& question, const Tally& tally, uint32_t group, size_t aggregate_index,
            const Claimed& claimed, Discrepancy& out)
      : rounding_(question.rounding),
        tally_(tally),
        group_(group),
        aggregate_index_(aggregate_index),
        aggregate_(question.aggregates[aggregate_index]),
        function_(aggregate_.measure.function),
        claimed_(claimed),
        computed_(tally.matched().Result(group, aggregate_.measure)),
        exact_(computed_ ? computed_->ToRational() : 0),
        out_(out) {}

  void Run() {
    const bool are_numbers = computed_ && claimed_.value;
    if (are_numbers) TryRounding();
    if (are_numbers && NeedsNumbers(function_)) TryFloats();
    if (function_ != Function::kCountStar) TryNulls();
    if (function_ == Function::kCountDistinct) {
      Try(Discrepancy::CAUSE_DISTINCT_CONFUSED, Count(state().count()));
    }
    TryUnfiltered();
    TryFirstRows();
    if (are_numbers) TryOverflow();
    if (are_numbers) TryUnits();
    if (function_ != Function::kCountStar) TryOtherFunctions();
  }

 private:
  const Accumulator& state() const {
    return tally_.matched().accumulator(group_, aggregate_.measure.input);
  }

  // A mistake that changes nothing, or nothing that rounding does not already explain, is no cause.
  bool Try(Discrepancy::Cause cause, const Value& mistaken) {
    const bool explains =
        mistaken != computed_ &&
        (is_rounded_ ? mistaken == claimed_.value : Reproduces(mistaken, claimed_, rounding_));
    if (explains) out_.add_likely_causes(cause);
    return explains;
  }

  void TryRounding() {
    is_rounded_ = Reproduces(computed_, claimed_, std::nullopt);
    if (is_rounded_) out_.add_likely_causes(Discrepancy::CAUSE_ROUNDED);
    // Some languages' integer division goes down, not toward zero.
    const bool is_floor = claimed_.places == 0 && exact_ < 0 && exact_.get_den() != 1 &&
                          ToValue(Round(exact_, 0, Rounding::kDown) - 1) == claimed_.value;
    if (is_floor || claimed_.Holds(computed_, Rounding::kDown)) {
      out_.add_likely_causes(Discrepancy::CAUSE_TRUNCATED);
    }
  }

  // The order of additions is unknown, so this asks whether any order could have done it: the claim
  // must be a float, show more digits than the data could, and lie within the possible error.
  void TryFloats() {
    if (!claimed_.places || !claimed_.value || claimed_.Digits() == 0) return;
    const Rational claimed = claimed_.value->ToRational();
    const Rational count(state().count());
    const Rational largest =
        std::max<Rational>(abs(state().min().ToRational()), abs(state().max().ToRational()));
    const bool has_extra_places = *claimed_.places > state().sum().scale();
    for (const int bits : {53, 24}) {
      const bool shows_error = bits == 53
                                   ? has_extra_places || claimed_.Digits() >= PowerOfTwo(bits - 4)
                                   : has_extra_places && claimed_.Digits() >= PowerOfTwo(bits - 2);
      // Each addition can err. In a long table the worst case for 24 bits would explain any value,
      // so there the errors are taken to partly cancel, as they really do.
      const Rational errors = bits == 53 ? count : Rational(sqrt(count.get_num()) + 1);
      Rational magnitude = abs(exact_);
      if (function_ == Function::kSum) magnitude = errors * count * largest;
      if (function_ == Function::kAvg) magnitude = errors * largest;
      const Rational nearest = NearestFloat(claimed, bits);
      if (shows_error && abs(claimed - exact_) <= 4 * magnitude * PowerOfTwo(-bits) &&
          abs(claimed - nearest) * 2 <= LastSignificantPlace(claimed)) {
        return out_.add_likely_causes(Discrepancy::CAUSE_FLOAT_ERROR);
      }
    }
  }

  // Printers pad a float's shortest digits with zeros, which say nothing.
  Rational LastSignificantPlace(const Rational& claimed) const {
    int places = claimed_.places.value_or(0);
    while (Round(claimed, places - 1, Rounding::kDown) == claimed) --places;
    return PowerOfTen(-places);
  }

  void TryNulls() {
    const int64_t rows = tally_.matched().row_count(group_);
    const bool has_nulls = state().count() < rows;
    if (function_ == Function::kCount) {
      Try(Discrepancy::CAUSE_NULLS_COUNTED, Count(rows));
    } else if (function_ == Function::kCountDistinct) {
      Try(Discrepancy::CAUSE_NULLS_COUNTED, Count(state().distinct_count() + (has_nulls ? 1 : 0)));
    } else if (!computed_) {
      Try(Discrepancy::CAUSE_NULLS_AS_ZERO, Count(0));
    } else if (has_nulls && function_ != Function::kSum) {
      Value mistaken = Fraction{state().sum(), Decimal(rows)};
      if (function_ == Function::kMin) mistaken = std::min(computed_, Count(0));
      if (function_ == Function::kMax) mistaken = std::max(computed_, Count(0));
      Try(Discrepancy::CAUSE_NULLS_AS_ZERO, mistaken);
    }
  }

  void TryUnfiltered() {
    const Aggregation* all = tally_.unfiltered();
    if (all == nullptr) return;
    if (const auto group = all->groups().Find(tally_.matched().groups().key(group_))) {
      Try(Discrepancy::CAUSE_FILTER_IGNORED, all->Result(*group, aggregate_.measure));
    }
  }

  void TryFirstRows() {
    if (tally_.watches().empty()) return;
    const auto& match = tally_.watches()[aggregate_index_].match();
    if (match && Try(Discrepancy::CAUSE_FIRST_ROWS_ONLY, match->value)) {
      out_.set_first_rows(match->rows);
    }
  }

  // It is the total that wraps, in its smallest unit, and an average is then taken of that.
  void TryOverflow() {
    const Rational divisor(function_ == Function::kAvg ? state().count() : 1);
    const Rational unit = NeedsNumbers(function_) ? PowerOfTen(-state().sum().scale()) : 1;
    const Integer units(exact_ * divisor / unit);
    for (const int bits : {32, 64}) {
      const Integer modulus(PowerOfTwo(bits));
      const Integer as_unsigned = (units % modulus + modulus) % modulus;
      const Integer as_signed =
          as_unsigned >= modulus / 2 ? Integer(as_unsigned - modulus) : as_unsigned;
      for (const Integer& wrapped : {as_signed, as_unsigned}) {
        if (Try(Discrepancy::CAUSE_INTEGER_OVERFLOW, ToValue(wrapped * unit / divisor))) return;
      }
    }
  }

  void TryUnits() {
    // Any value becomes zero in a unit that is large enough.
    if (claimed_.value == Count(0)) return;
    constexpr int kMaxPower = 12;
    for (int power = -kMaxPower; power <= kMaxPower; ++power) {
      if (Try(Discrepancy::CAUSE_POWER_OF_TEN, ToValue(exact_ * PowerOfTen(power)))) {
        out_.set_power_of_ten(power);
        break;
      }
    }
    Try(Discrepancy::CAUSE_SIGN_FLIPPED, ToValue(-exact_));
  }

  void TryOtherFunctions() {
    using enum Function;
    for (const Function other : {kSum, kAvg, kMin, kMax, kCount, kCountDistinct}) {
      const bool is_known = NeedsNumbers(other) ? tally_.has_numbers(aggregate_.measure.input)
                                                : other == kCount || state().distinct_count() > 0;
      const bool has_own_cause = function_ == kCountDistinct && other == kCount;
      const Measure measure{other, aggregate_.measure.input};
      if (is_known && !has_own_cause &&
          Try(Discrepancy::CAUSE_OTHER_FUNCTION, tally_.matched().Result(group_, measure))) {
        return out_.set_other_function(Aggregate{measure, aggregate_.column}.Spelling());
      }
    }
  }

  std::optional<Rounding> rounding_;
  const Tally& tally_;
  uint32_t group_;
  size_t aggregate_index_;
  const Aggregate& aggregate_;
  Function function_;
  const Claimed& claimed_;
  Value computed_;
  Rational exact_;  // computed_, unless that is null.
  bool is_rounded_ = false;
  Discrepancy& out_;
};

}  // namespace

bool Reproduces(const Value& value, const Claimed& claimed, std::optional<Rounding> rounding) {
  return claimed.Holds(value, Rounding::kHalfUp) || claimed.Holds(value, Rounding::kHalfEven) ||
         claimed.Holds(value, rounding);
}

void Explain(const Question& question, const Tally& tally, uint32_t group, size_t aggregate_index,
             const Claimed& claimed, Discrepancy& discrepancy) {
  Explainer(question, tally, group, aggregate_index, claimed, discrepancy).Run();
}

}  // namespace tablecheck::audit
