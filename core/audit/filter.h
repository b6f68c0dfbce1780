// A question's `where`, in SQL's three-valued logic.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/numbers.h"
#include "core/engine/aggregation.h"
#include "core/readers/table_reader.h"

namespace tablecheck::audit {

class Filter {
 public:
  // Adds the columns that `text` names to `plan`, which must otherwise be complete. Rows are that
  // plan's.
  static absl::StatusOr<Filter> Parse(std::string_view text, NumberFormat format, Plan& plan);

  // Every comparison is made, needed or not, so that the order of conditions cannot hide a bad
  // cell.
  absl::StatusOr<bool> Keeps(std::span<const Cell> row) const;

  // Notes where comparing these rows as text is likely not what was meant.
  void NoteSurprises(std::span<const Cell> rows, Notes& notes) const;

 private:
  class Parser;

  // In this order, AND is the minimum and OR the maximum.
  enum Truth : uint8_t { kFalse, kUnknown, kTrue };
  enum class Operation : uint8_t { kCompare, kIsNull, kNot, kAnd, kOr };
  using Literal = std::variant<std::monostate, bool, Decimal, std::string>;

  struct Step {
    Operation operation;
    size_t column = 0;
    // The outcomes that make a comparison true.
    bool if_less = false;
    bool if_equal = false;
    bool if_greater = false;
    Literal literal;
  };

  absl::StatusOr<Truth> Compare(const Step& step, const Cell& cell) const;

  NumberFormat format_;
  std::vector<std::string> columns_;
  std::vector<Step> steps_;  // In postfix order.
};

}  // namespace tablecheck::audit
