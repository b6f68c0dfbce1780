// The checks, and the text to ignore, that the user wrote.
#pragma once

#include "core/report/account/judge.h"

namespace tablecheck::report {

// A check that is refused leaves its figures unchecked, and its block says why.
absl::Status RunWrittenChecks(const v1::ReportQuestion& question, const Judge& judge,
                              Account& account);

}  // namespace tablecheck::report
