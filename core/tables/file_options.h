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
  static absl::StatusOr<FileOptions> Read(const v1::QueryQuestion& message);

  // Those that are set replace its own. `path` is that of the message that they came from.
  absl::Status Take(const v1::OwnOptions& own, const RequestPath& path);

  Reading reading;
  TextOptions text;
  bool trusts_files = false;
};

}  // namespace tablecheck
