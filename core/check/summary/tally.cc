#include "core/check/summary/tally.h"

#include <algorithm>

#include "core/check/summary/key_search.h"

namespace tablecheck::query {
namespace {

std::string_view WordForType(Type type) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"text", "text", "text", "boolean", "number", "number", "interval", "time", "date",
       "timestamp", "timestamp with zone"});
  return kWords.at(static_cast<size_t>(type));
}

std::vector<uint32_t> RowsAtPlaces(Selection rows, Selection places) {
  std::vector<uint32_t> chosen;
  chosen.reserve(places.size());
  for (const uint32_t place : places) chosen.push_back(rows[place]);
  return chosen;
}

// An oddity stands as a null, which it is not.
bool HasPlainValues(const ColumnPair& column) {
  return !column.has_bounds() && column.equated().claimed.oddities.empty() &&
         column.computed().is_total.empty();
}

}  // namespace

Tally::Tally(const Comparer& comparer) : preferred_(ByLikelihoodOfKey(comparer.columns())) {
  for (const std::string& name : comparer.claim().missing_columns) {
    counts_.add_missing_columns(ValidText(name));
  }
  for (const std::string& name : comparer.claim().unexpected_columns) {
    counts_.add_unexpected_columns(ValidText(name));
  }
  for (const ColumnPair& column : comparer.columns()) {
    OfColumn& own = columns_.emplace_back();
    own.type = column.equated().computed.type;
    own.summary.set_column(ValidText(column.computed().name));
    const Type computed = column.computed().type();
    const Type claimed = column.claimed().type();
    if (comparer.question().same_columns && std::min(computed, claimed) != Type::kUntyped &&
        WordForType(computed) != WordForType(claimed)) {
      own.summary.set_result_type(WordForType(computed));
      own.summary.set_claimed_type(WordForType(claimed));
    }
  }
}

absl::Status Tally::AddChanged(const Comparer& part, const ChangedBatch& batch) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    OfColumn& own = columns_[i];
    const ColumnPair& column = part.columns()[i];
    const std::vector<uint32_t>& places = batch.failures[i];
    // That a wrong value marks its own row explains nothing.
    if (!places.empty()) own.markers[kChanged].RuleOut();
    own.markers[kChanged].AddMarked(column.equated().computed, batch.rows);
    if (places.empty()) continue;
    own.summary.set_differences(own.summary.differences() + std::ssize(places));
    if (!HasPlainValues(column)) {
      own.patterns.RuleOutAll();
      continue;
    }
    TC_RETURN_IF_ERROR(own.patterns.Add(
        column.equated().computed.Gather(RowsAtPlaces(batch.rows, places)),
        column.equated().claimed.values.Gather(RowsAtPlaces(batch.claims, places))));
  }
  return absl::OkStatus();
}

absl::Status Tally::Add(const Comparer& part, const Differences& differences) {
  counts_.set_claimed_rows(counts_.claimed_rows() + static_cast<int64_t>(part.claim().row_count));
  counts_.set_changed_rows(counts_.changed_rows() + std::ssize(differences.changed));
  counts_.set_missing_rows(counts_.missing_rows() + std::ssize(differences.missing));
  counts_.set_unexpected_rows(counts_.unexpected_rows() + std::ssize(differences.unexpected));
  for (size_t i = 0; i < columns_.size(); ++i) {
    const ColumnPair& column = part.columns()[i];
    std::array<Marker, 3>& markers = columns_[i].markers;
    if (!HasPlainValues(column)) std::ranges::for_each(markers, &Marker::RuleOut);
    // The claim's values may be a little off the result's, and then count differently.
    if (!column.IsExact()) markers[kChanged].RuleOut();
    markers[kMissing].AddMarked(column.equated().computed, differences.missing);
    markers[kUnexpected].AddMarked(column.equated().claimed.values, differences.unexpected);
  }
  return part.ForEachBatch(differences.changed,
                           [&](const ChangedBatch& batch) { return AddChanged(part, batch); });
}

absl::Status Tally::TestMarkers(const Comparer& part) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Equated& both = part.columns()[i].equated();
    std::array<Marker, 3>& markers = columns_[i].markers;
    TC_RETURN_IF_ERROR(markers[kChanged].AddRows(0, both.computed));
    TC_RETURN_IF_ERROR(markers[kChanged].AddRows(1, both.claimed.values));
    TC_RETURN_IF_ERROR(markers[kMissing].AddRows(0, both.computed));
    TC_RETURN_IF_ERROR(markers[kUnexpected].AddRows(1, both.claimed.values));
  }
  return absl::OkStatus();
}

std::optional<Tally::Mark> Tally::MarkOf(Rows rows) const {
  const int64_t row_count =
      rows == kChanged ? counts_.claimed_rows() - counts_.unexpected_rows() : INT64_MAX;
  std::optional<Mark> best;
  for (const size_t column : preferred_) {
    const Marker& marker = columns_[column].markers.at(rows);
    const std::optional<Marker::Shape> shape = marker.Finding(columns_.size(), row_count);
    if (shape && (!best || *shape < best->shape)) best = {column, *shape, marker.type()};
  }
  return best;
}

std::vector<size_t> Tally::ListedColumns() const {
  std::vector<size_t> listed;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const v1::ColumnSummary& summary = columns_[i].summary;
    if (summary.differences() > 0 || summary.has_result_type()) listed.push_back(i);
  }
  std::ranges::stable_sort(listed, {},
                           [&](size_t i) { return -columns_[i].summary.differences(); });
  return listed;
}

std::vector<Type> Tally::ListedTypes() const {
  std::vector<Type> types;
  std::ranges::transform(ListedColumns(), std::back_inserter(types),
                         [&](size_t i) { return columns_[i].type; });
  return types;
}

v1::DifferenceSummary Tally::Summary() const {
  v1::DifferenceSummary summary = counts_;
  for (const size_t i : ListedColumns()) {
    columns_[i].patterns.Name(*summary.add_columns() = columns_[i].summary);
  }
  for (const auto& [rows, field] :
       {std::pair(kChanged, &v1::DifferenceSummary::mutable_changed_where),
        std::pair(kMissing, &v1::DifferenceSummary::mutable_missing_where),
        std::pair(kUnexpected, &v1::DifferenceSummary::mutable_unexpected_where)}) {
    const std::optional<Mark> mark = MarkOf(rows);
    if (!mark) continue;
    v1::RowMarker& out = *(summary.*field)();
    out.set_column(columns_[mark->column].summary.column());
    columns_[mark->column].markers.at(rows).Write(out);
  }
  return summary;
}

}  // namespace tablecheck::query
