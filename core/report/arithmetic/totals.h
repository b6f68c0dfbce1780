// Finds the rows or the columns that are sums of others.
#pragma once

#include "core/report/arithmetic/lines.h"
#include "core/report/arithmetic/relation.h"

namespace tablecheck::report {

void FindTotals(const Lines& lines, Effort& effort, Rules& rules);

}  // namespace tablecheck::report
