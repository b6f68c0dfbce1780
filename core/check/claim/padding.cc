#include "core/check/claim/padding.h"

#include <algorithm>

#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"

namespace tablecheck::query {
namespace {

Vector IsBlank(const Vector& column) {
  if (!HasCells(column.type)) return IsNull(column);
  return Or({{IsNull(column), TestText(column, &std::string_view::empty)}});
}

}  // namespace

Vector AreAllBlank(std::span<const Vector> columns) {
  Vector are_blank = IsBlank(columns.back());
  for (size_t i = 0; i + 1 < columns.size() && AnyTrue(are_blank); ++i) {
    are_blank = And({{are_blank, IsBlank(columns[i])}});
  }
  return are_blank;
}

absl::Status DropPadding(Table& rows, size_t width, const Answer& answer, Job& job, Notes& notes) {
  const Vector is_blank = AreAllBlank(std::span(rows.columns).first(width));
  if (!AnyTrue(is_blank)) return absl::OkStatus();
  std::vector<Vector> computed;
  computed.reserve(answer.columns.size());
  for (const Column& column : answer.columns) computed.push_back(column.written);
  const bool has_nulls = AnyTrue(AreAllBlank(computed));
  size_t end = rows.row_count;
  while (end > (has_nulls ? answer.result.count : 0) && is_blank.Get<uint8_t>()[end - 1] != 0) {
    --end;
  }
  // One too many other rows do not make that one padding.
  const auto before = std::span(is_blank.Get<uint8_t>()).first(end);
  if (has_nulls && end < rows.row_count && std::ranges::count(before, 1) == 0) ++end;
  const Buffer<uint32_t> kept = has_nulls ? RowRange(0, end) : TrueRows(Not(is_blank));
  if (kept.size() < end) notes.Add("Claimed rows with every field empty were skipped.");
  TC_ASSIGN_OR_RETURN(rows, SelectRows(rows, kept, job.budget()));
  return absl::OkStatus();
}

}  // namespace tablecheck::query
