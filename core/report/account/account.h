// What has been learnt of a report's figures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/report/read/report.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::report {

using Status = v1::ReportFigure::Status;
inline constexpr Status kHolds = v1::ReportFigure::STATUS_HOLDS;
inline constexpr Status kTraced = v1::ReportFigure::STATUS_TRACED;
inline constexpr Status kConsistent = v1::ReportFigure::STATUS_CONSISTENT;
inline constexpr Status kWrong = v1::ReportFigure::STATUS_WRONG;
inline constexpr Status kUnchecked = v1::ReportFigure::STATUS_UNCHECKED;

// Callers match on these words, as on those of a query's causes.
inline constexpr std::string_view kSumStopsShort = "sum_stops_short";
inline constexpr std::string_view kTypedOver = "typed_over";

struct Finding {
  bool passes() const { return status == kHolds || status == kTraced; }

  Status status = kUnchecked;
  bool is_claimed = false;  // By a query, so that nothing else may pass it.
  Value right;
  bool is_from_tables = false;  // Whether that value is, and not only from other figures.
  std::optional<int> block;
  std::vector<std::string> causes;
  std::string reason;
  FigureId carried_from = kNoFigure;
  FigureId shares_mistake_of = kNoFigure;
};

struct Account {
  explicit Account(Report& its_report) : report(its_report), findings(report.figures.size()) {}

  // Its place will be that of the figures whose findings name it.
  int AddBlock(std::string words) {
    blocks.emplace_back().set_words(std::move(words));
    return static_cast<int>(blocks.size() - 1);
  }

  Report& report;
  std::vector<Finding> findings;
  std::vector<v1::ReportBlock> blocks;
  Notes notes;
  int64_t rows_read = 0;
  bool has_checked_total = false;
  bool has_open_contradiction = false;  // Figures disagree, and nothing tells which is wrong.
};

}  // namespace tablecheck::report
