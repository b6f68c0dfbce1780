// One table, with those that its rows refer to by a unique key.
#pragma once

#include <deque>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/report/trace/data.h"

namespace tablecheck::report {

inline constexpr uint32_t kNoRow = UINT32_MAX;

struct View {
  // The first is the view's own table, and each other is joined to an earlier one.
  struct Member {
    const DataTable* table = nullptr;
    size_t parent = 0;
    std::string condition;
    bool is_optional = false;  // Some row has no match in it.
    bool repeats = false;      // Some row of it is matched more than once.
    std::string key;           // In SQL.
  };
  struct Column {
    const DataColumn* data = nullptr;
    size_t member = 0;
    std::string sql;
    bool is_id = false;  // So that adding it up means nothing.
    bool has_nulls = false;
    std::span<const double> numbers;  // These two are for each of the view's rows.
    std::span<const uint32_t> codes;
  };

  // The tables must outlive it.
  static absl::StatusOr<View> Of(const DataTable& own, const std::deque<DataTable>& tables,
                                 Charge& charge);

  // Whether `member` is `ancestor`, or is joined through it.
  bool IsUnder(size_t member, size_t ancestor) const;
  // What follows FROM, from that member on to those that are used. The `required` must have a
  // match.
  std::string From(size_t first, const std::set<size_t>& used,
                   const std::set<size_t>& required) const;

  size_t row_count = 0;
  std::vector<Member> members;
  std::vector<Column> columns;
  std::deque<std::vector<double>> joined_numbers;
  std::deque<std::vector<uint32_t>> joined_codes;
};

}  // namespace tablecheck::report
