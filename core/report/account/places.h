// Finds the figures that a quote or a range names.
#pragma once

#include <string_view>
#include <vector>

#include "core/report/account/claims.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::report {

struct Occurrence {
  std::vector<size_t> passages;
  std::vector<FigureId> figures;  // In the order of reading.
};

// In the text that a reader sees, or else in the source. Any spaces match any others.
std::vector<Occurrence> FindQuote(const Report& report, std::string_view quote);
// None unless it is a range of one of the report's sheets.
std::optional<Occurrence> FindRange(const Report& report, std::string_view range);

absl::StatusOr<Part> PartOf(const Report& report, const v1::ReportCheck& check);
// Sets the quote or the range of its block, whose series a query's columns then choose by name.
void NamePart(const Report& report, const Part& part, v1::ReportCheck& check);

}  // namespace tablecheck::report
