#include "core/check/claim/claimed_values.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/engine/functions/casts.h"
#include "core/engine/functions/comparisons.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::query {
namespace {

absl::StatusOr<Vector> AsTexts(const Vector& written, const ClaimedColumn& column) {
  if (HasCells(written.type) && written.type != Type::kMixed) return written;
  return ToTexts(written, column.places, *column.zone);
}

// The usual cells, all at once.
absl::StatusOr<Vector> Convert(const Vector& written, Type type, const ClaimedColumn& column) {
  if (type == Type::kNumber && HasCells(written.type)) {
    const auto is_unusual = [](const Cell& cell) {
      return cell.has_text() && (cell.text().starts_with('0') || cell.text().starts_with("-0")) &&
             absl::StrContainsIgnoreCase(cell.text(), 'e');
    };
    if (column.spelling.numbers.decimal_comma ||
        std::ranges::any_of(written.Get<Cell>(), is_unusual)) {
      return absl::UnknownError("");
    }
    return ToNumbers(written, {});
  }
  TC_ASSIGN_OR_RETURN(const Vector texts, AsTexts(written, column));
  if (HasCells(type)) return column.is_empty_null ? WithoutEmptyText(texts) : texts;
  if (type == Type::kNumber) return ToNumbers(texts, {});
  if (type == Type::kBoolean) return ToBooleans(texts);
  if (type == Type::kInterval) return ToIntervals(texts);
  if (type == Type::kTime) return ToTimesOfDay(texts);
  Vector moments =
      ToMoments(texts, std::max(type, Type::kTimestamp), *column.zone, column.spelling.dates);
  TC_RETURN_IF_ERROR(CheckAllMoments(texts, moments, column.spelling.dates));
  return moments;
}

absl::StatusOr<Vector> ConvertOne(size_t row, Type type, Leave leave, ClaimedColumn& column) {
  TextStore store;
  const Cell cell = column.cell(row, store);
  const std::string text = cell.is_null() ? "" : PrintCell(cell);
  const std::string_view bare = absl::StripAsciiWhitespace(text);
  if (cell.is_null() || absl::EqualsIgnoreCase(bare, "null") ||
      (bare.empty() && column.is_empty_null)) {
    return Vector::Nulls(type, 1);
  }
  absl::StatusOr<Vector> value = Convert(column.written.Slice(row, 1), type, column);
  if (type == Type::kNumber) {
    const absl::StatusOr<Claimed> number = Claimed::ReadProse(cell, column.spelling.numbers);
    value = number.ok() ? VectorOf({&number->value, 1}) : absl::StatusOr<Vector>(number.status());
  }
  if (type == Type::kBoolean && (bare == "0" || bare == "1")) {
    value = Vector{type, Flags(1, bare == "1" ? 1 : 0)};
  }
  if (value.ok()) return value;
  const bool is_total = leave.for_totals && MeansTotal(bare);
  // What only wants an option is no wrong cell.
  const bool needs_option = IsMoment(type)
                                ? SpeltDate::Scan(bare).has_value()
                                : type == Type::kNumber && SignedText::Split(bare).HasTwoReadings();
  if (!is_total && (!leave.for_anything || needs_option)) return AtRow(row, value.status());
  if (column.oddities.empty()) column.oddities = Flags(column.written.size(), ClaimedColumn::kNone);
  column.oddities[row] = is_total ? ClaimedColumn::kTotal : ClaimedColumn::kUnreadable;
  return Vector::Nulls(type, 1);
}

}  // namespace

Vector WithoutEmptyText(const Vector& texts) {
  const Vector is_empty = TestText(texts, &std::string_view::empty);
  return AnyTrue(is_empty) ? NullWhere(texts, is_empty) : texts;
}

Cell ClaimedColumn::cell(size_t row, TextStore& store) const {
  if (written.is_null(row)) return {};
  if (HasCells(written.type)) return written.Get<Cell>()[row];
  const Vector text = ToTexts(written.Slice(row, 1), places, *zone).value();
  const std::string_view copy = store.emplace_back(text.Get<Cell>()[0].text());
  return written.type == Type::kNumber ? Cell::Numeral(copy) : Cell::Text(copy);
}

std::optional<Claimed> ClaimedColumn::number(size_t row) const {
  TextStore store;
  const Cell own = cell(row, store);
  if (own.is_null() || (own.has_text() && !IsMeantAsNumber(own.text()))) return std::nullopt;
  absl::StatusOr<Claimed> claimed = Claimed::ReadProse(own, spelling.numbers);
  return claimed.ok() ? std::optional(*std::move(claimed)) : std::nullopt;
}

absl::Status ReadAs(Type type, Leave leave, ClaimedColumn& column, Job& job) {
  const Vector& written = column.written;
  if (written.type == type && !HasCells(type)) {
    column.values = written;
    return absl::OkStatus();
  }
  if (HasCells(type) && HasCells(written.type) && written.type != Type::kMixed) {
    TC_ASSIGN_OR_RETURN(column.values, Convert(written, type, column));
    return absl::OkStatus();
  }
  TableBuilder values({type}, job);
  for (size_t start = 0; start < written.size(); start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    const size_t size = std::min(kBatchRows, written.size() - start);
    absl::StatusOr<Vector> batch = Convert(written.Slice(start, size), type, column);
    if (!batch.ok()) {
      std::vector<Vector> cells;
      for (size_t row = start; row < start + size; ++row) {
        TC_ASSIGN_OR_RETURN(cells.emplace_back(), ConvertOne(row, type, leave, column));
      }
      batch = Concatenate(cells, type);
    }
    TC_RETURN_IF_ERROR(values.Add(0, 0, {size, {*batch}}));
  }
  TC_ASSIGN_OR_RETURN(const Table table, std::move(values).Finish());
  column.values = table.columns[0];
  return absl::OkStatus();
}

}  // namespace tablecheck::query
