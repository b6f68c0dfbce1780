#include "core/sql/literals.h"

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/engine/numbers.h"

namespace tablecheck {
namespace {

Vector Constant(Decimal number, Type type) {
  const Value value = Fraction{std::move(number)};
  return VectorOf({&value, 1}, type);
}

absl::Status Unreadable(Type type, std::string_view text) {
  std::string_view example = "'2025-04-12' or '2025-04-12 14:30:00+02:00'";
  if (type == Type::kNumber) example = "-1234.5";
  if (type == Type::kBoolean) example = "true or false";
  if (type == Type::kTime) example = "'14:30:00'";
  return Refusal(kWrongType, "",
                 absl::StrCat("it holds ", PluralOf(type), ", so it cannot be compared with ",
                              Quote(text), "; write a value like ", example));
}

// `operand` is temporal, and holds instants if the moment has an offset.
Comparable WithMoment(Operand operand, const Moment& moment, const ColumnBinder& columns) {
  const Type type = columns.type(operand);
  const auto constant = [&](const Moment& at) {
    return Constant(
        at.At(type == Type::kInstant ? columns.reading().zone.ToInstant(at) : at.seconds), type);
  };
  Comparable comparable{operand, constant(moment)};
  if (moment.is_bare_date && type != Type::kDate) {
    comparable.next_day = constant({moment.seconds + kSecondsPerDay});
  }
  return comparable;
}

absl::StatusOr<Comparable> WithTemporal(Operand values, std::string_view text, bool is_bound,
                                        ColumnBinder& columns) {
  const Type type = columns.type(values);
  std::optional<Moment> moment = type == Type::kTime ? ScanTimeOfDay(text) : ScanMoment(text);
  if (!moment && is_bound && type != Type::kTime) moment = ScanYearOrMonth(text);
  if (!moment) return Unreadable(type, text);
  return WithMoment(moment->offset_seconds ? columns.Instants(values) : values, *moment, columns);
}

}  // namespace

absl::StatusOr<Comparable> MakeComparable(Operand values, const Expression& literal, bool is_bound,
                                          ColumnBinder& columns) {
  using Kind = Expression::Kind;
  const Type type = columns.type(values);
  const bool is_quoted = literal.kind == Kind::kText;
  if (is_quoted ? type == Type::kNumber : literal.kind == Kind::kNumber) {
    absl::StatusOr<WrittenNumber> number = ReadNumber(Cell::Text(literal.text));
    if (!number.ok()) return Unreadable(type, literal.text);
    return Comparable{columns.Numbers(values), Constant(std::move(number->value), Type::kNumber)};
  }
  if (!is_quoted || type == Type::kBoolean) {
    const std::optional<bool> truth = ScanBoolean(literal.text);
    if (!truth) return Unreadable(type, literal.text);
    return Comparable{columns.Booleans(values), {Type::kBoolean, Flags(1, *truth ? 1 : 0)}};
  }
  if (IsTemporal(type)) return WithTemporal(values, literal.text, is_bound, columns);
  if (const auto moment = type == Type::kUntyped ? ScanMoment(literal.text) : std::nullopt) {
    const bool has_zone = moment->offset_seconds || values.has_offsets;
    return WithMoment(
        columns.Moments(values, has_zone ? Type::kInstant : Type::kTimestamp, is_bound), *moment,
        columns);
  }
  return Comparable{values, {Type::kText, Buffer<Cell>(1, Cell::Text(literal.text))}};
}

}  // namespace tablecheck
