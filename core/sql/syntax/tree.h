// The syntax tree. It borrows the text that it was parsed from.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/functions/comparisons.h"
#include "core/engine/sort.h"
#include "core/engine/window.h"
#include "core/sql/syntax/tokens.h"

namespace tablecheck {

struct CallClauses;
struct Query;

struct Expression {
  enum class Kind : uint8_t {
    kColumn,
    kStar,
    kNull,
    kBoolean,
    kNumber,
    kText,
    kCall,     // Of a function or an operator.
    kCast,     // The value, then the type's numbers.
    kCase,     // Conditions and values in turn, then the value for other rows.
    kCaseOf,   // A value, and then the same with values for the conditions.
    kCompare,  // Never = or <>.
    kIn,       // A value, then the list. An equality is a list of one.
    kBetween,
    kIsNull,
    kIsSame,  // IS NOT DISTINCT FROM.
    kNot,
    kAnd,  // These two take any number of terms, so a long chain is not a deep tree.
    kOr,
    kRow,
    kSubquery,
    kExists,
    kAny,  // A value that `comparison` holds for, with some row of `query`.
  };

  Kind kind = Kind::kNull;
  std::string text;  // A name, in lower case for a function or a type; or a literal, unquoted.
  std::vector<Expression> arguments;
  Place place;
  std::string table;  // What a column or a star is qualified by.
  Comparison comparison;
  std::shared_ptr<const Query> query;
  std::shared_ptr<const CallClauses> clauses;  // For every call.
  int height = 1;
};

struct OrderItem {
  Expression value;
  Direction direction;
};

struct WindowClause {
  std::string base;  // The name of a window that it adds to.
  std::vector<Expression> partition;
  std::vector<OrderItem> order;
  std::optional<WindowFrame> frame;
};

struct CallClauses {
  bool is_distinct = false;
  std::optional<OrderItem> within_group;
  std::optional<Expression> filter;
  std::optional<WindowClause> window;
};

// A name for a table, and for its first columns.
struct Alias {
  std::string table;
  std::vector<std::string> columns;
};

struct FromItem {
  enum class Kind : uint8_t { kTable, kSubquery, kInner, kLeft, kRight, kFull };

  Kind kind = Kind::kTable;
  Place place;
  std::string name;
  std::shared_ptr<const Query> query;
  bool is_lateral = false;
  Alias alias;

  std::vector<FromItem> sides;
  std::optional<Expression> on;
  std::vector<std::string> shared_columns;  // USING.
  bool is_natural = false;
};

struct SelectItem {
  Expression value;
  std::optional<std::string> alias;
};

struct Select {
  bool is_distinct = false;
  std::vector<Expression> distinct_on;
  std::vector<SelectItem> items;
  std::optional<FromItem> from;
  std::optional<Expression> where;
  std::vector<Expression> group_by;
  // Positions in `group_by`. Without ROLLUP or its kin there is one set; without GROUP BY, none.
  std::vector<std::vector<size_t>> grouping_sets;
  std::optional<Expression> having;
  std::vector<std::pair<std::string, WindowClause>> windows;
};

struct Query {
  // kNested has one operand, which has an order or a limit of its own.
  enum class Kind : uint8_t { kSelect, kNested, kUnion, kIntersect, kExcept };
  struct Named {
    Alias alias;
    std::shared_ptr<const Query> query;
  };

  Kind kind = Kind::kSelect;
  Place place;
  std::vector<Named> with;
  Select select;
  std::vector<Query> operands;
  bool keeps_repeats = false;  // ALL.

  std::vector<OrderItem> order;
  std::optional<Expression> limit;
  std::optional<Expression> offset;
  bool with_ties = false;
};

}  // namespace tablecheck
