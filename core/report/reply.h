// An account, as a reply.
#pragma once

#include <span>
#include <vector>

#include "core/report/account/account.h"

namespace tablecheck::report {

// In the order of reading.
std::vector<FigureId> ListedFigures(const Report& report);
v1::CheckReportResponse ReplyOf(const Account& account, std::span<const FigureId> listed,
                                bool has_tables);

// Such as "260 figures: 249 traced, 9 wrong from 2 mistakes, 2 unchecked".
std::string CountsInWords(const v1::CheckReportResponse& reply);

// One mistake, or some figures that one reason keeps from passing, for a person.
struct Remark {
  std::vector<int> figures;  // Positions in the reply, without those that it was carried into.
  std::vector<int> carried;
  std::string words;
};

// The mistakes first.
std::vector<Remark> RemarksOn(const v1::CheckReportResponse& reply);

}  // namespace tablecheck::report
