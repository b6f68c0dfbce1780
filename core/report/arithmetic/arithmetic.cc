#include "core/report/arithmetic/arithmetic.h"

#include "core/report/arithmetic/inference.h"
#include "core/report/arithmetic/mistakes.h"
#include "core/report/arithmetic/ratios.h"
#include "core/report/arithmetic/totals.h"

namespace tablecheck::report {

Arithmetic::Arithmetic(const Report& report) : report_(report) {
  for (const Block& block : report.blocks) {
    for (const size_t axis : {kRows, kColumns}) {
      FindTotals(Lines(report, block, axis), effort_, rules_);
    }
  }
  formulas_ = Formulas::Read(report, rules_);
}

std::vector<bool> Arithmetic::DerivedFigures() const {
  std::vector<bool> is_derived(report_.figures.size());
  for (const Relation& relation : rules_.relations) {
    if (relation.is_binding) is_derived[relation.target] = true;
  }
  return is_derived;
}

void Arithmetic::Settle(Account& account) && {
  for (const Block& block : report_.blocks) {
    for (const size_t axis : {kRows, kColumns}) {
      FindRatios(Lines(report_, block, axis), account, effort_, rules_);
    }
  }
  if (effort_.is_spent()) {
    account.notes.Add(
        "The search for totals and shares ended at its bound, so some were not checked.");
  }
  const Network network(report_, rules_);
  Infer(network, account);
  NameMistakes(network, formulas_, account);
}

}  // namespace tablecheck::report
