// Refuses to treat a database's values as text wherever the database would give another result.
#pragma once

#include <span>

#include "core/sql/terms/binding.h"

namespace tablecheck {

absl::Status CheckHasOrder(const Traits& values);
absl::Status CheckHasEquality(const Traits& values);
// `other`, refusing each text that the database would not compare with `stored` as it is written.
Term BesideStoredText(Binding& binding, Term stored, Term other);
absl::Status CheckTextsOfCall(std::string_view function, std::span<const Term> arguments);
// What a cast starts from.
absl::StatusOr<Term> AsWrittenText(Terms& terms, Term values);

}  // namespace tablecheck
