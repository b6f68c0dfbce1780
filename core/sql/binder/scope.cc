#include "core/sql/binder/scope.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/base/text.h"
#include "core/engine/functions/casts.h"
#include "core/sql/terms/dynamic_types.h"
#include "core/sql/terms/source.h"

namespace tablecheck {
namespace {

std::vector<const NamedColumn*> InTable(std::span<const NamedColumn> columns,
                                        std::string_view table) {
  std::vector<const NamedColumn*> found;
  const bool has_exact = std::ranges::count(columns, table, &NamedColumn::table) > 0;
  for (const NamedColumn& column : columns) {
    if (table.empty() ? !column.is_merged
                      : (has_exact ? column.table == table : NamesAreAlike(column.table, table))) {
      found.push_back(&column);
    }
  }
  return found;
}

std::string Spell(const NamedColumn& column) {
  return Quote(column.table.empty() ? column.name : absl::StrCat(column.table, ".", column.name));
}

}  // namespace

Term AsDialectHasIt(Binding& binding, Term column) {
  if (binding.dialect->has_dynamic_types) column = AsStoredDynamically(binding, column);
  if (column->type != Type::kFloat) return column;
  const Traits traits{
      .type = Type::kNumber,
      .name = column->name,
      .number_kind = binding.dialect->is_named() ? NumberKind::kFloat : NumberKind::kDecimal,
      .has_affinity = column->has_affinity};
  return binding.terms.Call("floats", traits, {column},
                            [](Arguments floats) { return FromFloats(floats[0], {}); });
}

absl::StatusOr<Term> NamedColumn::Resolve(Binding& binding) const {
  if (term != nullptr) return term;
  const auto known = std::ranges::find(scan->definitions, position, &Definition::position);
  if (known != scan->definitions.end()) return AsDialectHasIt(binding, known->column);
  TC_ASSIGN_OR_RETURN(const Traits traits, scan->table->TraitsOf(position));
  Scalar* const column = binding.terms.Column(traits);
  column->has_affinity = binding.dialect->has_dynamic_types;
  if (traits.type == Type::kNumber && traits.number_kind == NumberKind::kDecimal) {
    column->number_kind = binding.dialect->decimals;
  }
  column->item = item.number;
  column->row_id = item.row_id;
  return AsDialectHasIt(binding, scan->definitions.emplace_back(column, nullptr, position).column);
}

absl::StatusOr<const NamedColumn*> FindColumn(std::span<const NamedColumn> columns,
                                              const Expression& reference) {
  std::vector<const NamedColumn*> found = InTable(columns, reference.table);
  std::erase_if(found, [&](const NamedColumn* column) {
    return !NamesAreAlike(column->name, reference.text);
  });
  // The exact spelling settles it within a table. Between tables, SQL would not see a difference.
  for (const NamedColumn* exact : std::vector(found)) {
    if (exact->name != reference.text) continue;
    std::erase_if(found, [&](const NamedColumn* other) {
      return other->range == exact->range && other->name != exact->name;
    });
  }
  if (found.size() < 2) return found.empty() ? nullptr : found[0];
  const std::string choices =
      found[0]->range != found[1]->range
          ? absl::StrCat(Spell(*found[0]), " or ", Spell(*found[1]))
          : absl::StrCat(Quote(found[0]->name), " or a later ", Quote(found[1]->name),
                         "; rename one, or in a query name the columns in their order, as in "
                         "FROM t AS t(a, b, c)");
  return reference.place.Refuse(
      kAmbiguousInput, absl::StrCat("column ", Quote(reference.text), " could be ", choices));
}

std::vector<NamedColumn> ColumnsOfStar(std::span<const NamedColumn> columns,
                                       std::string_view table) {
  std::vector<NamedColumn> copies;
  for (const NamedColumn* column : InTable(columns, table)) copies.push_back(*column);
  return copies;
}

absl::Status UnknownColumn(std::span<const NamedColumn> columns, const Expression& reference) {
  const std::vector<const NamedColumn*> others = InTable(columns, reference.table);
  if (others.empty() && !reference.table.empty()) {
    return reference.place.Refuse(
        kUnknownTable, absl::StrCat("there is no table ", Quote(reference.table), " in this FROM"));
  }
  std::string detail = "there is no column " + Quote(reference.text);
  std::vector<std::string> names;
  names.reserve(others.size());
  for (const NamedColumn* column : others) names.push_back(column->name);
  if (const std::optional<std::string> advice = AdviceOnNearName(reference.text, names)) {
    absl::StrAppend(&detail, "; ", *advice);
  } else if (!names.empty()) {
    absl::StrAppend(&detail, reference.table.empty() ? " (text needs single quotes)" : "",
                    "; the columns are ", ListNames(names));
    for (const Dialect* dialect : AllDialects()) {
      if (!dialect->quoted_names_may_be_text || !reference.place.part.starts_with('"') ||
          !reference.table.empty()) {
        continue;
      }
      return reference.place.Refuse(kUnknownColumn, detail + "; if it is text to your engine, say",
                                    {{"dialect", std::string(dialect->name)}});
    }
  }
  return reference.place.Refuse(kUnknownColumn, detail);
}

}  // namespace tablecheck
