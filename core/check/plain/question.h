// An AuditQuestion, parsed and checked.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/engine/aggregation.h"
#include "core/sql/syntax/tree.h"
#include "core/tables/null_words.h"
#include "core/tables/options.h"
#include "tablecheck/v1/audit.pb.h"

namespace tablecheck::audit {

struct Question : Options {
  // A key, an aggregate, or what a claim is about.
  struct Item {
    Expression value;
    std::string spelling;  // As a reply gives it.
    std::string claimed;   // A claim's value; otherwise the claimed table's column.
  };

  // It borrows the message's text.
  static absl::StatusOr<Question> Parse(const v1::AuditQuestion& message);

  bool is_grouped() const { return !keys.empty(); }

  std::vector<Item> keys;
  std::vector<Item> aggregates;
  std::optional<Expression> filter;
  bool partial = false;
  std::vector<std::string> column_names;
  NullWords quoted_null_words = 0;
  std::list<std::string> paths;  // Where each text is in the request. Their places borrow these.

  // Whether it only aggregates, groups by and tests bare columns. Then no column's type has to be
  // known before its cells are read, so one pass will do. Otherwise it is checked as a query.
  bool is_plain = true;
  // The rest are for a plain question.
  Plan plan;
  std::vector<Measure> measures;             // One for each aggregate.
  std::vector<Claimed> claims;               // The same, if it is not grouped.
  std::vector<std::string> claimed_columns;  // If it is, the keys and then one for each measure.
};

// Callers of table-audit know SQL that it does not take as a syntax_error, whether or not it is
// SQL.
absl::Status AsAuditRefusal(const absl::Status& status);

}  // namespace tablecheck::audit
