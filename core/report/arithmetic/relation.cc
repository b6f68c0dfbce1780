#include "core/report/arithmetic/relation.h"

#include <algorithm>

namespace tablecheck::report {

Span Span::Of(const Figure& figure) {
  const Rational value = figure.number.value.value().ToRational();
  Rational reach = PowerOfTen(-figure.number.places.value()) / 2;
  if (figure.is_printed_float) reach = abs(value) * PowerOfTen(-12);
  return {value - reach, value + reach};
}

std::optional<Span> Relation::Evaluate(absl::FunctionRef<Span(FigureId)> span_of) const {
  Work::Poll();
  if (steps.empty()) {
    Span sum;
    for (const FigureId input : inputs) {
      const Span part = span_of(input);
      sum = {sum.low + part.low, sum.high + part.high};
    }
    return sum;
  }
  using enum Step::Kind;
  std::vector<Span> stack;
  for (const Step& step : steps) {
    if (step.kind <= kConstant) {
      const Span span =
          step.kind == kInput ? span_of(inputs[step.input]) : Span{step.constant, step.constant};
      stack.push_back({span.low * PowerOfTen(step.power), span.high * PowerOfTen(step.power)});
      continue;
    }
    Span right = std::move(stack.back());
    stack.pop_back();
    Span& left = stack.back();
    if (step.kind == kSubtract) right = {-right.high, -right.low};
    if (step.kind == kDivide) {
      if (right.Meets({})) return std::nullopt;
      right = {1 / right.high, 1 / right.low};
    }
    if (step.kind <= kSubtract) {
      left = {left.low + right.low, left.high + right.high};
    } else {
      const auto [low, high] =
          std::minmax<Rational>({left.low * right.low, left.low * right.high, left.high * right.low,
                                 left.high * right.high});
      left = {low, high};
    }
    // Formulas that multiply each other's results can double their digits at each step.
    constexpr size_t kMaxBits = 4096;
    if (mpz_sizeinbase(left.high.get_num_mpz_t(), 2) +
            mpz_sizeinbase(left.high.get_den_mpz_t(), 2) >
        kMaxBits) {
      return std::nullopt;
    }
  }
  return stack.back();
}

}  // namespace tablecheck::report
