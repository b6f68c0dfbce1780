// Gives a status to the figures that no query has claimed, by their relations.
#pragma once

#include <vector>

#include "core/report/account/account.h"
#include "core/report/arithmetic/relation.h"

namespace tablecheck::report {

// It borrows the rules.
struct Network {
  Network(const Report& report, const Rules& its_rules);

  // By what its figures show.
  bool Holds(const Relation& relation) const { return holds[&relation - rules.relations.data()]; }

  const Rules& rules;
  std::vector<bool> holds;
  std::vector<Span> shown;  // These three are for each figure.
  std::vector<std::vector<const Relation*>> giving;
  std::vector<std::vector<const Relation*>> using_it;
};

void Infer(const Network& network, Account& account);

}  // namespace tablecheck::report
