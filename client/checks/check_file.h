// A file of checks, in version 1 of the format that docs/checks.md gives.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::cli {

struct CheckFile {
  struct Input {
    std::string path;  // From the working directory.
    std::string format;
    v1::QueryQuestion options;
    // Those of `options` that were written, since false and [] also replace a check's.
    std::vector<const google::protobuf::FieldDescriptor*> written;
  };
  struct Table {
    std::string name;
    std::vector<Input> inputs;
  };
  struct Check {
    std::string name;
    int line = 0;
    v1::QueryQuestion question;
    std::optional<Input> claimed;
  };

  // `text` is that of the file at `path`.
  static absl::StatusOr<CheckFile> Parse(const std::string& path, std::string_view text);

  std::vector<Table> tables;
  std::vector<Check> checks;
};

}  // namespace tablecheck::cli
