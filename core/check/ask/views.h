// Queries that others may name as they do a table.
#pragma once

#include <span>

#include "core/check/ask/question.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::query {

using Views = std::span<const v1::ReportView* const>;

// Puts those that it names, at any remove, before its own WITH. It borrows their SQL.
absl::Status AddViews(Views views, Question& question);

}  // namespace tablecheck::query
