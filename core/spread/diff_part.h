// One process's part in a diff of tables that are spread over many. Somebody else moves the data.
//
//   rows of each side ─ Place ─▶ buckets ─ Judge, HandOn ─▶ parcels ─ Take, Finish
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/check/parts/merged_verdict.h"
#include "core/spread/parcel.h"

namespace tablecheck::spread {

// Tables are in Arrow's streaming format. After an error, discard it. Use from one thread.
class DiffPart {
 public:
  // The same for every part.
  struct Setup {
    v1::QueryQuestion question;
    // These have the columns and no rows.
    std::string empty_table;
    std::string empty_claim;
    uint32_t bucket_count = 1;
    size_t max_memory_bytes = 0;
  };

  // Some rows of one side, with rising numbers that give their order among all of its rows.
  struct Rows {
    std::string_view table;
    Buffer<int64_t> numbers;
  };

  // It refuses whatever can be refused before a row is read.
  static absl::StatusOr<std::unique_ptr<DiffPart>> Start(Setup setup);

  // The bucket of each row.
  absl::StatusOr<std::vector<uint32_t>> Place(std::string_view table, bool is_claim);
  // All the rows of one bucket, and no others.
  absl::Status Judge(const Rows& rows, const Rows& claims);
  // What it has judged, once that is all.
  Parcel HandOn() const;
  absl::Status Take(std::string_view parcel);
  // Once it has taken what every judge has handed on. A claimed row goes by its number.
  absl::StatusOr<v1::CheckQueryResponse> Finish();

 private:
  using Visit = absl::FunctionRef<absl::Status(const query::Comparer&)>;

  explicit DiffPart(Setup setup);

  absl::Status Prepare();
  absl::Status Compare(const Rows& rows, const Rows& claims, Visit visit);

  Setup setup_;
  Resources resources_;
  Seal seal_;
  Budget budget_;  // For the listed discrepancies.
  query::Question question_;
  std::vector<size_t> telling_columns_;
  Notes notes_;
  query::Verdict without_rows_;
  std::optional<query::MergedVerdict> merged_;
  int64_t row_count_ = 0;
  int64_t claim_count_ = 0;
  bool holds_in_reverse_ = true;
};

}  // namespace tablecheck::spread
