// The part of Binder that finds what a name in an expression stands for.
#include "core/base/names.h"
#include "core/sql/binder/binder.h"
#include "core/sql/binder/grouping.h"

namespace tablecheck {
namespace {

std::vector<size_t> AliasesFor(const Expression& reference, const Block& block) {
  std::vector<size_t> found;
  for (size_t i = 0; i < block.alias_count && reference.table.empty(); ++i) {
    if (NamesAreAlike(block.aliases[i].name, reference.text)) found.push_back(i);
  }
  return found;
}

}  // namespace

Bound Binder::BindAlias(const Expression& reference, Block& block) {
  const std::vector<size_t> found = AliasesFor(reference, block);
  if (found.size() > 1) {
    return reference.place.Refuse(kAmbiguousInput, "the query has two columns of this name");
  }
  ++block.own_names;
  Block::Output& output = block.aliases[found[0]];
  Term& term = output.terms[{block.grouping, block.select}];
  if (term != nullptr) return term;
  const size_t alias_count =
      std::exchange(block.alias_count, binding_.dialect->has_lateral_aliases ? found[0] : 0);
  const bool is_in_having = std::exchange(block.is_in_having, false);
  const Term guard = std::exchange(block.guard, nullptr);
  TC_ASSIGN_OR_RETURN(term, Bind(*output.value, block));
  block.alias_count = alias_count;
  block.is_in_having = is_in_having;
  block.guard = guard;
  return term;
}

Bound Binder::BindColumn(const Expression& reference, Block& block) {
  const Dialect& dialect = *binding_.dialect;
  const bool is_alias = !AliasesFor(reference, block).empty();
  bool has_passed_alias = false;
  for (Block* level = &block; level != nullptr; level = level->outer) {
    TC_ASSIGN_OR_RETURN(const NamedColumn* column, FindColumn(level->columns, reference));
    if (column != nullptr) {
      if (has_passed_alias && dialect.aliases_hide_outer_columns) {
        return reference.place.Refuse(
            kAmbiguousInput,
            "it names both a value of the SELECT and an outer query's column; rename one");
      }
      for (Block* inner = &block; inner != level; inner = inner->outer) ++inner->outer_names;
      ++level->own_names;
      terms_.place = reference.place;
      TC_ASSIGN_OR_RETURN(const Term term, column->Resolve(binding_));
      const bool is_ungrouped =
          block.is_in_having && block.grouping != nullptr && !block.grouping->totals.contains(term);
      return is_alias && is_ungrouped && binding_.Rule(&Dialect::aliases_hide_ungrouped_columns)
                 ? BindAlias(reference, block)
                 : term;
    }
    // An inner table hides an outer one of the same name.
    if (!reference.table.empty() && !ColumnsOfStar(level->columns, reference.table).empty()) {
      return UnknownColumn(level->columns, reference);
    }
    has_passed_alias |= !AliasesFor(reference, *level).empty();
  }
  if (is_alias) return BindAlias(reference, block);
  if (dialect.quoted_names_may_be_text && !has_passed_alias && reference.table.empty() &&
      reference.place.part.starts_with('"')) {
    return terms_.Text(reference.text, /*is_literal=*/true);
  }
  return UnknownColumn(block.columns, reference);
}

}  // namespace tablecheck
