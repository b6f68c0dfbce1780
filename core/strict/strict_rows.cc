#include "core/strict/strict_rows.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/engine/numbers.h"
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
  RowReader(const Plan& plan, Aggregation& aggregation) : plan_(plan), aggregation_(aggregation) {
    for (const Measure measure : plan.measures) {
      // A fault is sought in the order in which the request first names the columns.
      if (measure.function != Function::kCountStar && plan.ReadsNumbers(measure.column) &&
          std::ranges::count(number_columns_, measure.column) == 0) {
        number_columns_.push_back(measure.column);
      }
    }
    for (size_t i = 0; i < plan.columns.size(); ++i) columns_by_name_[plan.columns[i]] = i;
    StartBatch(kFirstBatchRows);
  }

  absl::Status Add(const Record& record) {
    if (row_index_ == kMaxRows) return CheckCount(kMaxRows + 1, 0, kMaxRows, kRows);
    const RequestPath path = kRows.Element(row_index_++);
    if (!record.same_names) TC_RETURN_IF_ERROR(LearnNames(record, path));
    Cell unused;
    Cell* const row = cells_.data() + batch_rows_;
    // Locals, since a store to a cell could be to any member as far as the compiler knows.
    const std::span<const Cell> cells = record.cells;
    const size_t* const columns = columns_.data();
    const size_t stride = batch_size_;
    for (size_t i = 0; i < cells.size(); ++i) {
      const Cell& given = cells[i];
      Cell& cell = columns[i] != kUnused ? row[columns[i] * stride] : unused;
      const bool is_usual = IsUsual(given);
      cell = given;
      if (!is_usual && !MakeStrict(cell)) [[unlikely]] {
        return NotAStrictCell(cell, path.Member(record.names[i]).ToPointer());
      }
    }
    for (size_t i = 0; i < number_columns_.size(); ++i) {
      const Cell& cell = row[number_columns_[i] * stride];
      if (cell.is_null() || cell.kind() == Cell::Kind::kNumber) {
        numbers_[i].Set(batch_rows_, ShortDecimal{cell.units(), 0});
      } else if (const auto usual =
                     cell.has_text() ? ScanShortDecimal(cell.text()) : std::nullopt) {
        numbers_[i].Set(batch_rows_, *usual);
      } else {
        Decimal number;
        TC_RETURN_IF_ERROR(
            ReadNumber(cell, path.Member(plan_.columns[number_columns_[i]]), number));
        numbers_[i].Set(batch_rows_, number);
      }
    }
    if (++batch_rows_ < batch_size_) return absl::OkStatus();
    TC_RETURN_IF_ERROR(Flush());
    StartBatch(kMaxBatchRows);
    return absl::OkStatus();
  }

  absl::Status Flush() {
    std::vector<Input> inputs(plan_.columns.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i].values = Vector::OfCells(Type::kMixed, cells_.Slice(i * batch_size_, batch_rows_));
    }
    for (size_t i = 0; i < number_columns_.size(); ++i) {
      Input& input = inputs[number_columns_[i]];
      numbers_[i].Shrink(batch_rows_);
      input.numbers = std::move(numbers_[i]).Finish(Type::kNumber, input.values.valid);
    }
    return aggregation_.Add(inputs, batch_rows_);
  }

 private:
  static constexpr size_t kFirstBatchRows = 16;  // Small, since most tables are.
  static constexpr size_t kMaxBatchRows = 500;
  static constexpr size_t kUnused = -1;

  void StartBatch(size_t size) {
    batch_size_ = size;
    batch_rows_ = 0;
    cells_ = Buffer<Cell>(size * plan_.columns.size(), Cell());
    numbers_.clear();
    while (numbers_.size() < number_columns_.size()) numbers_.emplace_back(size);
  }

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

  const Plan& plan_;
  Aggregation& aggregation_;
  absl::flat_hash_map<std::string_view, size_t> columns_by_name_;
  std::vector<size_t> columns_;  // Where in a row each of the record's cells goes.
  std::vector<size_t> number_columns_;
  Buffer<Cell> cells_;                  // Column after column, each with room for batch_size_ rows.
  std::vector<NumberBuilder> numbers_;  // One for each of number_columns_.
  size_t batch_size_ = 0;
  size_t batch_rows_ = 0;
  size_t row_index_ = 0;
};

}  // namespace

absl::StatusOr<Aggregation> AggregateRows(Tables& tables, const Plan& plan, Budget& budget) {
  TC_ASSIGN_OR_RETURN(Aggregation aggregation, Aggregation::Create(plan, budget));
  RowReader reader(plan, aggregation);
  TC_RETURN_IF_ERROR(
      tables.Scan(kRows.name, [&](const Record& record) { return reader.Add(record); }));
  TC_RETURN_IF_ERROR(reader.Flush());
  return aggregation;
}

}  // namespace tablecheck
