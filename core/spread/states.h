// The groups that one machine holds, and their way into parcels and out again.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "core/spread/buckets.h"
#include "core/spread/parcel.h"

namespace tablecheck::spread {

// A state travels as its result so far, which is exact. Distinct values travel apart from their
// groups, to be counted where all their copies meet. After an error, discard it.
class States {
 public:
  States(Seal seal, Buckets buckets, size_t max_bytes)
      : seal_(seal), buckets_(std::move(buckets)), max_bytes_(max_bytes), budget_(max_bytes) {}

  // Call this first. Each run of one question has the same plan.
  absl::Status Start(const Plan& plan, std::span<const Definition> keys);
  // If the table of groups is then full, it is packed.
  absl::Status Add(std::span<const Input> inputs, size_t row_count);
  absl::Status Fill(Aggregation& groups);

  const Buckets& buckets() const { return buckets_; }
  bool has_distinct_values() const { return !distincts_.empty(); }
  bool has_groups() const { return totals_.value().groups().size() > 0; }

  absl::Status Unpack(Parcel::Kind kind, StateReader& reader);
  // Call this once it has all parcels of a bucket.
  absl::Status CountDistinctValues();
  // These two leave it empty.
  absl::Status Pack();
  absl::Status Clear();
  std::vector<Parcel> TakeParcels() { return std::exchange(parcels_, {}); }

 private:
  struct Distinct {
    size_t measure = 0;
    size_t column = 0;
    std::optional<KeyTable> rows;  // A group's keys, and then a value.
  };

  size_t width() const { return key_types_.size(); }
  Type ResultType(size_t measure) const;
  std::vector<Vector> ResultsOf(Selection groups) const;
  std::vector<Vector> KeyVectors(std::span<const std::vector<Key>> columns) const;
  absl::Status PackTotals();
  void PackDistinct(size_t index);
  absl::Status UnpackTotals(StateReader& reader);

  Seal seal_;
  Buckets buckets_;
  size_t max_bytes_;
  Budget budget_;

  std::vector<Type> key_types_;
  Plan plan_;  // The check's, but a distinct count is the count of an added column of nulls.
  std::optional<Aggregation> totals_;
  std::vector<Distinct> distincts_;
  std::vector<Parcel> parcels_;
};

}  // namespace tablecheck::spread
