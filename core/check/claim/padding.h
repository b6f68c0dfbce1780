// The empty rows of a claimed table.
#pragma once

#include <span>

#include "core/check/ask/answer.h"

namespace tablecheck::query {

Vector AreAllBlank(std::span<const Vector> columns);

// An empty CSV row is a row of nulls as far as the result has those, and otherwise padding. The
// claim is in the first `width` columns.
absl::Status DropPadding(Table& rows, size_t width, const Answer& answer, Job& job, Notes& notes);

}  // namespace tablecheck::query
