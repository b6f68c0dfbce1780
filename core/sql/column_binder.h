// Decides, once for each file, how its columns are read for each use.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/program.h"
#include "core/values/moments.h"
#include "core/values/spellings.h"

namespace tablecheck {

// The caller's options that turn cells into values.
struct Reading {
  std::vector<std::string> null_tokens;
  NumberFormat number_format;
  Zone zone;
};

// A step that holds the values of a column, in one form or another.
struct Operand {
  Step step = 0;
  size_t column = 0;
  bool has_offsets = false;  // Every cell is text that gives a moment with an offset.
};

// Such as "dates".
std::string_view PluralOf(Type type);

// Each cast is added to the program once, however often it is asked for. Its refusals name the
// column.
class ColumnBinder {
 public:
  // All must outlive it, and `names` and `reading` the program too.
  ColumnBinder(std::span<const std::string> names, const Reading& reading, Program& program)
      : names_(names), reading_(reading), program_(program) {}

  // With the null tokens applied, and floats as numbers.
  Operand Values(size_t column);
  Operand Values(std::string_view name);

  // For a type that cannot be these, every cell but null is refused.
  Operand Numbers(Operand values);
  Operand Booleans(Operand values);
  // Text to kTimestamp or kInstant. What is no moment is refused, or else becomes null.
  Operand Moments(Operand texts, Type type, bool refuses_others);
  Operand Instants(Operand clocks);
  // The cells of a kMixed column that have one type: kUntyped, kNumber or kBoolean.
  Operand Part(Operand mixed, Type type);
  // The texts that are moments with an offset, or else all the others.
  Operand PartByOffset(Operand texts, bool has_offsets);
  // All null, but for refusing any cell that is not.
  Operand Refusing(Operand values, Type type, const absl::Status& refusal);

  absl::Status InColumn(size_t column, const absl::Status& status) const;
  Type type(Operand operand) const { return program_.type(operand.step); }
  const std::string& name(Operand operand) const { return names_[operand.column]; }
  const Reading& reading() const { return reading_; }
  Program& program() const { return program_; }

 private:
  using Cast = std::function<absl::StatusOr<Vector>(const Vector&)>;

  Operand Add(std::string label, Operand from, Type type, Cast cast);

  std::span<const std::string> names_;
  const Reading& reading_;
  Program& program_;
  std::map<std::tuple<std::string, Step, Type>, Step> added_;
};

}  // namespace tablecheck
