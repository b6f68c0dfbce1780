#include "core/readers/arrow/projection.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"
#include "core/values/calendar.h"

namespace tablecheck {
namespace {

absl::Status NotUnderstood(std::string_view column, std::string_view type_name) {
  return Refusal(
      kWrongType, "",
      absl::StrCat("column ", Quote(column), " is of type ", Quote(type_name),
                   "; only numbers, text, booleans, dates, times and intervals can be checked"));
}

// The calendars agree from 1582 on, and their writers' zones from 1900.
std::optional<size_t> FindShiftedRow(const Vector& column) {
  const Vector moments = column.Flat();
  const Int128 earliest =
      Int128{
          (moments.type == Type::kDate ? Midnight(1582, 10, 15) : Midnight(1900, 1, 1)).value()} *
      kPowersOfTen[moments.scale];
  for (size_t row = 0; row < moments.size(); ++row) {
    const auto* const units = moments.As<int64_t>();
    if ((units != nullptr ? (*units)[row] : moments.Get<Int128>()[row]) < earliest) return row;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Projection> Projection::Choose(std::span<const StoredColumn> schema,
                                              const arrow::KeyValueMetadata* metadata,
                                              Columns& columns) {
  const PandasMetadata pandas = PandasMetadata::Of(metadata);
  std::vector<std::string_view> names;
  for (const StoredColumn& column : schema) names.push_back(column.name);
  if (pandas.range_index && std::ranges::count(names, pandas.range_index->name) == 0) {
    names.push_back(pandas.range_index->name);
  }
  TC_ASSIGN_OR_RETURN(const std::vector<size_t> wanted, columns.Require(names));

  Projection projection;
  const std::set<size_t> distinct(wanted.begin(), wanted.end());
  for (const size_t position : distinct) {
    if (position == schema.size()) {
      projection.range_index_ = pandas.range_index;
      continue;
    }
    const StoredColumn& column = schema[position];
    if (!column.meaning) return NotUnderstood(column.name, column.type_name);
    const auto disguised = pandas.disguised_types.find(column.name);
    if (disguised != pandas.disguised_types.end() && column.meaning->span == Meaning::Span::kNone) {
      return NotUnderstood(column.name, disguised->second);
    }
    projection.sources_.push_back({static_cast<int>(position), *column.meaning, column.name});
  }
  for (const size_t position : wanted) {
    projection.picks_.push_back(std::distance(distinct.begin(), distinct.find(position)));
    const Meaning meaning =
        position < schema.size() ? schema[position].meaning.value() : Meaning{Type::kNumber};
    projection.types_.push_back(meaning.span == Meaning::Span::kNone ? meaning.type
                                                                     : Type::kInterval);
  }
  return projection;
}

absl::Status Projection::Deliver(std::span<const Vector> vectors, int64_t first_row,
                                 size_t row_count, BatchSink sink) const {
  const int64_t end_row = first_row + static_cast<int64_t>(row_count);
  if (range_index_ && end_row > range_index_->row_count()) return CheckRowCount(end_row);
  for (size_t i = 0; i < sources_.size(); ++i) {
    const auto row =
        sources_[i].meaning.has_old_calendar ? FindShiftedRow(vectors[i]) : std::nullopt;
    if (!row) continue;
    return Refusal(kAmbiguousInput, "",
                   absl::StrCat("row ", first_row + *row + 1, ": column ", Quote(sources_[i].name),
                                ": the file has Spark's legacy calendar, in which a day this early "
                                "is shifted; write it with the rebase mode CORRECTED, or pass "
                                "Spark's frame from Python"));
  }
  Batch batch{row_count};
  batch.columns.reserve(picks_.size());
  for (const size_t pick : picks_) {
    batch.columns.push_back(pick < vectors.size() ? vectors[pick]
                                                  : range_index_->Rows(first_row, row_count));
    if (pick == vectors.size() || sources_[pick].meaning.span == Meaning::Span::kNone) continue;
    const absl::StatusOr<Vector> intervals = OfSpans(sources_[pick].meaning.span, vectors[pick]);
    TC_RETURN_IF_ERROR(Within("column " + Quote(sources_[pick].name), intervals.status()));
    batch.columns.back() = *intervals;
  }
  const absl::Status status = sink(batch);
  const std::optional<size_t> row = status.ok() ? std::nullopt : RowOf(status);
  return row ? Within(absl::StrCat("row ", first_row + *row + 1), status) : status;
}

absl::Status Projection::CheckRowCount(int64_t row_count) const {
  if (!range_index_ || range_index_->row_count() == row_count) return absl::OkStatus();
  return Refusal(kMalformedTable, "",
                 absl::StrCat("column ", Quote(range_index_->name),
                              " is a pandas index that was recorded for another number of rows; "
                              "write it as a column, with reset_index()"));
}

}  // namespace tablecheck
