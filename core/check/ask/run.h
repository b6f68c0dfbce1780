// One query, bound and planned as it was written or with a variation.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/check/ask/answer.h"
#include "core/check/ask/question.h"
#include "core/sql/binder/binder.h"
#include "core/tables/catalog.h"

namespace tablecheck::query {

// Some of the values of one of a result's columns.
struct Witness {
  absl::StatusOr<Vector> Has(const Vector& cells) const;
  absl::Status Add(const Vector& cells, uint32_t row);

  size_t column = 0;
  std::shared_ptr<ValueSet> values = std::make_shared<ValueSet>();
  bool has_null = false;
};

// Use from one thread.
class Run {
 public:
  // The references must outlive it. It shares the terms of `like`, if it can.
  Run(const Question& question, TableCatalog& tables, Job& job,
      const std::optional<Variation>& variation = std::nullopt, const Run* like = nullptr);

  // Only the rows that every witness has need be computed.
  absl::Status Bind(std::span<const Witness> witnesses = {});
  // After that, once the runner has been supplied with any groups.
  absl::StatusOr<Answer> Execute();

  Binding& binding() { return binding_; }
  Runner& runner() { return runner_; }
  const Node& root() const { return *root_; }
  std::span<const Term> values() const { return values_; }
  // These two are for afterwards. The first refuses a wrong claim that may be another right result.
  absl::Status CheckHasOneResult() const;
  bool may_repeat_summed_rows() const;
  // Whether what failed may have been computed for a row that the query does not reach.
  bool may_be_too_eager() const { return nodes_.HasJoins() && terms_->MayAnyFail(); }
  // Whether it is fixed values, that any table with a row would give.
  bool is_constant() const;

 private:
  // The question's, less the columns that a diff ignores, so that those are never read.
  absl::StatusOr<const Query*> TreeToBind();
  // Its columns, with no rows if those go to disk.
  absl::StatusOr<std::vector<Vector>> Compute(Answer& answer);
  absl::StatusOr<Column> Describe(size_t position, const Vector& values);

  const Question& question_;
  TableCatalog& tables_;
  Job& job_;
  Query narrowed_tree_;
  std::vector<std::string> unread_columns_;
  std::vector<size_t> read_positions_;  // Empty unless there are those.
  Reading in_utc_;
  std::shared_ptr<Terms> terms_;
  Binding binding_;
  Nodes nodes_;
  Runner runner_;
  Relation relation_;
  Node* root_ = nullptr;
  std::vector<Term> values_;
};

}  // namespace tablecheck::query
