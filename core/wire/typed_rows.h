// Reads the rows of a typed request from their bytes.
#pragma once

#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/wire/tables.h"
#include "core/wire/wire_fields.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/struct.pb.h"

namespace tablecheck {

absl::Status CorruptMessage();

// Building a map for every row costs far more than the check does. So a row that is plainly
// encoded, with the names of the one before, is read in place. Protobuf parses all others.
class TypedRowReader {
 public:
  // `bytes` is a google.protobuf.Struct. Names are sorted, since a map has no order and the same
  // request must always get the same error. The record lasts until the next call; its text borrows
  // from `bytes` and from this reader. `bytes` must not change or move while the reader lasts.
  absl::StatusOr<Record> Read(std::string_view bytes);

  // The next record will not be said to have the same names as the last.
  void StartTable() { has_row_ = false; }

 private:
  bool ReadInPlace(std::string_view bytes);
  absl::StatusOr<const google::protobuf::Struct*> Parse(std::string_view bytes);

  google::protobuf::Arena arena_;
  ElementLimit limit_;
  absl::flat_hash_map<const char*, const google::protobuf::Struct*> parsed_;
  bool has_row_ = false;
  std::vector<std::string_view> names_;
  std::vector<Cell> cells_;
};

}  // namespace tablecheck
