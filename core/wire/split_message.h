#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/wire/input_size.h"
#include "google/protobuf/message.h"

namespace tablecheck {

// A request message's bytes, with its rows set apart and not yet parsed. It borrows them.
struct SplitMessage {
  // Rows are found anew by each scan, since a list of them could be many times their size.
  struct Table {
    // Visits each row until `visit` gives false.
    void ForEachRow(absl::FunctionRef<bool(std::string_view)> visit) const;

    std::string_view fields;  // From its first row to its last, with whatever stands between.
    int field_number = 0;
  };

  // Fills `request` with all but its tables. Its compact JSON may take `max_bytes`.
  static absl::StatusOr<SplitMessage> Parse(std::string_view bytes, size_t max_bytes,
                                            google::protobuf::Message& request);

  const google::protobuf::Message& parameters;
  size_t max_bytes = kMaxInputBytes;
  // Those that have rows, by their names in Tables::Scan.
  std::map<std::string, Table, std::less<>> tables;
};

// The data of a request of this type that has no field but `json`. It borrows from `bytes`.
absl::StatusOr<std::string_view> JsonDataOf(std::string_view bytes,
                                            const google::protobuf::Descriptor& type);

}  // namespace tablecheck
