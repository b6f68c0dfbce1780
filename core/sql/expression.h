// The syntax tree of a condition.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/engine/functions/comparisons.h"

namespace tablecheck {

struct Expression {
  enum class Kind : uint8_t {
    kColumn,
    kNull,
    kBoolean,
    kNumber,
    kText,
    kCompare,  // A column, then a literal.
    kIn,       // A column, then literals. An equality is a list of one.
    kIsNull,
    kNot,
    kAnd,  // These two take any number of terms, so a long chain is not a deep tree.
    kOr,
  };

  Kind kind = Kind::kNull;
  std::string text;  // A column's name, or a literal without its quotes.
  std::vector<Expression> arguments;
  Comparison comparison;
};

}  // namespace tablecheck
