// A QueryQuestion, parsed and checked.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/check/ask/options.h"
#include "core/sql/plan/planner.h"
#include "core/sql/syntax/tree.h"
#include "core/sql/terms/binding.h"

namespace tablecheck::query {

struct Answer;
struct LaidOutClaim;

struct Question : Options {
  static constexpr size_t kMaxSqlBytes = 64 << 10;

  // It borrows the message's SQL.
  static absl::StatusOr<Question> Parse(const v1::QueryQuestion& message);

  bool Ignores(std::string_view column) const;
  // Whether it compares one table, as it is, with the claim.
  bool is_plain_diff() const;

  Query tree;
  std::vector<std::string> column_names;  // That the SQL has.
  std::vector<std::string> table_names;   // Those of its WITHs too.
  std::vector<std::string> bare_words;    // Those without quotes.
  bool takes_all_columns = false;
  Readings claim_readings;  // For `values`.
  std::vector<std::string> values;
  std::optional<Moment> now;
  bool any_order = false;
  std::vector<std::string> keys;
  bool same_columns = false;
  Rewrites rewrites = Rewrites::kAll;
  Method method;
  // In place of values or files, for a claim whose layout depends on the result's columns.
  std::function<absl::StatusOr<LaidOutClaim>(const Answer&)> lay_out;
  bool only_warns = false;  // Then it has no claim.
  bool lists_all = false;   // Whether the verdict is to have a listing.

  // Whether a check that runs out of memory may go on in parts, and whether it has.
  bool may_use_disk = false;
  bool is_on_disk = false;

  bool partial = false;      // Whether the claim may leave rows out.
  bool counts_rows = false;  // Whether its last column counts rows, and is not claimed.
  std::string_view values_field = "values";  // Where the request has them.
};

}  // namespace tablecheck::query
