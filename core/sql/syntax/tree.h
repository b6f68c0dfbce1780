// The syntax tree. It borrows the text that it was parsed from.
#pragma once

#include <array>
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
    kStar,  // Or, with text, the columns whose names that pattern matches.
    kNull,
    kBoolean,
    kNumber,
    kText,
    kCall,     // Of a function or an operator.
    kCast,     // The value, then the type's numbers.
    kTryCast,  // The same.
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
  bool is_descending = false;
  std::optional<bool> has_nulls_first;  // If unset, the dialect says.
};

// An end of a RANGE frame.
struct RangeOffset {
  Expression size;
  bool is_preceding = false;
};

struct WindowClause {
  std::string base;  // The name of a window that it adds to.
  std::vector<Expression> partition;
  std::vector<OrderItem> order;
  std::optional<WindowFrame> frame;
  std::array<std::optional<RangeOffset>, 2> offsets;  // Of its start and its end.
};

struct CallClauses {
  bool is_distinct = false;
  std::vector<OrderItem> order;  // Inside its parentheses.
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
  enum class Kind : uint8_t { kTable, kSubquery, kInner, kSemi, kAnti, kLeft, kRight, kFull };

  Kind kind = Kind::kTable;
  Place place;
  std::string name;
  std::string schema;
  std::shared_ptr<const Query> query;
  bool is_lateral = false;
  Alias alias;

  std::vector<FromItem> sides;
  std::optional<Expression> on;
  std::vector<std::string> shared_columns;  // USING.
  bool is_natural = false;
  bool is_as_of = false;
};

struct SelectItem {
  Expression value;
  std::optional<std::string> alias;
  // These two are for a star.
  std::vector<Expression> excluded;
  std::vector<SelectItem> replaced;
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
  bool groups_by_all = false;
  std::optional<Expression> having;
  std::optional<Expression> qualify;
  std::vector<std::pair<std::string, WindowClause>> windows;
};

struct Query {
  // kNested has one operand, which has an order or a limit of its own.
  enum class Kind : uint8_t { kSelect, kNested, kUnion, kIntersect, kExcept };
  struct Named {
    Alias alias;
    std::shared_ptr<const Query> query;
    bool is_recursive = false;
  };

  Kind kind = Kind::kSelect;
  Place place;
  std::vector<Named> with;
  Select select;
  std::vector<Query> operands;
  bool keeps_repeats = false;  // ALL.

  std::vector<OrderItem> order;  // For ORDER BY ALL, one star.
  std::optional<Expression> limit;
  std::optional<Expression> offset;
  bool with_ties = false;
};

}  // namespace tablecheck
