#include "core/check/plain/plain_program.h"

#include "core/sql/binder/binder.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::audit {
namespace {

std::vector<Term> NewColumns(std::span<const std::string> names, std::span<const Type> types,
                             std::span<const Spelling> spellings, Terms& terms) {
  std::vector<Term> columns;
  columns.reserve(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    Traits traits{types[i], names[i]};
    if (types[i] <= Type::kMixed) traits.origins = {{.column = i, .spelling = &spellings[i]}};
    columns.push_back(terms.Column(traits));
  }
  return columns;
}

}  // namespace

PlainProgram::PlainProgram(std::span<const std::string> names, std::span<const Type> types,
                           std::span<const Spelling> spellings, const Reading& reading)
    : binding{reading},
      stored(NewColumns(names, types, spellings, binding.terms)),
      compiler(stored) {
  for (const Term column : stored) {
    const Term own = ValuesOf(binding, column);
    values.push_back(compiler.Add(own));
    numbers.push_back(compiler.Add(As(binding, own, Type::kNumber)));
  }
  binding.notes.Clear();
}

absl::StatusOr<Term> PlainProgram::BindFilter(const Expression& filter) {
  Block table;
  for (const Term column : stored) {
    table.columns.push_back({column->name, ValuesOf(binding, column)});
  }
  Nodes unused;
  return Binder(binding, unused).BindCondition(filter, table);
}

}  // namespace tablecheck::audit
