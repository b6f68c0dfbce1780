// The listings of all parts, in the order that the listing of the whole would have.
#pragma once

#include <memory>
#include <vector>

#include "core/check/summary/listing.h"
#include "core/engine/batch_file.h"

namespace tablecheck::query {

class MergedListing {
 public:
  // `job` must outlive it.
  MergedListing(Sides sides, size_t part_count, Job& job);

  absl::Status Add(const Comparer& part, const Differences& differences);
  // The first lines are those of any part.
  absl::StatusOr<std::shared_ptr<Spool>> Finish(const Comparer& any_part) const;

 private:
  Sides sides_;
  size_t block_bytes_;  // One block of each part is held while they are merged.
  BatchFile file_;
  Charge charge_;
  std::vector<std::vector<BatchFile::Place>> runs_;
};

}  // namespace tablecheck::query
