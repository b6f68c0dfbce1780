// Whether one value or range of a column marks exactly some rows.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "core/engine/vector.h"
#include "tablecheck/v1/query.pb.h"

namespace tablecheck::query {

// It is given all the marked rows, and only then all the rows of a side, to see whether others have
// such values too. Either may come in any order and in any parts.
class Marker {
 public:
  // In the order in which they are preferred.
  enum class Shape : uint8_t { kValue, kUpTo, kFrom, kBetween };

  void AddMarked(const Vector& values, Selection rows);
  // `side` is 0 or 1.
  absl::Status AddRows(size_t side, const Vector& values);
  void RuleOut() { is_ruled_out_ = true; }

  // None unless it marks just those rows of a side, and would hardly do so by chance in any of that
  // many columns. At most `row_count` rows could have been marked.
  std::optional<Shape> Finding(size_t column_count, int64_t row_count) const;
  void Write(v1::RowMarker& out) const;
  Type type() const { return type_; }

 private:
  struct Counts {
    int64_t below = 0;
    int64_t within = 0;
    int64_t above = 0;
    int64_t all = 0;
  };

  // As a vector of one row, which borrows from this.
  Vector Least() const;
  Vector Greatest() const;

  Type type_ = Type::kText;
  bool is_ruled_out_ = false;
  int64_t marked_count_ = 0;
  bool has_null_ = false;
  // Text and booleans have only single values, and the rest have ranges.
  std::optional<std::string> text_;
  Value least_;
  Value greatest_;
  std::array<Counts, 2> sides_;
};

}  // namespace tablecheck::query
