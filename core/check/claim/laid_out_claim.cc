#include "core/check/claim/laid_out_claim.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "core/check/claim/claim.h"
#include "core/check/compare/column_values.h"

namespace tablecheck::query {
namespace {

bool IsZeroOverNoRows(const Expression* value) {
  if (value == nullptr || value->kind != Expression::Kind::kCall) return false;
  if (IsOneOf(value->text, "count count_if sum total")) return true;
  return IsOneOf(value->text, "round coalesce / *") && !value->arguments.empty() &&
         IsZeroOverNoRows(value->arguments.data()) &&
         std::all_of(value->arguments.begin() + 1, value->arguments.end(),
                     [](const Expression& each) { return each.kind == Expression::Kind::kNumber; });
}

}  // namespace

void LaidOutClaim::MarkEmptyGroups(const Answer& answer) {
  for (Row& row : rows) {
    bool is_empty = std::ranges::any_of(fields, &Field::is_key);
    for (size_t i = 0; i < fields.size() && is_empty; ++i) {
      const std::optional<std::string>& text = row.entries[i].text;
      if (fields[i].is_key || !text) continue;
      const absl::StatusOr<ClaimedNumber> number = ClaimedNumber::Read(Cell::Text(*text), {});
      is_empty = number.ok() && number->value == Fraction() &&
                 IsZeroOverNoRows(answer.columns[fields[i].position].expression);
    }
    if (is_empty && row.absence == Row::Absence::kIsWrong) row.absence = Row::Absence::kHolds;
  }
}

size_t CountAmongValues(std::span<const std::string> labels, const Column& column) {
  absl::flat_hash_set<std::string_view> absent(labels.begin(), labels.end());
  for (size_t row = 0; row < column.written.size() && !absent.empty(); ++row) {
    Work::PollSometimes();
    TextStore store;
    const Cell cell = WrittenCell(column, row, Zone(), store);
    if (!cell.is_null()) absent.erase(absl::StripSuffix(PrintCell(cell), " 00:00:00"));
  }
  return std::ranges::count_if(labels, [&](const auto& label) { return !absent.contains(label); });
}

Claim Claim::Of(const LaidOutClaim& laid_out, const Answer& answer, const Spelling& spelling) {
  Claim claim{
      .row_count = laid_out.rows.size(), .has_order = false, .laid_out_rows = laid_out.rows};
  for (size_t i = 0; i < laid_out.fields.size(); ++i) {
    const LaidOutClaim::Field& field = laid_out.fields[i];
    const auto texts = std::make_shared<TextStore>();
    Buffer<Cell> cells(claim.row_count, Cell());
    for (size_t row = 0; row < claim.row_count; ++row) {
      const std::optional<std::string>& text = laid_out.rows[row].entries[i].text;
      if (text) cells[row] = Cell::Text(texts->emplace_back(*text));
    }
    Column& column = claim.columns.emplace_back(answer.columns[field.position].name,
                                                Vector::OfCells(Type::kUntyped, cells));
    column.written.owner = texts;
    column.survey.Add(cells);
    column.closeness = field.closeness;
    column.spelling = spelling;
    if (field.is_key) {
      SpellingSample sample;
      for (const Cell& cell : cells) {
        if (!cell.is_null()) sample.Add(cell);
      }
      column.spelling = sample.Settle({.dates = spelling.dates}, {.is_claim = true});
      claim.keys.push_back(i);
    }
    claim.positions.push_back(field.position);
  }
  return claim;
}

void Claim::DropRows(Selection rows) {
  std::vector<uint32_t> kept;
  std::ranges::set_difference(RowRange(0, row_count), rows, std::back_inserter(kept));
  for (Column& column : columns) column.written = column.written.Gather(kept);
  if (!sheet.empty()) sheet_rows = sheet_rows.Gather(kept);
  std::vector<LaidOutClaim::Row> all = std::exchange(laid_out_rows, {});
  for (const uint32_t row : kept) laid_out_rows.push_back(std::move(all[row]));
  row_count = kept.size();
}

}  // namespace tablecheck::query
