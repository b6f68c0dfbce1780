// The cells of the tools' schemas, which are those that google.protobuf.Value holds exactly: null,
// booleans, strings and safe integers. We call them strict.
#pragma once

#include <cmath>
#include <string_view>

#include "absl/status/status.h"
#include "core/values/cell.h"
#include "core/values/numeral.h"
#include "google/protobuf/struct.pb.h"

namespace tablecheck {

// Rewrites any spelling of a safe integer as Cell::Number. False, and no change, for other cells.
bool MakeSafeInteger(Cell& cell);

// Likewise, but also true of null, booleans and strings.
inline bool MakeStrict(Cell& cell) {
  if (cell.kind() == Cell::Kind::kNumber) {
    return cell.units() >= -kMaxSafeInteger && cell.units() <= kMaxSafeInteger;
  }
  return cell.kind() <= Cell::Kind::kText || MakeSafeInteger(cell);
}

// The refusal for a cell that MakeStrict turned down.
absl::Status NotAStrictCell(const Cell& cell, std::string_view path);

// A value with no kind, or with no JSON form (NaN, infinity), counts as nested.
Cell FromProto(const google::protobuf::Value& value);

inline Cell FromDouble(double number) {
  if (!std::isfinite(number)) return Cell::Nested();
  if (std::abs(number) > kMaxSafeInteger) return Cell::Float(number);
  const auto whole = static_cast<int64_t>(number);
  return static_cast<double>(whole) == number ? Cell::Number(whole) : Cell::Float(number);
}

// The cell must be strict.
void ToProto(const Cell& cell, google::protobuf::Value& value);

}  // namespace tablecheck
