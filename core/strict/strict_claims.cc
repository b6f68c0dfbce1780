#include "core/strict/strict_claims.h"

#include "absl/strings/str_cat.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxValueChars = 128;

Function ToFunction(v1::AggregateFunction function) {
  switch (function) {
    case v1::AGGREGATE_FUNCTION_COUNT:
      return Function::kCount;
    case v1::AGGREGATE_FUNCTION_SUM:
      return Function::kSum;
    case v1::AGGREGATE_FUNCTION_AVG:
      return Function::kAvg;
    case v1::AGGREGATE_FUNCTION_MIN:
      return Function::kMin;
    case v1::AGGREGATE_FUNCTION_MAX:
      return Function::kMax;
    default:  // The codecs have refused anything but count_star.
      return Function::kCountStar;
  }
}

std::optional<Decimal> ParsePlain(std::string_view text) {
  const std::optional<Numeral> numeral = Numeral::Scan(text);
  if (!numeral || !numeral->IsPlain()) return std::nullopt;
  return Decimal(*numeral);
}

std::optional<Fraction> ParseNumber(std::string_view text) {
  const size_t slash = text.find('/');
  std::optional<Decimal> dividend = ParsePlain(text.substr(0, slash));
  if (!dividend) return std::nullopt;
  if (slash == std::string_view::npos) return Fraction{*std::move(dividend)};
  std::optional<Decimal> divisor = ParsePlain(text.substr(slash + 1));
  if (!divisor || *divisor <= Decimal() || dividend->scale() > 0 || divisor->scale() > 0) {
    return std::nullopt;
  }
  return Fraction{*std::move(dividend), *std::move(divisor)};
}

}  // namespace

absl::Status CheckColumnName(std::string_view name, const RequestPath& path) {
  if (!name.empty()) return absl::OkStatus();
  return Refusal(kInvalidValue, path.ToPointer(), "a column's name may not be empty");
}

absl::StatusOr<Measure> PlanMeasure(v1::AggregateFunction function,
                                    std::optional<std::string_view> column, const RequestPath& path,
                                    Plan& plan) {
  const RequestPath column_path = path.Member("column");
  if (function == v1::AGGREGATE_FUNCTION_COUNT_STAR) {
    if (!column) return plan.AddMeasure(Function::kCountStar, "");
    return Refusal(kInvalidValue, column_path.ToPointer(),
                   "count_star takes no column; use count for a column's non-null cells");
  }
  if (!column) {
    return Refusal(kMissingField, column_path.ToPointer(),
                   "every function but count_star needs a column");
  }
  TC_RETURN_IF_ERROR(CheckColumnName(*column, column_path));
  return plan.AddMeasure(ToFunction(function), *column);
}

absl::StatusOr<Value> ParseClaimedValue(const v1::ClaimedValue& claimed, const RequestPath& path) {
  if (claimed.has_null_value()) return Value();
  if (!claimed.has_number()) {
    return Refusal(kMissingField, path.ToPointer(), "set either number or null_value");
  }
  if (const auto usual = ScanShortDecimal(claimed.number())) {
    return Fraction{Decimal(usual->units, usual->scale)};
  }
  if (CountCodePoints(claimed.number()) > kMaxValueChars) {
    return Refusal(
        kLimitExceeded, path.ToPointer(),
        absl::StrCat("a claimed value may have at most ", kMaxValueChars, " characters"));
  }
  if (Value value = ParseNumber(claimed.number())) return value;
  return Refusal(
      kInvalidClaimedValue, path.ToPointer(),
      absl::StrCat(Quote(claimed.number()),
                   R"( is not an integer, a decimal like "12.50" or a fraction like "14/3")"));
}

}  // namespace tablecheck
