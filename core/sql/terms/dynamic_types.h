// For a dialect that has only numbers and text, and takes either for the other.
#pragma once

#include "core/sql/terms/binding.h"

namespace tablecheck {

// A table's column as such an engine would have stored it: a date is text.
Term AsStoredDynamically(Binding& binding, Term column);

// Text as the number that it starts with.
Term AsLeadingNumbers(Binding& binding, Term texts);

// If one side of a comparison is text and the other a number, gives both one type.
void MeetDynamically(Binding& binding, Term& one, Term& other);

}  // namespace tablecheck
