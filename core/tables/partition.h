// The columns that Hive's key=value folders give to the files in them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/readers/table_reader.h"

namespace tablecheck {

struct Partition {
  static constexpr std::string_view kNull = "__HIVE_DEFAULT_PARTITION__";

  // Such as "region=east/2025/month=04". A folder with no sign gives nothing.
  static absl::StatusOr<Partition> Parse(std::string_view folders);

  Cell cell(size_t key) const { return values[key] == kNull ? Cell() : Cell::Text(values[key]); }

  // `reader` with more columns. `keys` has, for each of the result's, its key here or else none.
  // Both it and this must outlive the result.
  std::unique_ptr<TableReader> AddTo(TableReader& reader,
                                     std::vector<std::optional<size_t>> keys) const;

  std::vector<std::string> names;
  std::vector<std::string> values;
};

}  // namespace tablecheck
