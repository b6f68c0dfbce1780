// Counts the differences of two sides by row and by column, and keeps what may explain them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/check/compare/comparison.h"
#include "core/check/summary/marker.h"
#include "core/check/summary/patterns.h"

namespace tablecheck::query {

// It holds no rows. The sides may come in parts that have the same columns, if the rows of one key
// are in one part: first Add each part, and then TestMarkers on each, which pairs no rows.
class Tally {
 public:
  enum Rows : uint8_t { kChanged, kMissing, kUnexpected };

  // Of any part.
  explicit Tally(const Comparer& comparer);

  absl::Status Add(const Comparer& part, const Differences& differences);
  // For claimed rows that hold, and are in no part that is added.
  void AddEqualRows(size_t count) {
    counts_.set_claimed_rows(counts_.claimed_rows() + static_cast<int64_t>(count));
  }
  absl::Status TestMarkers(const Comparer& part);

  // Without its words, its names and `has_key`.
  v1::DifferenceSummary Summary() const;

  // These two have what the words need beyond that.
  struct Mark {
    size_t column = 0;
    Marker::Shape shape = Marker::Shape::kValue;
    Type type = Type::kText;
  };
  std::optional<Mark> MarkOf(Rows rows) const;
  // In the order of the summary's columns, the types in which they were compared.
  std::vector<Type> ListedTypes() const;

 private:
  struct OfColumn {
    v1::ColumnSummary summary;
    Type type = Type::kText;
    Patterns patterns;
    std::array<Marker, 3> markers;  // By Rows.
  };

  absl::Status AddChanged(const Comparer& part, const ChangedBatch& batch);
  std::vector<size_t> ListedColumns() const;

  v1::DifferenceSummary counts_;
  std::vector<OfColumn> columns_;
  std::vector<size_t> preferred_;  // Columns, for a marker.
};

}  // namespace tablecheck::query
