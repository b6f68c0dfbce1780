#include "core/readers/arrow/arrow_batches.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/readers/arrow/arrow_cells.h"

namespace tablecheck {
namespace {

constexpr std::string_view kIpcFileSignature = "ARROW1";
constexpr int64_t kParquetBatchRows = 16 << 10;

arrow::ipc::IpcReadOptions IpcOptions(arrow::MemoryPool& pool) {
  arrow::ipc::IpcReadOptions options;
  options.memory_pool = &pool;
  options.use_threads = false;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  return options;
}

// IPC buffers are taken as they come, so offsets and indices in them could point anywhere.
arrow::Result<Batches::Batch> Validated(Batches::Batch batch) {
  if (batch->num_rows() < 0) return arrow::Status::Invalid("a negative number of rows");
  ARROW_RETURN_NOT_OK(batch->ValidateFull());
  return batch;
}

// Asked for a dictionary that the writer abandoned, Arrow would hash every value to rebuild it.
bool IsDictionaryEncoded(const parquet::FileMetaData& metadata, int leaf) {
  if (metadata.num_row_groups() == 0) return false;
  const auto chunk = metadata.RowGroup(0)->ColumnChunk(leaf);
  constexpr int64_t kMaxDictionaryBytes = 64 << 10;
  return chunk->type() == parquet::Type::BYTE_ARRAY && chunk->has_dictionary_page() &&
         chunk->data_page_offset() - chunk->dictionary_page_offset() <= kMaxDictionaryBytes &&
         std::ranges::none_of(chunk->encoding_stats(), [](const parquet::PageEncodingStats& stats) {
           return stats.page_type != parquet::PageType::DICTIONARY_PAGE &&
                  stats.encoding == parquet::Encoding::PLAIN;
         });
}

}  // namespace

absl::Status Batches::Choose(const arrow::Schema& whole, Columns& columns) {
  std::vector<std::string_view> names;
  for (const auto& field : whole.fields()) names.push_back(field->name());
  TC_ASSIGN_OR_RETURN(const std::vector<size_t> wanted, columns.Require(names));
  const std::set<size_t> distinct(wanted.begin(), wanted.end());
  fields_.assign(distinct.begin(), distinct.end());
  for (const size_t field : wanted) {
    positions_.push_back(static_cast<int>(std::distance(distinct.begin(), distinct.find(field))));
  }
  arrow::FieldVector chosen;
  for (const int index : fields_) {
    const auto& field = chosen.emplace_back(whole.field(index));
    if (!HasCells(field->type())) {
      return Refusal(
          kWrongType, "",
          absl::StrCat("column ", Quote(field->name()), " is of type ",
                       Quote(field->type()->ToString()),
                       "; only numbers, text, booleans, dates and times can be checked"));
    }
  }
  schema_ = arrow::schema(chosen);
  return absl::OkStatus();
}

absl::Status Batches::OpenStream(ByteSource bytes, Columns& columns) {
  const auto stream = ToInputStream(
      [this, bytes = std::move(bytes)](std::span<char> buffer) {
        const absl::StatusOr<size_t> size = bytes(buffer);
        has_run_dry_ |= size.value_or(1) == 0;
        return size;
      },
      &pool_);
  TC_ASSIGN_FROM_ARROW(const auto reader,
                       arrow::ipc::RecordBatchStreamReader::Open(stream, IpcOptions(pool_)));
  TC_RETURN_IF_ERROR(Choose(*reader->schema(), columns));
  next_ = [this, stream, reader]() -> arrow::Result<Batch> {
    ARROW_ASSIGN_OR_RAISE(Batch batch, reader->Next());
    if (batch == nullptr) {
      // Arrow takes the end of the bytes for the end of the table, though the writer may have died.
      if (has_run_dry_) return arrow::Status::Invalid("the stream has no end-of-stream marker");
      ARROW_ASSIGN_OR_RAISE(const auto rest, stream->Read(1));
      if (rest->size() > 0) return arrow::Status::Invalid("there are bytes after the stream's end");
      return batch;
    }
    ARROW_ASSIGN_OR_RAISE(batch, batch->SelectColumns(fields_));
    return Validated(batch);
  };
  return absl::OkStatus();
}

absl::Status Batches::OpenIpcFile(const std::shared_ptr<arrow::io::RandomAccessFile>& input,
                                  const ColumnarFile& file, Columns& columns) {
  arrow::ipc::IpcReadOptions options = IpcOptions(pool_);
  TC_ASSIGN_FROM_ARROW(auto reader, arrow::ipc::RecordBatchFileReader::Open(input, options));
  TC_RETURN_IF_ERROR(Choose(*reader->schema(), columns));
  // To Arrow, no included field means all of them.
  options.included_fields =
      fields_.empty() && reader->schema()->num_fields() > 0 ? std::vector{0} : fields_;
  TC_ASSIGN_FROM_ARROW(reader, arrow::ipc::RecordBatchFileReader::Open(input, options));
  next_ = [this, reader, report = file.on_progress, index = 0]() mutable -> arrow::Result<Batch> {
    if (index == reader->num_record_batches()) return nullptr;
    ARROW_ASSIGN_OR_RAISE(Batch batch, reader->ReadRecordBatch(index++));
    report(static_cast<double>(index) / reader->num_record_batches());
    if (fields_.empty()) {
      ARROW_ASSIGN_OR_RAISE(batch, batch->SelectColumns({}));
    }
    return Validated(batch);
  };
  return absl::OkStatus();
}

absl::Status Batches::OpenParquet(const std::shared_ptr<arrow::io::RandomAccessFile>& input,
                                  const ColumnarFile& file, Columns& columns) {
  parquet::ReaderProperties file_options(&pool_);
  file_options.enable_buffered_stream();  // Otherwise memory would follow the row groups' size.
  file_options.set_buffer_size(256 << 10);
  file_options.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  TC_RETURN_IF_ERROR(FromArrow(builder.Open(input, file_options)));
  const std::shared_ptr<parquet::FileMetaData> metadata = builder.raw_reader()->metadata();

  parquet::ArrowReaderProperties options(/*use_threads=*/false);
  options.set_pre_buffer(false);
  options.set_batch_size(kParquetBatchRows);
  options.set_smallest_decimal_enabled(true);
  options.set_arrow_extensions_enabled(true);  // Or a UUID would be 16 raw bytes.
  // In nanoseconds, old writers' far-off dates would wrap.
  options.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
    options.set_read_dictionary(leaf, IsDictionaryEncoded(*metadata, leaf));
  }
  TC_ASSIGN_FROM_ARROW(const std::shared_ptr<parquet::arrow::FileReader> reader,
                       builder.memory_pool(&pool_)->properties(options)->Build());
  std::shared_ptr<arrow::Schema> whole;
  TC_RETURN_IF_ERROR(FromArrow(reader->GetSchema(&whole)));
  TC_RETURN_IF_ERROR(Choose(*whole, columns));

  std::vector<int> leaves;
  leaves.reserve(fields_.size());
  for (const int field : fields_) {
    leaves.push_back(reader->manifest().schema_fields[field].column_index);
  }
  std::vector<int> row_groups(metadata->num_row_groups());
  std::iota(row_groups.begin(), row_groups.end(), 0);
  next_ = [reader, leaves, row_groups, report = file.on_progress, total = metadata->num_rows(),
           rows = int64_t{0},
           batches =
               std::shared_ptr<arrow::RecordBatchReader>()]() mutable -> arrow::Result<Batch> {
    if (leaves.empty()) {
      const int64_t count = std::min(total - rows, kParquetBatchRows);
      rows += count;
      return count > 0 ? arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()), count,
                                                  arrow::ArrayVector())
                       : nullptr;
    }
    if (batches == nullptr) {
      ARROW_ASSIGN_OR_RAISE(batches, reader->GetRecordBatchReader(row_groups, leaves));
    }
    ARROW_ASSIGN_OR_RAISE(Batch batch, batches->Next());
    if (batch == nullptr) {
      if (rows != total) {
        return arrow::Status::Invalid("it has ", rows, " rows but its footer says ", total);
      }
      return batch;
    }
    rows += batch->num_rows();
    report(static_cast<double>(rows) / static_cast<double>(total));
    // The reader builds its own offsets, but takes dictionary indices from the file.
    ARROW_RETURN_NOT_OK(batch->Validate());
    for (const auto& column : batch->columns()) {
      if (const auto* encoded = dynamic_cast<const arrow::DictionaryArray*>(column.get())) {
        // This checks their bounds in a fraction of the time that ValidateFull takes.
        ARROW_RETURN_NOT_OK(arrow::DictionaryArray::FromArrays(encoded->type(), encoded->indices(),
                                                               encoded->dictionary()));
      }
    }
    return batch;
  };
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Batches>> Batches::FromStream(ByteSource bytes, Columns& columns) {
  auto batches = std::make_unique<Batches>();
  std::string start(6, '\0');
  TC_ASSIGN_OR_RETURN(bytes, Peeked(std::move(bytes), start));
  if (start == kIpcFileSignature) {
    return Refusal(
        kMalformedTable, "",
        "this is the Arrow file format; a pipe or a stream needs Arrow's streaming format");
  }
  TC_RETURN_IF_ERROR(batches->OpenStream(std::move(bytes), columns));
  return batches;
}

absl::StatusOr<std::unique_ptr<Batches>> Batches::FromFile(const ColumnarFile& file,
                                                           Columns& columns) try {
  auto batches = std::make_unique<Batches>();
  // One of Arrow's own threads reads an IPC file's footer, and may free it after we have gone.
  static auto* const file_bytes = new arrow::ProxyMemoryPool(arrow::system_memory_pool());
  static auto& file_pool = *new arrow::CappedMemoryPool(file_bytes, kMaxArrowBytes);
  TC_ASSIGN_FROM_ARROW(const auto input,
                       arrow::io::ReadableFile::Open(dup(file.descriptor), &file_pool));
  TC_ASSIGN_FROM_ARROW(const auto start, input->ReadAt(0, 6, /*allow_short_read=*/true));
  if (file.is_parquet) {
    TC_RETURN_IF_ERROR(batches->OpenParquet(input, file, columns));
  } else if (std::string_view(*start) == kIpcFileSignature) {
    TC_RETURN_IF_ERROR(batches->OpenIpcFile(input, file, columns));
  } else {
    TC_RETURN_IF_ERROR(FromArrow(input->Seek(0)));
    const auto bytes = [input](std::span<char> buffer) -> absl::StatusOr<size_t> {
      return FromArrow(input->Read(std::ssize(buffer), buffer.data()));
    };
    TC_RETURN_IF_ERROR(batches->OpenStream(bytes, columns));
  }
  return batches;
} catch (const std::exception& error) {  // The Parquet library throws.
  return FromArrow(arrow::Status::Invalid(error.what()));
}

absl::StatusOr<Batches::Batch> Batches::Next() try {
  return FromArrow(next_());
} catch (const std::exception& error) {
  return FromArrow(arrow::Status::Invalid(error.what()));
}

}  // namespace tablecheck
