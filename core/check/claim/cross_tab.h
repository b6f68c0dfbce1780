// A claimed table whose headings are the values of a key.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/check/claim/laid_out_claim.h"

namespace tablecheck::query {

// Positions in an answer that has two keys and one measure.
struct CrossTab {
  // By the names alone. Of also looks at the result's values.
  static bool MayBe(std::span<const std::string> headings, const Answer& answer,
                    std::span<const size_t> positions);
  // None unless a table with these headings is a cross-tab of those columns of the answer.
  static std::optional<CrossTab> Of(std::span<const std::string> headings, const Answer& answer,
                                    std::span<const size_t> positions);

  // One row for each cell, row by row. A measure's tag is its column.
  LaidOutClaim Unpivot(std::span<const std::string> headings, std::span<const Column> columns,
                       const Answer& answer, const Zone& zone) const;

  size_t row_key = 0;
  size_t column_key = 0;
  size_t measure = 0;
};

}  // namespace tablecheck::query
