// Turns rows that carry their own names into batches of the wanted columns.
#pragma once

#include <optional>
#include <vector>

#include "core/readers/table_reader.h"
#include "core/wire/tables.h"

namespace tablecheck {

// The RowOf an error counts from the first record added. After an error, add no more.
class RecordBatcher {
 public:
  // `context` and `sink` must outlive it.
  RecordBatcher(const ReadContext& context, BatchSink sink);

  static std::vector<Type> TypesOf(const Columns& columns) {
    return std::vector(columns.wanted().size(), Type::kMixed);
  }

  // The text of the record's cells must last until Finish.
  absl::Status Add(const Record& record);
  // Hands over the rows that are left. `fault` is what stopped the caller, if anything did, and is
  // the result unless one of those rows has an error.
  absl::Status Finish(const absl::Status& fault);

 private:
  absl::Status Append(const Record& record);
  absl::Status Flush();

  const ReadContext& context_;
  BatchSink sink_;
  std::vector<std::optional<size_t>> positions_;  // Of the wanted columns in the last record.
  std::vector<Buffer<Cell>> cells_;               // For each wanted column.
  size_t flushed_count_ = 0;
  size_t waiting_count_ = 0;
  bool has_float_ = false;
};

}  // namespace tablecheck
