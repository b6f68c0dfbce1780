#include "core/sql/column_binder.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/engine/readings.h"

namespace tablecheck {
namespace {

absl::Status Named(const std::string& name, const absl::Status& status) {
  return status.ok() ? status : Within("column " + Quote(name), status);
}

// A token matches text exactly. A typed value has no one spelling, so -999 also stands for -999.0.
std::vector<Key> NullKeys(Type type, const Reading& reading, TextStore& store) {
  std::vector<Key> keys;
  for (const std::string& token : reading.null_tokens) {
    const auto add = [&](Key::Kind kind) {
      if (const auto key = ReadKey(kind, token, {}, reading.zone, store)) keys.push_back(*key);
    };
    add(KeyKindOf(type));
    if (type != Type::kMixed) continue;
    add(Key::Kind::kNumber);
    if (token == "true" || token == "false") add(Key::Kind::kBoolean);
  }
  return keys;
}

}  // namespace

std::string_view PluralOf(Type type) {
  switch (type) {
    case Type::kBoolean:
      return "booleans";
    case Type::kFloat:
    case Type::kNumber:
      return "numbers";
    case Type::kTime:
      return "times of day";
    case Type::kDate:
      return "dates";
    case Type::kTimestamp:
    case Type::kInstant:
      return "timestamps";
    default:
      return "text";
  }
}

absl::Status ColumnBinder::InColumn(size_t column, const absl::Status& status) const {
  return Named(names_[column], status);
}

Operand ColumnBinder::Add(std::string label, Operand from, Type type, Cast cast) {
  const auto [entry, is_new] = added_.try_emplace({std::move(label), from.step, type});
  if (is_new) {
    entry->second = program_.Add(
        type, {from.step},
        [&name = name(from), cast = std::move(cast)](auto arguments) -> absl::StatusOr<Vector> {
          absl::StatusOr<Vector> result = cast(arguments[0]);
          TC_RETURN_IF_ERROR(Named(name, result.status()));
          return result;
        });
  }
  return {entry->second, from.column};
}

Operand ColumnBinder::Values(std::string_view name) {
  return Values(std::ranges::find(names_, name) - names_.begin());
}

Operand ColumnBinder::Values(size_t column) {
  Operand values{column, column};
  if (type(values) == Type::kFloat) {
    values = Add("floats", values, Type::kNumber, [&reading = reading_](const Vector& floats) {
      return FromFloats(floats, reading.null_tokens);
    });
  }
  TextStore store;
  const std::vector<Key> keys = NullKeys(type(values), reading_, store);
  if (keys.empty()) return values;
  const auto tokens = std::make_shared<ValueSet>();
  const absl::Status status = tokens->Add(keys);
  return Add("nulls", values, type(values), [=](const Vector& cells) -> absl::StatusOr<Vector> {
    TC_RETURN_IF_ERROR(status);
    TC_ASSIGN_OR_RETURN(const Vector is_token, tokens->Has(cells));
    return NullWhere(cells, is_token);
  });
}

Operand ColumnBinder::Refusing(Operand values, Type type, const absl::Status& refusal) {
  return Add(refusal.ToString(), values, type, [=](const Vector& cells) -> absl::StatusOr<Vector> {
    for (size_t row = 0; row < cells.size(); ++row) {
      if (!cells.is_null(row)) return AtRow(row, refusal);
    }
    return Vector::Nulls(type, cells.size());
  });
}

Operand ColumnBinder::Numbers(Operand values) {
  if (type(values) == Type::kNumber) return values;
  if (!HasCells(type(values))) {
    return Refusing(values, Type::kNumber,
                    Refusal(kNonNumericValue, "",
                            absl::StrCat("it holds ", PluralOf(type(values)), ", not numbers")));
  }
  return Add(
      "numbers", values, Type::kNumber,
      [format = reading_.number_format](const Vector& cells) { return ToNumbers(cells, format); });
}

Operand ColumnBinder::Booleans(Operand values) {
  if (type(values) == Type::kBoolean) return values;
  if (HasCells(type(values))) return Add("booleans", values, Type::kBoolean, ToBooleans);
  return Refusing(values, Type::kBoolean,
                  Refusal(kWrongType, "",
                          absl::StrCat("it holds ", PluralOf(type(values)),
                                       ", which are neither true nor false")));
}

Operand ColumnBinder::Moments(Operand texts, Type type, bool refuses_others) {
  return Add(refuses_others ? "moments" : "any moments", texts, type,
             [=, &zone = reading_.zone](const Vector& cells) -> absl::StatusOr<Vector> {
               Vector moments = ToMoments(cells, type, zone);
               if (refuses_others) TC_RETURN_IF_ERROR(CheckAllMoments(cells, moments));
               return moments;
             });
}

Operand ColumnBinder::Instants(Operand clocks) {
  if (type(clocks) == Type::kInstant) return clocks;
  return Add("instants", clocks, Type::kInstant,
             [&zone = reading_.zone](const Vector& values) { return ToInstants(values, zone); });
}

Operand ColumnBinder::Part(Operand mixed, Type type) {
  const Operand part = Add(absl::StrCat("only ", PluralOf(type)), mixed,
                           type == Type::kUntyped ? type : Type::kMixed,
                           [type](const Vector& cells) { return OnlyCellsOf(type, cells); });
  if (type == Type::kUntyped) return part;
  return type == Type::kNumber ? Numbers(part) : Booleans(part);
}

Operand ColumnBinder::PartByOffset(Operand texts, bool has_offsets) {
  const auto is_other = [=](std::string_view text) {
    const std::optional<Moment> moment = ScanMoment(text);
    return (moment && moment->offset_seconds) != has_offsets;
  };
  Operand part =
      Add(has_offsets ? "with offsets" : "without offsets", texts, type(texts),
          [=](const Vector& cells) { return NullWhere(cells, TestText(cells, is_other)); });
  part.has_offsets = has_offsets;
  return part;
}

}  // namespace tablecheck
