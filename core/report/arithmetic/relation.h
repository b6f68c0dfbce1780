// One figure as a function of others.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/report/read/report.h"

namespace tablecheck::report {

struct Span {
  // All that a figure may have been rounded from.
  static Span Of(const Figure& figure);

  bool Meets(const Span& other) const { return low <= other.high && other.low <= high; }
  Rational middle() const { return (low + high) / 2; }

  Rational low;
  Rational high;
};

struct Relation {
  struct Step {
    enum class Kind : uint8_t { kInput, kConstant, kAdd, kSubtract, kMultiply, kDivide };

    Kind kind = Kind::kInput;
    size_t input = 0;
    int power = 0;  // An input or a constant is multiplied by 10 to this.
    int64_t constant = 1;
  };
  enum class Kind : uint8_t { kTotal, kRatio, kFormula };

  // None if it may divide by zero.
  std::optional<Span> Evaluate(absl::FunctionRef<Span(FigureId)> span_of) const;

  Kind kind = Kind::kTotal;
  FigureId target = kNoFigure;
  std::vector<FigureId> inputs;
  std::vector<Step> steps;  // For a stack. A total has none, and is the sum of its inputs.
  bool is_binding = true;   // Whether a target that does not fit it is a mistake.
  size_t rule = 0;
};

// What a line of figures is, such as the totals of some rows. Each of its figures has a relation.
struct Rules {
  size_t Add(std::string its_words) {
    words.push_back(std::move(its_words));
    return words.size() - 1;
  }

  std::vector<std::string> words;
  std::vector<Relation> relations;
  // By a total's rule and a part that is labelled as the rest of it: the rule of that part.
  std::map<std::pair<size_t, FigureId>, size_t> remainders;
};

}  // namespace tablecheck::report
