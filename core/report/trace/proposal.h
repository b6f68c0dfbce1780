// A query that the search has found, in SQL and in words.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/report/account/claims.h"
#include "core/report/trace/search.h"

namespace tablecheck::report {

// It borrows nothing from the search.
struct Proposal {
  // One way for the query to treat the groups that the block does not show.
  struct Variant {
    std::string sql;
    std::string more_words;
    bool is_partial = false;
    std::string objection;  // Why it cannot be what the block says that it is.
  };

  // One for the measures that are sound, and one for those of each table that a join repeats.
  static std::vector<Proposal> AllOf(const Hypothesis& hypothesis, const Block& block);

  Part part;
  std::string words;
  std::vector<Variant> variants;  // The strictest first.
  std::map<FigureId, std::string_view> doubts;
  // If the figures come from a fan-out: that, in words. The variants are then without it.
  std::string fan_out;
};

}  // namespace tablecheck::report
