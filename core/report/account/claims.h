// Some figures of a report, as the claim of a query.
#pragma once

#include <vector>

#include "core/check/ask/question.h"
#include "core/check/claim/laid_out_claim.h"
#include "core/report/account/arrangement.h"

namespace tablecheck::report {

struct Part {
  const Block* block = nullptr;   // Null for figures that are claimed one by one.
  std::vector<FigureId> figures;  // Those of a block are sorted.
};

struct PartClaim {
  static absl::StatusOr<PartClaim> Of(const Report& report, const Part& part,
                                      const query::Answer& answer, const query::Question& question,
                                      bool is_partial);

  query::LaidOutClaim claim;        // Its tags are figures.
  std::vector<FigureId> labels;     // Numbers that it takes for keys.
  std::vector<FigureId> constants;  // Those whose column depends on no table.
};

}  // namespace tablecheck::report
