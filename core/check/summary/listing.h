// Every difference, as CSV that is safe to open in a spreadsheet.
#pragma once

#include <memory>
#include <ostream>

#include "core/base/spool.h"
#include "core/check/compare/comparison.h"
#include "core/check/summary/sides.h"

namespace tablecheck::query {

// Lines come by rising rank. Those of the parts of one check have the ranks that they have in it.
using LineSink = absl::FunctionRef<absl::Status(int64_t rank, std::string_view line)>;

// A line for each row or cell that differs.
absl::Status ListDifferences(const Comparer& comparer, const Differences& differences,
                             const Sides& sides, LineSink sink);
// The header, the columns that differ and then those lines. It waits on disk, since another reading
// may yet undo the verdict.
absl::StatusOr<std::shared_ptr<Spool>> WriteListing(const Comparer& comparer, const Sides& sides,
                                                    absl::FunctionRef<absl::Status(LineSink)> list);
// Both of those.
absl::StatusOr<std::shared_ptr<Spool>> ListAll(const Comparer& comparer,
                                               const Differences& differences, const Sides& sides);
// A write that fails is left for the stream to tell.
absl::Status CopyListing(const Spool& listing, std::ostream& out);

}  // namespace tablecheck::query
