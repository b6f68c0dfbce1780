// Has several threads scan one table, each its own pieces.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "core/engine/scanner.h"

namespace tablecheck {

struct ScanJob {
  int threads = 1;
  std::function<std::unique_ptr<Scanner>()> new_scanner;
  // Threads are numbered from 0, and each gets its pieces in rising order. Once it has failed, it
  // may be given some of the same rows again, to see whether an earlier one fails too.
  std::function<absl::Status(int thread, uint32_t piece, const Batch&)> sink;
  // Thread 0 works alone for as long as this gives true.
  std::function<bool()> needs_order = [] { return false; };
};

// Its threads work for the caller's Work. Gives the fault that comes first in the table, whatever
// the number of threads. Pieces are numbered on from `piece_count`, which is left counting them
// too.
absl::Status RunScan(const ScanJob& job, uint32_t& piece_count);

}  // namespace tablecheck
