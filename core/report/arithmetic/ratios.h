// Finds the rows or the columns that are shares, changes or ratios of others.
#pragma once

#include "core/report/account/account.h"
#include "core/report/arithmetic/lines.h"
#include "core/report/arithmetic/relation.h"

namespace tablecheck::report {

// A figure may be of the right values of the others, where those are known, or of what they show.
void FindRatios(const Lines& lines, const Account& account, Effort& effort, Rules& rules);

}  // namespace tablecheck::report
