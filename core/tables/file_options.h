// How one file is read.
#pragma once

#include "absl/status/statusor.h"
#include "core/base/error.h"
#include "core/readers/table_reader.h"
#include "core/sql/terms/reading_options.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck {

inline constexpr RequestPath kQuestion{&kRequest, "question"};

struct FileOptions {
  // `path` is that of the message that they came from.
  static absl::StatusOr<FileOptions> Read(const v1::QueryQuestion& message,
                                          const RequestPath& path = kQuestion);

  Reading reading;
  TextOptions text;
};

}  // namespace tablecheck
