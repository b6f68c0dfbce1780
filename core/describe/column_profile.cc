#include "core/describe/column_profile.h"
#include "core/engine/functions/rows.h"

#include <string>

namespace tablecheck::describe {
namespace {

constexpr size_t kMaxCommonest = 5;
constexpr size_t kMaxShownChars = 40;
static_assert(4 * kMaxShownChars < kMaxHeldBytes);

}  // namespace

absl::Status ColumnProfile::AddCells(const Buffer<Cell>& cells) {
  std::string printed;
  for (size_t row = 0; row < cells.size(); ++row) {
    const Cell& cell = cells[row];
    if (cell.kind() == Cell::Kind::kNested) {
      return AtRow(row, Refusal(kWrongType, "", "a list or an object cannot be read"));
    }
    if (cell.is_null()) {
      null_count_ += is_recounting_ ? 0 : 1;
      continue;
    }
    if (!cell.has_text()) printed = PrintCell(cell);
    const std::string_view text = cell.has_text() ? cell.text() : printed;
    counts_.Add(text);
    if (!is_recounting_) survey_.AddUntyped(cell, text);
  }
  return absl::OkStatus();
}

absl::Status ColumnProfile::AddTyped(const Vector& values) {
  TextStore store;
  TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(values, store));
  for (size_t row = 0; row < keys.size(); ++row) {
    const Key& key = keys[row];
    if (key.is_null()) {
      null_count_ += is_recounting_ ? 0 : 1;
      continue;
    }
    const bool is_interval = values.type == Type::kInterval;
    const std::string text = is_interval ? Row{{&values, 1}, row}.interval(0).Print() : key.Print();
    counts_.Add(text);
    if (is_recounting_) continue;
    if (is_interval) {
      survey_.AddInterval(NumberAt(values, row).dividend, text);
    } else {
      survey_.AddTyped(key, text);
    }
  }
  return absl::OkStatus();
}

absl::Status ColumnProfile::Add(const Vector& values) {
  const Vector flat = values.Flat();
  return flat.type <= Type::kMixed ? AddCells(flat.Get<Cell>()) : AddTyped(flat);
}

void ColumnProfile::Conclude(ColumnDescription& column) const {
  survey_.Conclude(column);
  column.nulls = null_count_;
  column.distinct = counts_.distinct();
  column.commonest = counts_.Commonest(kMaxCommonest);
  const bool repeats = !column.commonest.empty() && column.commonest[0].count > 1;
  // Text shows how to spell a filter. Other values that come once add nothing to their range.
  if (!repeats && column.range && column.type != "text") column.commonest.clear();
  for (ValueCount& each : column.commonest) each.value = Shorten(each.value, kMaxShownChars);
  if (column.range && column.type == "text") {
    column.range = {Shorten(column.range->min, kMaxShownChars),
                    Shorten(column.range->max, kMaxShownChars)};
  }
}

}  // namespace tablecheck::describe
