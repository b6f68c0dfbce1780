// How threads share the reading of one table.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/engine/vector.h"

namespace tablecheck {

// The batch and all that it borrows need last only for the call.
using BatchSink = absl::FunctionRef<absl::Status(const Batch&)>;

// One thread's view of a table. The table is cut into pieces, and each goes to one scanner. Where
// the cuts fall must not depend on how many scanners there are.
class Scanner {
 public:
  virtual ~Scanner() = default;

  // Takes the table's next piece, or gives false at its end. Only one of a table's scanners is in
  // here at a time, so leave what can wait to Scan.
  virtual absl::StatusOr<bool> Take() = 0;

  // Hands the rows of that piece to `sink` in order, in batches of 1 to kBatchRows, while other
  // scanners do the same. Rows that come before a fault are handed over before it is reported. If
  // `sink` fails it stops, and adds the place of that error's RowOf, if it has one.
  virtual absl::Status Scan(BatchSink sink) = 0;
};

}  // namespace tablecheck
