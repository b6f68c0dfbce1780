#include "core/readers/json/record_batcher.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/error.h"

namespace tablecheck {

RecordBatcher::RecordBatcher(const ReadContext& context, BatchSink sink)
    : context_(context), sink_(sink), positions_(context.columns.wanted().size()) {
  for (size_t i = 0; i < positions_.size(); ++i) cells_.emplace_back(kBatchRows);
}

absl::Status RecordBatcher::Add(const Record& record) {
  if (absl::Status status = Append(record); !status.ok()) [[unlikely]] {
    return AtRow(flushed_count_ + waiting_count_, std::move(status));
  }
  return ++waiting_count_ == kBatchRows ? Flush() : absl::OkStatus();
}

absl::Status RecordBatcher::Finish(const absl::Status& fault) {
  TC_RETURN_IF_ERROR(Flush());
  if (has_float_) {
    context_.notes.Add(std::string(kFloatsNote));
  }
  return fault;
}

absl::Status RecordBatcher::Append(const Record& record) {
  if (!record.same_names) {
    TC_ASSIGN_OR_RETURN(positions_, context_.columns.Pick(record.names));
  }
  context_.columns.List(record.cells);
  for (size_t column = 0; column < cells_.size(); ++column) {
    const std::optional<size_t> position = positions_[column];
    const Cell cell = position ? record.cells[*position] : Cell();
    if (cell.kind() == Cell::Kind::kNested) [[unlikely]] {
      return Refusal(kWrongType, "",
                     absl::StrCat("column ", Quote(context_.columns.wanted()[column]),
                                  ": expected null, a boolean, a string or a finite number"));
    }
    has_float_ |= cell.kind() == Cell::Kind::kFloat;
    cells_[column][waiting_count_] = cell;
  }
  return absl::OkStatus();
}

absl::Status RecordBatcher::Flush() {
  if (waiting_count_ == 0) return absl::OkStatus();
  Batch batch{std::exchange(waiting_count_, 0)};
  for (const Buffer<Cell>& cells : cells_) {
    batch.columns.push_back(
        Vector::OfCells(Type::kMixed, Buffer<Cell>::Borrowing({cells.data(), batch.row_count})));
  }
  if (const absl::Status status = sink_(batch); !status.ok()) {
    const std::optional<size_t> row = RowOf(status);
    return row ? AtRow(flushed_count_ + *row, status) : status;
  }
  flushed_count_ += batch.row_count;
  return absl::OkStatus();
}

}  // namespace tablecheck
