// From the type that values have to the one that their use needs.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/sql/terms/binding.h"

namespace tablecheck {

// Such as "dates".
std::string_view PluralOf(Type type);
inline bool IsUntyped(Term values) { return values->type <= Type::kMixed && !values->is_literal; }
inline bool IsMoment(Type type) { return type >= Type::kDate; }

// A column as a reader gives it, with floats as numbers and the null tokens applied.
Term ValuesOf(Binding& binding, Term stored);

// Where that cannot be done, every cell but null is refused.
Term As(Binding& binding, Term values, Type type);
Term Refusing(Binding& binding, Term values, Type type, const absl::Status& refusal);
// The same values, but a row in which `sign` is true is refused.
Term RefusedWhere(Binding& binding, Term sign, Term values, const absl::Status& refusal);
// Text to kTimestamp or kInstant. What is no moment is refused, or else becomes null. `order`
// replaces that of its column.
Term AsMoments(Binding& binding, Term texts, Type type, bool refuses_others,
               std::optional<DateOrder> order = std::nullopt);
// For a kernel that takes text. Unlike kText, untyped cells stay as they are.
Term AsCells(Binding& binding, Term values);
// The same, but as the dialect would write a column that it took for floats.
Term AsEngineText(Binding& binding, Term values);
// Their own, or that of their cells.
Type KnownTypeOf(Binding& binding, Term values);
// Whether they are untyped, and start as true and false.
bool AreWrittenTruths(Term values);
// Fixed text that `cells` are to meet, tidied if they are.
Term InFormOfCells(Binding& binding, Term literal, Term cells, bool is_pattern = false);
Term AsWhole(Binding& binding, Term values);

// Untyped cells as what all of their column is. Any other term stays as it is.
absl::StatusOr<Term> AsSurveyed(Binding& binding, Term values);
// What to sort `values` by.
absl::StatusOr<Term> AsSortKey(Binding& binding, Term values);
// Untyped cells by their values, if that is how equal ones are found. `both` are all the cells that
// may meet.
Term AsEquated(Binding& binding, Term values, const Traits& both);
// Raises the doubt whether two spellings of one value are one key.
bool TakesTwinsAsOne(Binding& binding, const Traits& cells);
// Text in which each number and moment has one spelling.
Term AsPlainText(Binding& binding, Term values);
// What tells groups, partitions or distinct values apart.
Term AsDistinguished(Binding& binding, Term values);
// Typed values in the form in which equal ones are the same.
Term AsGroupKey(Binding& binding, Term values);

// Gives all of them one type, as for the branches of a CASE or a UNION.
absl::Status Unify(Binding& binding, std::span<Term> values);

// A wrong claim may then be the engine's own result.
void NoteOwnIntervals(Binding& binding);

}  // namespace tablecheck
