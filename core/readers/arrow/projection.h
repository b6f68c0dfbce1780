#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/readers/arrow/pandas_metadata.h"
#include "core/readers/arrow/stored_values.h"
#include "core/readers/table_reader.h"

namespace tablecheck {

// A column as its file's schema has it.
struct StoredColumn {
  std::string name;
  std::string type_name;
  std::optional<Meaning> meaning;  // Unset for a type that we do not understand.
};

// Which of a file's columns are read, and how they make the wanted ones. Use from any thread.
class Projection {
 public:
  struct Source {
    int position;  // In the schema.
    Meaning meaning;
    std::string name;
  };

  // Refuses a wanted column that is not there or not understood. `metadata` may be null.
  static absl::StatusOr<Projection> Choose(std::span<const StoredColumn> schema,
                                           const arrow::KeyValueMetadata* metadata,
                                           Columns& columns);

  // Each once, in the schema's order.
  const std::vector<Source>& sources() const { return sources_; }
  const std::vector<Type>& types() const { return types_; }
  std::optional<int> places(size_t column) const {
    if (types_[column] != Type::kNumber) return std::nullopt;
    return picks_[column] < sources_.size() ? std::max(sources_[picks_[column]].meaning.scale, 0)
                                            : 0;
  }

  NumberKind number_kind(size_t column) const {
    return picks_[column] < sources_.size() ? sources_[picks_[column]].meaning.kind
                                            : NumberKind::kBigInteger;
  }

  // `vectors` has the same rows of each source. `first_row` counts from 0 in the file.
  absl::Status Deliver(std::span<const Vector> vectors, int64_t first_row, size_t row_count,
                       BatchSink sink) const;
  // Refuses a wanted index that was recorded for another number of rows than the file has.
  absl::Status CheckRowCount(int64_t row_count) const;

 private:
  Projection() = default;

  std::vector<Source> sources_;
  std::vector<Type> types_;
  // For each wanted column its place in sources_, or one past them for the index.
  std::vector<size_t> picks_;
  std::optional<RangeIndex> range_index_;  // Only if it is wanted.
};

}  // namespace tablecheck
