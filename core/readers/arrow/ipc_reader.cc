#include "core/readers/arrow/ipc_reader.h"

#include <arrow/array/data.h>
#include <arrow/array/validate.h>
#include <arrow/type.h>
#include <arrow/util/int_util.h>

#include <condition_variable>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "core/readers/arrow/arrow_values.h"
#include "core/readers/arrow/bounded_pool.h"
#include "core/readers/arrow/guarded.h"
#include "core/readers/arrow/ipc_batches.h"

namespace tablecheck {
namespace {

constexpr int64_t kPieceRows = 16 * kBatchRows;

// One column of a record batch, safe to read.
struct ValidColumn {
  std::shared_ptr<arrow::ArrayData> array;
  std::shared_ptr<const Vector> entries;  // Set if its rows are to be codes. The last is null.
};

// Validates one column of each batch in turn. IPC buffers are taken as they come, so the offsets
// and indices in them could point anywhere.
class ColumnValidator {
 public:
  explicit ColumnValidator(Meaning meaning) : meaning_(meaning) {}

  arrow::Result<ValidColumn> Validate(const std::shared_ptr<arrow::ArrayData>& array) {
    if (array->type->id() != arrow::Type::DICTIONARY || array->dictionary == nullptr) {
      ARROW_RETURN_NOT_OK(arrow::internal::ValidateArrayFull(*array));
      return ValidColumn{array};
    }
    // Arrow would validate a dictionary again for every batch that shares it.
    if (array->dictionary != dictionary_) {
      ARROW_RETURN_NOT_OK(arrow::internal::ValidateArrayFull(*array->dictionary));
      dictionary_ = array->dictionary;
      entries_ = nullptr;
      rows_served_ = 0;
    }
    arrow::ArrayData indices = *array;
    indices.type = static_cast<const arrow::DictionaryType&>(*array->type).index_type();
    indices.dictionary = nullptr;
    ARROW_RETURN_NOT_OK(arrow::internal::ValidateArrayFull(indices));
    ARROW_RETURN_NOT_OK(arrow::internal::CheckIndexBounds(indices, dictionary_->length));
    rows_served_ += array->length;
    if (entries_ == nullptr && CodesPay()) entries_ = ReadEntries();
    return ValidColumn{array, entries_};
  }

 private:
  // Every entry costs about as much as a row does without codes.
  bool CodesPay() const {
    return meaning_.type == Type::kText && !meaning_.is_uuid &&
           dictionary_->length <= std::min(rows_served_, kMaxDictionaryEntries);
  }

  std::shared_ptr<const Vector> ReadEntries() const {
    std::vector<int64_t> positions(dictionary_->length + 1, kNoPosition);
    std::iota(positions.begin(), positions.end() - 1, 0);
    std::string unused_text;
    return std::make_shared<Vector>(ReadArray(*dictionary_, meaning_, positions, unused_text));
  }

  Meaning meaning_;
  std::shared_ptr<arrow::ArrayData> dictionary_;
  // They borrow from dictionary_ rather than own it, as the engine may keep them past the pool.
  std::shared_ptr<const Vector> entries_;
  int64_t rows_served_ = 0;
};

// Consecutive rows of one record batch.
struct Piece {
  std::vector<ValidColumn> columns;
  int64_t start = 0;
  int64_t end = 0;
  int64_t rows_before_batch = 0;
};

class IpcReader final : public TableReader {
 public:
  // `open` takes the pool, and gives the batches. `file` may be null.
  template <typename Open>
  static OpenedReader Of(std::unique_ptr<SeekableFile> file, Open open) {
    std::unique_ptr<IpcReader> reader(new IpcReader(std::move(file)));
    TC_ASSIGN_OR_RETURN(reader->batches_, Guarded([&] { return open(reader->pool_); }));
    for (const auto& source : reader->projection().sources()) {
      reader->validators_.emplace_back(source.meaning);
    }
    return reader;
  }

  std::vector<Type> types() const override { return projection().types(); }
  std::optional<int> places(size_t column) const override { return projection().places(column); }
  NumberKind number_kind(size_t column) const override { return projection().number_kind(column); }
  std::unique_ptr<Scanner> NewScanner() override;
  absl::Status Finish() override { return projection().CheckRowCount(row_count_); }

  const Projection& projection() const { return batches_->projection; }

  // Nothing at the end. Each piece has to be given back.
  absl::StatusOr<std::optional<Piece>> Lend() {
    while (rest_.start == rest_.end) {
      if (has_ended_) return std::nullopt;
      // After a fault, too, there is nothing more to read.
      has_ended_ = true;
      TC_ASSIGN_OR_RETURN(const bool has_batch, Guarded([&] { return FromArrow(ReadBatch()); }));
      has_ended_ = !has_batch;
    }
    Piece piece = rest_;
    piece.end = piece.start + std::min(kPieceRows, piece.end - piece.start);
    rest_.start = piece.end;
    const std::scoped_lock lock(mutex_);
    ++pieces_lent_;
    return piece;
  }

  void TakeBack(std::optional<Piece>& piece) {
    if (!piece) return;
    piece.reset();
    const std::scoped_lock lock(mutex_);
    if (--pieces_lent_ == 0) all_back_.notify_one();
  }

 private:
  explicit IpcReader(std::unique_ptr<SeekableFile> file) : file_(std::move(file)) {}

  arrow::Result<bool> ReadBatch() {
    rest_ = {};
    ARROW_ASSIGN_OR_RAISE(const auto batch, batches_->next());
    if (batch == nullptr) return false;
    const int64_t size = batch->num_rows();
    const auto has_size = [&](const auto& column) { return column->length == size; };
    if (size < 0 || size > INT64_MAX - row_count_ ||
        !std::ranges::all_of(batch->column_data(), has_size)) {
      return arrow::Status::Invalid("a batch has a wrong number of rows");
    }
    std::vector<ValidColumn> columns;
    for (int i = 0; ColumnValidator& validator : validators_) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), validator.Validate(batch->column_data(i++)));
    }
    rest_ = {std::move(columns), 0, size, row_count_};
    row_count_ += size;
    return true;
  }

  std::mutex mutex_;
  std::condition_variable all_back_;
  int pieces_lent_ = 0;

  std::unique_ptr<SeekableFile> file_;
  // With every piece back it holds what it would with one thread, so it refuses the same files.
  BoundedPool pool_{[this] {
    std::unique_lock lock(mutex_);
    all_back_.wait(lock, [this] { return pieces_lent_ == 0; });
  }};
  std::optional<IpcBatches> batches_;
  std::vector<ColumnValidator> validators_;
  Piece rest_;  // What has not been lent of the latest batch.
  int64_t row_count_ = 0;
  bool has_ended_ = false;
};

class IpcScanner final : public Scanner {
 public:
  explicit IpcScanner(IpcReader& reader)
      : reader_(reader), texts_(reader.projection().sources().size()) {}
  ~IpcScanner() override { reader_.TakeBack(piece_); }

  absl::StatusOr<bool> Take() override {
    reader_.TakeBack(piece_);
    TC_ASSIGN_OR_RETURN(piece_, reader_.Lend());
    return piece_.has_value();
  }

  absl::Status Scan(BatchSink sink) override {
    const absl::Cleanup give_back = [this] { reader_.TakeBack(piece_); };
    std::vector<Vector> vectors(texts_.size());
    for (int64_t start = piece_->start; start < piece_->end; start += std::ssize(positions_)) {
      positions_.resize(std::min<int64_t>(kBatchRows, piece_->end - start));
      for (size_t i = 0; i < vectors.size(); ++i) vectors[i] = Read(i, start);
      TC_RETURN_IF_ERROR(reader_.projection().Deliver(vectors, piece_->rows_before_batch + start,
                                                      positions_.size(), sink));
    }
    return absl::OkStatus();
  }

 private:
  Vector Read(size_t source, int64_t start) {
    const auto& [array, entries] = piece_->columns[source];
    std::iota(positions_.begin(), positions_.end(), start);
    if (entries == nullptr) {
      const Meaning meaning = reader_.projection().sources()[source].meaning;
      return ReadArray(*array, meaning, positions_, texts_[source]);
    }
    FollowIndices(*array, positions_);
    const auto code_at = [&, null_code = array->dictionary->length](size_t row) {
      return static_cast<uint32_t>(positions_[row] == kNoPosition ? null_code : positions_[row]);
    };
    return Vector::OfCodes(ValuesOf<uint32_t>(positions_.size(), {}, code_at), entries);
  }

  IpcReader& reader_;
  std::optional<Piece> piece_;
  std::vector<int64_t> positions_;
  std::vector<std::string> texts_;  // For each source, what its cells may borrow.
};

std::unique_ptr<Scanner> IpcReader::NewScanner() { return std::make_unique<IpcScanner>(*this); }

}  // namespace

OpenedReader OpenIpcStream(ByteSource bytes, Columns& columns) {
  return IpcReader::Of(nullptr, [&](arrow::MemoryPool& pool) {
    return BatchesOfStream(std::move(bytes), pool, columns);
  });
}

OpenedReader OpenIpcFile(std::unique_ptr<SeekableFile> file, Columns& columns) {
  SeekableFile& opened = *file;
  return IpcReader::Of(std::move(file), [&](arrow::MemoryPool& pool) {
    return BatchesOfFile(opened, pool, columns);
  });
}

}  // namespace tablecheck
