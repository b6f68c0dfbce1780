// Every difference, as CSV that is safe to open in a spreadsheet.
#pragma once

#include <memory>
#include <ostream>

#include "core/base/spool.h"
#include "core/check/compare/comparison.h"
#include "core/check/summary/sides.h"

namespace tablecheck::query {

// A line for each discrepancy. It waits on disk, since another reading may yet undo the verdict.
absl::StatusOr<std::shared_ptr<Spool>> ListAll(const Comparer& comparer,
                                               const Differences& differences, const Sides& sides);
// A write that fails is left for the stream to tell.
absl::Status CopyListing(const Spool& listing, std::ostream& out);

}  // namespace tablecheck::query
