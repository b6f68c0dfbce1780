// Reads one side's cells as the type in which the two sides are compared.
#pragma once

#include <optional>

#include "core/check/ask/answer.h"
#include "core/check/claim/claimed_number.h"

namespace tablecheck::query {

// A claimed cell that is no value of its column's type.
enum Oddity : uint8_t { kNoOddity, kTotalLabel, kNoSuchValue };

struct ColumnValues {
  Oddity oddity(size_t row) const {
    return oddities.empty() ? kNoOddity : static_cast<Oddity>(oddities[row]);
  }

  Vector values;   // Null for an oddity.
  Flags oddities;  // Empty if there are none.
};

struct CellReading {
  Type type = Type::kText;
  DateOrder dates = DateOrder::kIso;
  const Zone* zone = nullptr;
  bool counts_truths = false;  // Whether booleans may be read as 0 and 1.
};

// A table's cells, each of which must be spelt as its column is.
absl::StatusOr<Vector> ReadTableCells(const Column& column, const CellReading& reading, Job& job);
// A claim's, as people write them. One that claims a table's own cell or a key may be anything, and
// is then simply not that. Any other must be a value, or is refused with its row.
absl::StatusOr<ColumnValues> ReadClaimedCells(const Column& claimed, const Column& computed,
                                              bool is_key, const CellReading& reading, Job& job);

// As a reply may hold it, which is in UTF-8.
std::string ValidText(std::string_view text);
// The same of a value that is not null.
std::string TextOf(const Vector& values, size_t row);

// As it was written. It may borrow from `store`.
Cell WrittenCell(const Column& column, size_t row, const Zone& zone, TextStore& store);
// None if the cell is no number.
std::optional<ClaimedNumber> WrittenNumberAt(const Column& column, size_t row);

}  // namespace tablecheck::query
