// The report's own arithmetic: what follows from what, and which figure a contradiction is due to.
#pragma once

#include "core/report/account/account.h"
#include "core/report/arithmetic/formulas.h"
#include "core/report/arithmetic/lines.h"

namespace tablecheck::report {

class Arithmetic {
 public:
  static constexpr double kMaxSteps = 5e8;

  // Finds the totals and reads the formulas. The report must outlive it.
  explicit Arithmetic(const Report& report);

  // For each figure, whether it is worked out from others.
  std::vector<bool> DerivedFigures() const;
  // Once every query has been checked, since a query overrides it.
  void Settle(Account& account) &&;

 private:
  const Report& report_;
  Effort effort_{kMaxSteps};
  Rules rules_;
  Formulas formulas_;
};

}  // namespace tablecheck::report
