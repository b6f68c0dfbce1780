#include "core/strict/strict_rows.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/wire/proto_cells.h"

namespace tablecheck {
namespace {

constexpr size_t kMaxRows = 10'000;
constexpr size_t kMaxColumnsPerRow = 64;
constexpr size_t kMaxNumericChars = 64;

constexpr RequestPath kRows{&kRequest, "rows"};

// Whether the cell is strict as it stands. It takes no branch, since nulls come unforeseeably.
inline bool IsUsual(const Cell& cell) {
  const int64_t units = cell.kind() == Cell::Kind::kNumber ? cell.units() : 0;
  return cell.kind() <= Cell::Kind::kText &&
         static_cast<uint64_t>(units) + kMaxSafeInteger <= 2 * kMaxSafeInteger;
}

absl::Status ReadNumber(const Cell& cell, const RequestPath& path, Decimal& number) {
  const std::optional<Numeral> numeral =
      cell.has_text() ? Numeral::Scan(cell.text()) : std::nullopt;
  if (!numeral || !numeral->IsPlain()) {
    return Refusal(kNonNumericValue, path.ToPointer(),
                   "expected an integer or a decimal string like \"12.50\"");
  }
  if (cell.text().size() > kMaxNumericChars) {
    return Refusal(kLimitExceeded, path.ToPointer(),
                   absl::StrCat("a number may have at most ", kMaxNumericChars, " characters"));
  }
  number = Decimal(*numeral);
  return absl::OkStatus();
}

class RowReader {
 public:
  RowReader(const Plan& plan, Aggregation& aggregation)
      : plan_(plan), aggregation_(aggregation), cells_(batch_size_ * plan.columns.size()) {
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      if (!plan.inputs[i].numeric) continue;
      const size_t column = plan.inputs[i].column;
      number_columns_.push_back({i, column, !plan.IsComparedForEquality(column)});
    }
    for (size_t i = 0; i < plan.columns.size(); ++i) columns_by_name_[plan.columns[i]] = i;
  }

  absl::Status Add(const Record& record) {
    if (row_index_ == kMaxRows) return CheckCount(kMaxRows + 1, 0, kMaxRows, kRows);
    const RequestPath path = kRows.Element(row_index_++);
    if (!record.same_names) TC_RETURN_IF_ERROR(LearnNames(record, path));
    Cell unused;
    Cell* const row = cells_.data() + batch_rows_ * plan_.columns.size();
    // Locals, since a store to a cell could be to any member as far as the compiler knows.
    const std::span<const Cell> cells = record.cells;
    const size_t* const columns = columns_.data();
    for (size_t i = 0; i < cells.size(); ++i) {
      const Cell& given = cells[i];
      Cell& cell = columns[i] != kUnused ? row[columns[i]] : unused;
      const bool is_usual = IsUsual(given);
      cell = given;
      if (!is_usual && !MakeStrict(cell)) [[unlikely]] {
        return NotAStrictCell(cell, path.Member(record.names[i]).ToPointer());
      }
    }
    for (const NumberColumn& each : number_columns_) {
      Cell& cell = row[each.column];
      if (cell.is_null() || cell.kind() == Cell::Kind::kNumber) continue;
      if (each.may_replace && ReplaceShortDecimal(cell)) [[likely]] {
        continue;
      }
      numbers_.resize(batch_size_ * plan_.inputs.size());
      TC_RETURN_IF_ERROR(ReadNumber(cell, path.Member(plan_.columns[each.column]),
                                    numbers_[batch_rows_ * plan_.inputs.size() + each.input]));
    }
    if (++batch_rows_ < batch_size_) return absl::OkStatus();
    Flush();
    batch_size_ = kMaxBatchRows;
    cells_.assign(batch_size_ * plan_.columns.size(), Cell());
    return absl::OkStatus();
  }

  void Flush() {
    std::array<uint32_t, kMaxBatchRows> all;
    std::iota(all.begin(), all.begin() + batch_rows_, 0);
    aggregation_.AddRows({cells_, numbers_}, std::span(all).first(batch_rows_));
    batch_rows_ = 0;
  }

 private:
  static constexpr size_t kMaxBatchRows = 128;
  static constexpr size_t kUnused = -1;

  struct NumberColumn {
    size_t input;
    size_t column;
    bool may_replace;  // Whether a number may take its text's place.
  };

  // Looks up the row's names, not the plan's, so the cost follows the row's own size.
  absl::Status LearnNames(const Record& record, const RequestPath& path) {
    if (record.names.size() > kMaxColumnsPerRow) {
      return Refusal(kLimitExceeded, path.ToPointer(),
                     absl::StrCat("a row may have at most ", kMaxColumnsPerRow, " columns"));
    }

    columns_.clear();
    columns_.reserve(record.names.size());
    for (const std::string_view name : record.names) {
      const auto found = columns_by_name_.find(name);
      columns_.push_back(found != columns_by_name_.end() ? found->second : kUnused);
    }
    return absl::OkStatus();
  }

  size_t batch_size_ = 8;  // Small at first, since most tables are.
  const Plan& plan_;
  Aggregation& aggregation_;
  absl::flat_hash_map<std::string_view, size_t> columns_by_name_;
  std::vector<size_t> columns_;  // Where in a row each of the record's cells goes.
  std::vector<NumberColumn> number_columns_;
  std::vector<Cell> cells_;
  std::vector<Decimal> numbers_;
  size_t batch_rows_ = 0;
  size_t row_index_ = 0;
};

}  // namespace

absl::Status CheckCount(size_t count, size_t min, size_t max, const RequestPath& path) {
  if (count >= min && count <= max) return absl::OkStatus();
  if (min == max || count < min) {
    return Refusal(kWrongLength, path.ToPointer(),
                   absl::StrCat("expected ", min == max ? "exactly " : "at least ", min,
                                min == 1 ? " element" : " elements", ", not ", count));
  }
  return Refusal(kLimitExceeded, path.ToPointer(),
                 absl::StrCat("there may be at most ", max, " elements"));
}

absl::Status AggregateRows(Tables& tables, const Plan& plan, Aggregation& aggregation) {
  RowReader reader(plan, aggregation);
  TC_RETURN_IF_ERROR(
      tables.Scan(kRows.name, [&](const Record& record) { return reader.Add(record); }));
  reader.Flush();
  return absl::OkStatus();
}

}  // namespace tablecheck
