// A table in memory, in machine numbers. It serves only to propose queries.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/tables/inputs.h"

namespace tablecheck::report {

inline constexpr size_t kMaxTracedColumns = 128;

struct DataColumn {
  enum class Kind : uint8_t { kNumber, kDay, kText };

  size_t code_count() const { return kind == Kind::kText ? texts.size() : points.size(); }

  std::string name;
  Kind kind = Kind::kText;
  bool is_boolean = false;
  std::vector<double> numbers;  // Of kNumber, with NaN for null.
  // For each row, unless it has numbers of too many values. 0 is null.
  std::vector<uint32_t> codes;
  // For each code: its text, or else its number or the seconds to its day, in rising order.
  std::vector<std::string> texts;
  std::vector<double> points;
  bool has_nulls = false;
  bool is_whole = true;
  double least = 0;
  double most = 0;
};

struct DataTable {
  // It leaves out columns that cannot be read, and those of free text. `charge` is for it alone.
  static absl::StatusOr<DataTable> Load(const std::string& name, std::span<const TableFile> files,
                                        Charge& charge, Notes& notes);

  bool IsUnique(const DataColumn& column) const {
    return !column.has_nulls && !column.codes.empty() && column.code_count() == row_count + 1;
  }

  std::string name;
  size_t row_count = 0;
  std::vector<DataColumn> columns;
};

// As a query must have it.
std::string SqlName(const std::string& name);

}  // namespace tablecheck::report
