// How a check gets at the rows of its request, whether they came as JSON or as a message.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/values/cell.h"
#include "core/wire/input_size.h"

namespace tablecheck {

// Reading a row takes a hundred bytes for each column. No row of a file is long enough for these.
inline constexpr size_t kMaxRecordWidth = 1 << 20;

// One row as it was sent, with no name repeated. It is borrowed for one call of a RecordSink, but
// the text of its cells lasts as long as the request.
struct Record {
  std::span<const std::string_view> names;
  std::span<const Cell> cells;
  // Whether `names` equals the previous record's, so that what was learnt from them still holds.
  bool same_names = false;
};

using RecordSink = absl::FunctionRef<absl::Status(const Record&)>;

// The `repeated google.protobuf.Struct` fields of one request. A check must read them here and not
// from the request message, where JSON rows never arrive. It must scan each one before giving a
// verdict, since the very last row may be malformed.
class Tables {
 public:
  virtual ~Tables() = default;

  // Hands each row of `field`, such as "rows" or "tables/0/rows", to `sink`, in order, and stops at
  // the first error.
  virtual absl::Status Scan(std::string_view field, RecordSink sink) = 0;

  // Whether JSON left the field out. A message cannot tell that from an empty list.
  virtual bool IsOmitted(std::string_view /*field*/) { return false; }

  // Whether a row's columns come as they were written. A message's are sorted.
  virtual bool keeps_column_order() const { return false; }

  // For logs and metrics. A check that also reads rows from elsewhere sets the number itself.
  int64_t rows_scanned() const { return rows_scanned_; }
  void set_rows_scanned(int64_t count) { rows_scanned_ = count; }

 protected:
  int64_t rows_scanned_ = 0;
};

}  // namespace tablecheck
