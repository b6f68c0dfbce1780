// Hands a query and its figures to the one check. No other code says whether a query gives a
// figure.
#pragma once

#include <string>

#include "core/check/ask/views.h"
#include "core/check/compare/verdict.h"
#include "core/report/account/account.h"
#include "core/report/account/claims.h"

namespace tablecheck::report {

struct Ruling {
  // Why its figures cannot pass, whatever the verdict says of them. Empty if they can.
  std::string Objection() const;
  size_t CountHolding() const;
  // Sets what is known of each figure that it has a verdict on.
  void Enter(Status if_holds, int block, Account& account) const;

  query::Verdict verdict;
  PartClaim claimed;
  bool is_partial = false;
};

// All that it is given must outlive it.
class Judge {
 public:
  // `options` has the question's own, and no SQL.
  Judge(const Report& report, v1::QueryQuestion options, query::Views views,
        const InputFiles& files)
      : report_(report), options_(std::move(options)), views_(views), files_(files) {}

  // For queries that we wrote, and that the question's views and dialect are not meant for.
  Judge ForOwnQueries() const {
    Judge plain(report_, options_, {}, files_);
    plain.options_.clear_dialect();
    return plain;
  }

  // `on_parse` is shown the query, if that can be read.
  absl::StatusOr<Ruling> Rule(
      const v1::ReportCheck& check, const Part& part,
      absl::FunctionRef<void(const Query&)> on_parse = [](const Query&) {}) const;

 private:
  const Report& report_;
  v1::QueryQuestion options_;
  query::Views views_;
  const InputFiles& files_;
};

// For a reason or a note. It names an option as `field`.
std::string RefusalAsReason(const absl::Status& status);

}  // namespace tablecheck::report
