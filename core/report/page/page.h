// One page that shows a report as it is laid out, with each figure marked.
#pragma once

#include <span>
#include <string>

#include "core/report/read/report.h"
#include "tablecheck/v1/report.pb.h"

namespace tablecheck::report {

// `listed` are the reply's figures. The page loads nothing.
std::string PageOf(const Report& report, std::span<const FigureId> listed,
                   const v1::CheckReportResponse& reply);

}  // namespace tablecheck::report
