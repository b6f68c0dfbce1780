#include "core/check/plain/causes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/check/explain/value_causes.h"
#include "core/sql/syntax/tokens.h"

namespace tablecheck {
namespace {

using Discrepancy = v1::AuditDiscrepancy;

Value Count(int64_t count) { return Fraction{Decimal(count)}; }

class Explainer {
 public:
  Explainer(const Evidence& evidence, const Claimed& claimed, const Closeness& closeness,
            Discrepancy& out)
      : evidence_(evidence),
        function_(evidence.measure.function),
        claimed_(claimed),
        computed_(Result(function_)),
        exact_(computed_ ? computed_->ToRational() : 0),
        slip_(claimed, computed_, closeness),
        out_(out) {}

  void Run() {
    if (slip_.is_rounded()) out_.add_likely_causes(Discrepancy::CAUSE_ROUNDED);
    if (slip_.IsTruncated()) out_.add_likely_causes(Discrepancy::CAUSE_TRUNCATED);
    if (IsFloatError(evidence_, claimed_)) out_.add_likely_causes(Discrepancy::CAUSE_FLOAT_ERROR);
    if (function_ != Function::kCountStar) TryNulls();
    if (function_ == Function::kCountDistinct) {
      Try(Discrepancy::CAUSE_DISTINCT_CONFUSED, Count(count()));
    }
    if (evidence_.unfiltered) Try(Discrepancy::CAUSE_FILTER_IGNORED, *evidence_.unfiltered);
    if (const auto& match = evidence_.first_rows;
        match && Try(Discrepancy::CAUSE_FIRST_ROWS_ONLY, match->value)) {
      out_.set_first_rows(match->rows);
    }
    if (slip_.IsOverflow(NeedsNumbers(function_) ? data_places() : 0,
                         function_ == Function::kAvg ? count() : 1)) {
      out_.add_likely_causes(Discrepancy::CAUSE_INTEGER_OVERFLOW);
    }
    if (const std::optional<int> power = slip_.PowerOfTenApart()) {
      out_.add_likely_causes(Discrepancy::CAUSE_POWER_OF_TEN);
      out_.set_power_of_ten(*power);
    }
    if (slip_.IsSignFlipped()) out_.add_likely_causes(Discrepancy::CAUSE_SIGN_FLIPPED);
    if (function_ != Function::kCountStar) TryOtherFunctions();
  }

 private:
  Measure MeasureOf(Function function) const {
    return {function, function == Function::kCountStar ? 0 : evidence_.measure.column};
  }
  Vector Results(Function function) const {
    return evidence_.aggregation.Results({&evidence_.group, 1}, MeasureOf(function));
  }
  Value Result(Function function) const {
    return evidence_.aggregation.Result(evidence_.group, MeasureOf(function));
  }
  int64_t count(Function function = Function::kCount) const {
    return Results(function).Get<int64_t>()[0];
  }
  int32_t data_places() const { return Results(Function::kSum).scale; }

  bool Try(Discrepancy::Cause cause, const Value& mistaken) {
    const bool explains = slip_.IsExplainedBy(mistaken);
    if (explains) out_.add_likely_causes(cause);
    return explains;
  }

  void TryNulls() {
    const int64_t rows = count(Function::kCountStar);
    const bool has_nulls = count() < rows;
    if (function_ == Function::kCount) {
      Try(Discrepancy::CAUSE_NULLS_COUNTED, Count(rows));
    } else if (function_ == Function::kCountDistinct) {
      Try(Discrepancy::CAUSE_NULLS_COUNTED, Count(count(function_) + (has_nulls ? 1 : 0)));
    } else if (!computed_) {
      Try(Discrepancy::CAUSE_NULLS_AS_ZERO, Count(0));
    } else if (has_nulls && function_ != Function::kSum) {
      Value mistaken = Fraction::Of(exact_ * count() / rows);
      if (function_ == Function::kMin) mistaken = std::min(computed_, Count(0));
      if (function_ == Function::kMax) mistaken = std::max(computed_, Count(0));
      Try(Discrepancy::CAUSE_NULLS_AS_ZERO, mistaken);
    }
  }

  void TryOtherFunctions() {
    using enum Function;
    for (const Function other : {kSum, kAvg, kMin, kMax, kCount, kCountDistinct}) {
      const bool is_known =
          evidence_.plan.Has(MeasureOf(other)) && (evidence_.has_numbers || !NeedsNumbers(other));
      const bool has_own_cause = function_ == kCountDistinct && other == kCount;
      if (is_known && !has_own_cause && Try(Discrepancy::CAUSE_OTHER_FUNCTION, Result(other))) {
        return out_.set_other_function(SpellAggregate(evidence_.plan, MeasureOf(other)));
      }
    }
  }

  const Evidence& evidence_;
  Function function_;
  const Claimed& claimed_;
  Value computed_;
  Rational exact_;  // computed_, unless that is null.
  Slip slip_;
  Discrepancy& out_;
};

}  // namespace

Plan WithEvidence(Plan plan) {
  using enum Function;
  for (const Measure measure : std::vector(plan.measures)) {
    if (measure.function == kCountStar) continue;
    for (const Function other : {kCountStar, kCount, kSum, kMin, kMax}) {
      plan.AddMeasure(other, plan.columns[measure.column]);
    }
  }
  return plan;
}

std::string SpellAggregate(const Plan& plan, Measure measure) {
  if (measure.function == Function::kCountStar) return "count(*)";
  return absl::StrCat(NameOf(measure.function),
                      measure.function == Function::kCountDistinct ? "(DISTINCT " : "(",
                      SpellName(plan.columns[measure.column]), ")");
}

void ExplainByValue(const Claimed& claimed, const Value& computed, const Closeness& closeness,
                    Discrepancy& discrepancy) {
  const Slip slip(claimed, computed, closeness);
  if (slip.is_rounded()) discrepancy.add_likely_causes(Discrepancy::CAUSE_ROUNDED);
  if (slip.IsTruncated()) discrepancy.add_likely_causes(Discrepancy::CAUSE_TRUNCATED);
  if (slip.IsWithinDoubleError()) discrepancy.add_likely_causes(Discrepancy::CAUSE_FLOAT_ERROR);
  if (const std::optional<int> power = slip.PowerOfTenApart()) {
    discrepancy.add_likely_causes(Discrepancy::CAUSE_POWER_OF_TEN);
    discrepancy.set_power_of_ten(*power);
  }
  if (slip.IsSignFlipped()) discrepancy.add_likely_causes(Discrepancy::CAUSE_SIGN_FLIPPED);
}

void Explain(const Evidence& evidence, const Claimed& claimed, const Closeness& closeness,
             Discrepancy& discrepancy) {
  Explainer(evidence, claimed, closeness, discrepancy).Run();
}

}  // namespace tablecheck
