// Finds the queries behind the blocks that no check claims, and has each checked.
#pragma once

#include "core/report/account/judge.h"

namespace tablecheck::report {

// A step takes about as long as adding one number to a sum.
inline constexpr double kMaxStepsOfBlock = 6e9;
inline constexpr double kMaxStepsOfReport = 6e10;

// `is_derived` has the figures that the report's own arithmetic may account for.
absl::Status Trace(const InputFiles& files, const Judge& judge, std::vector<bool> is_derived,
                   Account& account);

}  // namespace tablecheck::report
