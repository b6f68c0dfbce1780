// What the names in one part of a query can refer to.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sql/plan/node.h"
#include "core/sql/syntax/tree.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

// See Scalar::item.
struct Item {
  int number = 0;
  Term row_id = nullptr;
};

struct NamedColumn {
  // A table's column is looked at only if the query uses it.
  absl::StatusOr<Term> Resolve(Binding& binding) const;

  std::string name;
  Term term = nullptr;  // Or else the next three.
  Node* scan = nullptr;
  size_t position = 0;
  Item item;
  std::string table;
  int range = 0;           // Tells apart the tables of one FROM, whatever their names.
  Term literal = nullptr;  // What `term` was written as, if that is quoted text or NULL.
  bool is_merged = false;  // By USING. Then it is found only by its table's name.
};

// A table's column as a query's name for it gives it.
Term AsDialectHasIt(Binding& binding, Term column);

// Null if there is none. The name is matched as in a table: exactly, or else but for case.
absl::StatusOr<const NamedColumn*> FindColumn(std::span<const NamedColumn> columns,
                                              const Expression& reference);
// What `*` or `table.*` stands for.
std::vector<NamedColumn> ColumnsOfStar(std::span<const NamedColumn> columns,
                                       std::string_view table);
absl::Status UnknownColumn(std::span<const NamedColumn> columns, const Expression& reference);

}  // namespace tablecheck
