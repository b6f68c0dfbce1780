// An AuditQuestion, parsed and checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/engine/aggregation.h"
#include "core/readers/readers.h"
#include "core/sql/column_binder.h"
#include "core/sql/expression.h"
#include "core/verdict/claimed.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

struct Question {
  static absl::StatusOr<Question> Parse(const v1::AuditQuestion& message);

  bool is_grouped() const { return !plan.key_columns.empty(); }

  Plan plan;
  std::vector<Measure> measures;             // In the caller's order.
  std::vector<Claimed> claims;               // If it is not grouped, one for each measure.
  std::vector<std::string> claimed_columns;  // If it is, the keys and then one for each measure.
  std::optional<Expression> filter;
  Closeness closeness;
  bool partial = false;
  bool strict = false;
  int max_discrepancies = 20;
  Reading reading;
  TextOptions text;
};

}  // namespace tablecheck::audit
