// Reads the rows of a typed request from their bytes.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/wire/tables.h"
#include "core/wire/wire_fields.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/struct.pb.h"

namespace tablecheck {

absl::Status CorruptMessage();

// Building a map for every row costs far more time and memory than the check does. So a row that is
// encoded as protobuf's runtimes do it is read in place. Protobuf parses all others.
class TypedRowReader {
 public:
  // For the rows of a request that may be this large.
  explicit TypedRowReader(size_t max_bytes) : max_bytes_(max_bytes) {}

  // `bytes` is a google.protobuf.Struct. Names are sorted, since a map has no order and the same
  // request must always get the same error. The record lasts until the next call; its text borrows
  // from `bytes` and from this reader. `bytes` must not change or move while the reader lasts.
  absl::StatusOr<Record> Read(std::string_view bytes);

  // The next record will not be said to have the same names as the last.
  void StartTable() { has_row_ = false; }

  // The least that the last record's lists and objects take as JSON, beyond a null for each.
  size_t nested_bytes() const { return nested_bytes_; }

 private:
  bool ReadLikeLast(std::string_view bytes);
  bool ReadMembers(std::string_view bytes);
  bool ReadNested(std::string_view entry, Cell& cell);
  absl::Status ParseMembers(std::string_view bytes);

  size_t max_bytes_;
  google::protobuf::Arena arena_;
  ElementLimit limit_;
  absl::flat_hash_map<const char*, const google::protobuf::Struct*> parsed_;
  bool has_row_ = false;
  size_t nested_bytes_ = 0;
  std::vector<std::pair<std::string_view, Cell>> members_;
  std::vector<std::string_view> names_;
  std::vector<Cell> cells_;
};

}  // namespace tablecheck
