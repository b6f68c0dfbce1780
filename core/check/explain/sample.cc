#include "core/check/explain/sample.h"

#include <algorithm>

#include "core/engine/functions/logic.h"

namespace tablecheck::query {
namespace {

constexpr uint32_t kControlCount = 32;

absl::StatusOr<Buffer<uint32_t>> RowsOfAll(std::span<const Witness> witnesses,
                                           absl::FunctionRef<Vector(size_t column)> values_of) {
  std::vector<Vector> tests;
  for (const Witness& witness : witnesses) {
    TC_ASSIGN_OR_RETURN(tests.emplace_back(), witness.Has(values_of(witness.column)));
  }
  return TrueRows(And(tests));
}

void KeepRows(Selection rows, std::vector<Column>& columns) {
  for (Column& column : columns) {
    column.written = column.written.Gather(rows);
    if (column.is_total.empty()) continue;
    column.is_total = Vector{Type::kBoolean, column.is_total}.Gather(rows).Get<uint8_t>();
  }
}

}  // namespace

absl::StatusOr<Sample> Sample::Of(const Comparer& comparer, std::span<const Finding> findings,
                                  bool has_cut) {
  Sample sample{comparer.claim(), RowRange(0, comparer.claim().row_count)};
  const std::vector<ColumnPair>& columns = comparer.columns();
  const size_t row_count = comparer.answer().result.count;
  const auto is_group_key = [&](size_t key) { return columns[key].computed().is_key; };
  if (has_cut || row_count <= size_t{2} * kControlCount || comparer.keys().empty() ||
      !std::ranges::all_of(comparer.keys(), is_group_key)) {
    return sample;
  }
  std::vector<uint32_t> rows;
  rows.reserve(kControlCount + findings.size());
  for (uint32_t i = 0; i < kControlCount; ++i) rows.push_back(i * (row_count / kControlCount));
  for (const Finding& finding : findings) {
    if (finding.row != kNone) rows.push_back(finding.row);
  }
  // A claim's keys are known by their values, and a result's as they are written.
  std::vector<Witness> by_value;
  for (const size_t key : comparer.keys()) {
    const ColumnPair& pair = columns[key];
    Witness& written = sample.witnesses.emplace_back(sample.claim.positions[key]);
    Witness& values = by_value.emplace_back(key);
    for (const uint32_t row : rows) {
      TC_RETURN_IF_ERROR(written.Add(pair.computed().written, row));
      TC_RETURN_IF_ERROR(values.Add(pair.equated().computed, row));
    }
    const Vector& claims = pair.equated().claimed.values;
    const bool is_spelt =
        HasCells(pair.computed().written.type) && HasCells(pair.claimed().written.type);
    for (const Finding& finding : findings) {
      if (finding.claim == kNone) continue;
      TC_RETURN_IF_ERROR(written.Add(is_spelt ? pair.claimed().written : claims, finding.claim));
      TC_RETURN_IF_ERROR(values.Add(claims, finding.claim));
    }
  }
  TC_ASSIGN_OR_RETURN(sample.claimed_rows, RowsOfAll(by_value, [&](size_t key) {
                        return columns[key].equated().claimed.values;
                      }));
  sample.claim.row_count = sample.claimed_rows.size();
  sample.claim.sheet.clear();
  KeepRows(sample.claimed_rows, sample.claim.columns);
  return sample;
}

absl::StatusOr<Answer> Sample::Narrow(Answer answer) const {
  if (witnesses.empty()) return answer;
  TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> rows, RowsOfAll(witnesses, [&](size_t column) {
                        return answer.columns[column].written;
                      }));
  KeepRows(rows, answer.columns);
  answer.result = {.rows = {rows.size()}, .count = rows.size()};
  return answer;
}

uint32_t Sample::RowOf(uint32_t claimed_row) const {
  return std::ranges::lower_bound(claimed_rows, claimed_row) - claimed_rows.begin();
}

}  // namespace tablecheck::query
