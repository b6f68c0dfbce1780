#include "core/wire/proto_cells.h"

#include <optional>

#include "core/base/error.h"

namespace tablecheck {

namespace pb = google::protobuf;

bool MakeSafeInteger(Cell& cell) {
  if (cell.kind() == Cell::Kind::kNumber) return MakeStrict(cell);
  if (cell.kind() != Cell::Kind::kNumeral) return false;
  const std::optional<Numeral> numeral = Numeral::Scan(cell.text());
  const std::optional<int64_t> value = numeral ? numeral->SafeInteger() : std::nullopt;
  if (value) cell = Cell::Number(*value);
  return value.has_value();
}

absl::Status NotAStrictCell(const Cell& cell, std::string_view path) {
  if (cell.kind() == Cell::Kind::kNested) {
    return Refusal(kWrongType, path, "expected null, a boolean, a string or a finite number");
  }
  return Refusal(kUnsafeNumber, path,
                 "expected an integer from -9007199254740991 to 9007199254740991; write any other "
                 "number as a string like \"12.50\"");
}

Cell FromProto(const pb::Value& value) {
  switch (value.kind_case()) {
    case pb::Value::kNullValue:
      return {};
    case pb::Value::kBoolValue:
      return Cell::Boolean(value.bool_value());
    case pb::Value::kStringValue:
      return Cell::Text(value.string_value());
    case pb::Value::kNumberValue:
      return FromDouble(value.number_value());
    default:
      return Cell::Nested();
  }
}

void ToProto(const Cell& cell, pb::Value& value) {
  switch (cell.kind()) {
    case Cell::Kind::kNull:
      return value.set_null_value(pb::NULL_VALUE);
    case Cell::Kind::kBoolean:
      return value.set_bool_value(cell.boolean());
    case Cell::Kind::kNumber:
      return value.set_number_value(static_cast<double>(cell.units()));
    default:
      return value.set_string_value(cell.text());
  }
}

}  // namespace tablecheck
