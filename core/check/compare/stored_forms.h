// Values of a database that are handed over as text, and that another program may spell otherwise.
#pragma once

#include "core/check/ask/answer.h"

namespace tablecheck::query {

// `stored` is one side's column, and `own` its cells as text; `other` are the other side's. Gives
// both one spelling for each value of that column's kind, or refuses where none is sure.
absl::Status SpellAsStored(const Column& stored, Vector& own, TextKind other_kind, Vector& other,
                           Job& job);

}  // namespace tablecheck::query
