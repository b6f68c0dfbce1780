// Both sides of a check on disk, given in parts that keep together the rows which share a key.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/check/compare/comparison.h"
#include "core/check/parts/stored_rows.h"

namespace tablecheck::query {

// What is the same for all parts. The references must outlive them.
struct WholeCheck {
  const Question& question;
  const Claim& claim;
  const Answer& answer;
  Job& job;
  std::vector<WholeColumn> columns;  // For each of the claim's.
  size_t fineness = 1;  // How many times more parts there are than the stored rows call for.
};

// Some rows of each side, which can be compared as if they were all.
class Part {
 public:
  static absl::StatusOr<std::unique_ptr<Part>> Of(const WholeCheck& whole, LoadedRows rows,
                                                  LoadedRows claims, bool tells_twins = false);
  Part(const WholeCheck& whole, LoadedRows rows, LoadedRows claims);

  Comparer& comparer() { return comparer_.value(); }
  // As they are stored.
  const Table& rows() const { return rows_.table; }
  const Table& claims() const { return claims_.table; }

 private:
  LoadedRows rows_;
  LoadedRows claims_;
  Answer answer_;
  Claim claim_;
  std::optional<Comparer> comparer_;
};

class Split {
 public:
  // It says whether to go on.
  using Visit = absl::FunctionRef<absl::StatusOr<bool>(Part&)>;

  // `whole` must outlive it.
  Split(const WholeCheck& whole, std::shared_ptr<const StoredRows> rows,
        std::shared_ptr<const StoredRows> claims);

  const StoredRows& rows() const { return *rows_; }
  const StoredRows& claims() const { return *claims_; }
  uint32_t part_count() const { return part_count_; }

  // From now on, rows with the same values in those columns are in one part. It gives what all the
  // rows show of each column, or nothing if they were split so already.
  absl::StatusOr<std::vector<ColumnSigns>> By(std::vector<size_t> columns);
  // After that. It says whether every visit said to go on.
  absl::StatusOr<bool> ForEach(Visit visit, bool tells_twins = false) const;

 private:
  const WholeCheck& whole_;
  std::shared_ptr<const StoredRows> rows_;
  std::shared_ptr<const StoredRows> claims_;
  uint32_t part_count_;
  std::vector<size_t> columns_;
  std::unique_ptr<BucketedRows> row_buckets_;
  std::unique_ptr<BucketedRows> claim_buckets_;
};

}  // namespace tablecheck::query
