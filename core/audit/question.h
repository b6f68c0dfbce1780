// An AuditQuestion, parsed and checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/audit/filter.h"
#include "core/audit/numbers.h"
#include "core/engine/aggregation.h"
#include "core/readers/readers.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

struct Aggregate {
  // Such as `count(DISTINCT "Unit Price")`.
  std::string Spelling() const;

  Measure measure;
  std::string column;
  Claimed claimed;  // In an ungrouped question.
};

struct Question {
  static absl::StatusOr<Question> Parse(const v1::AuditQuestion& message);

  bool is_grouped() const { return !plan.key_columns.empty(); }

  Plan plan;
  std::vector<Aggregate> aggregates;
  std::vector<std::string> claimed_columns;  // The keys, then one for each aggregate.
  std::optional<Filter> filter;
  std::optional<Rounding> rounding;
  bool partial = false;
  int max_discrepancies = 20;
  std::vector<std::string> null_tokens;
  NumberFormat number_format;
  TextOptions text;
};

}  // namespace tablecheck::audit
