// What is in a table, for someone who is about to write a query.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace tablecheck::describe {

struct ValueCount {
  std::string value;
  int64_t count = 0;
};

struct Range {
  std::string min;
  std::string max;
};

// Values are shortened, and may hold any bytes. A note names an option as `field`.
struct ColumnDescription {
  std::string name;
  absl::Status error;  // Unless it is OK, only the name is known.
  std::string_view type;
  int64_t nulls = 0;
  std::optional<int64_t> distinct;
  std::optional<Range> range;
  std::vector<ValueCount> commonest;
  std::vector<std::string> notes;
};

struct TableDescription {
  std::string name;
  std::string path;
  absl::Status error;  // Unless it is OK, only the name and the path are known.
  int64_t rows = 0;
  std::vector<ColumnDescription> columns;
  std::vector<std::string> notes;
};

// One object on one line.
std::string DescriptionJson(std::span<const TableDescription> tables);

}  // namespace tablecheck::describe
