#include <arrow/ipc/writer.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/readers/arrow/arrow_batches.h"
#include "core/readers/arrow/arrow_cells.h"
#include "core/readers/readers.h"

namespace tablecheck {
namespace {

class ArrowBlock final : public Block {
 public:
  ArrowBlock(Batches::Batch rows, const std::vector<int>& positions, int64_t rows_before)
      : rows_(std::move(rows)), positions_(positions), rows_before_(rows_before) {}

  absl::Status Decode() override {
    row_count = rows_->num_rows();
    cells.resize(row_count * positions_.size());
    for (size_t i = 0; i < positions_.size(); ++i) {
      ReadCells(*rows_->column(positions_[i]), 0, rows_->num_rows(),
                {&cells[i], positions_.size(), texts_});
    }
    return absl::OkStatus();
  }

  std::string Place(size_t row) const override {
    return absl::StrCat("row ", rows_before_ + row + 1);
  }

 private:
  Batches::Batch rows_;
  const std::vector<int>& positions_;
  int64_t rows_before_;
  std::deque<std::string> texts_;
};

class ArrowReader final : public TableReader {
 public:
  ArrowReader(std::unique_ptr<Batches> batches, const Pace& pace)
      : batches_(std::move(batches)),
        block_rows_(static_cast<int64_t>(1 + 4 * pace.block_bytes / sizeof(Cell) /
                                                 (batches_->positions().size() + 1))) {}

  absl::StatusOr<std::unique_ptr<Block>> Next() override {
    while (batch_ == nullptr || offset_ == batch_->num_rows()) {
      batch_.reset();
      TC_ASSIGN_OR_RETURN(batch_, batches_->Next());
      if (batch_ == nullptr) return nullptr;
      offset_ = 0;
    }
    const int64_t count = std::min(block_rows_, batch_->num_rows() - offset_);
    auto block = std::make_unique<ArrowBlock>(batch_->Slice(offset_, count), batches_->positions(),
                                              rows_before_);
    offset_ += count;
    rows_before_ += count;
    return block;
  }

  bool MayReadAhead() const override {
    return (batch_ != nullptr && offset_ < batch_->num_rows()) ||
           batches_->held_bytes() < kMaxArrowBytes / 8;
  }

 private:
  std::unique_ptr<Batches> batches_;
  int64_t block_rows_;
  Batches::Batch batch_;
  int64_t offset_ = 0;
  int64_t rows_before_ = 0;
};

class WriterStream final : public arrow::io::OutputStream {
 public:
  explicit WriterStream(absl::FunctionRef<absl::Status(std::string_view)> write) : write_(write) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size) override {
    position_ += size;
    return ToArrow(write_(std::string_view(static_cast<const char*>(data), size)));
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  absl::FunctionRef<absl::Status(std::string_view)> write_;
  int64_t position_ = 0;
};

}  // namespace

OpenedReader OpenArrowStream(ByteSource bytes, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(auto batches, Batches::FromStream(std::move(bytes), context.columns));
  return std::make_unique<ArrowReader>(std::move(batches), context.pace);
}

OpenedReader OpenColumnarFile(const ColumnarFile& file, const ReadContext& context) {
  TC_ASSIGN_OR_RETURN(auto batches, Batches::FromFile(file, context.columns));
  return std::make_unique<ArrowReader>(std::move(batches), context.pace);
}

absl::Status WriteArrowStream(const ColumnarFile& file, Columns& columns,
                              absl::FunctionRef<absl::Status(std::string_view)> write) {
  TC_ASSIGN_OR_RETURN(const auto batches, Batches::FromFile(file, columns));
  WriterStream stream(write);
  TC_ASSIGN_FROM_ARROW(const auto writer, arrow::ipc::MakeStreamWriter(&stream, batches->schema()));
  while (true) {
    TC_ASSIGN_OR_RETURN(const Batches::Batch batch, batches->Next());
    if (batch == nullptr) return FromArrow(writer->Close());
    TC_RETURN_IF_ERROR(FromArrow(writer->WriteRecordBatch(*batch)));
  }
}

}  // namespace tablecheck
