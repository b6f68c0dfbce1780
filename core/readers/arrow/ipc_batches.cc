#include "core/readers/arrow/ipc_batches.h"

#include <arrow/buffer.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/message.h>
#include <arrow/ipc/reader.h>

#include "core/readers/arrow/arrow_stream.h"
#include "core/readers/arrow/arrow_values.h"

namespace tablecheck {
namespace {

using arrow::ipc::Message;
using NextBatch = arrow::Result<std::shared_ptr<arrow::RecordBatch>>;

absl::StatusOr<Projection> Project(const arrow::Schema& schema, Columns& columns) {
  std::vector<StoredColumn> stored;
  for (const auto& field : schema.fields()) {
    stored.push_back({field->name(), TypeNameOf(*field), MeaningOf(*field)});
  }
  return Projection::Choose(stored, schema.metadata().get(), columns);
}

arrow::ipc::IpcReadOptions OptionsFor(arrow::MemoryPool& pool) {
  arrow::ipc::IpcReadOptions options;
  options.memory_pool = &pool;
  options.use_threads = false;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  return options;
}

arrow::ipc::IpcReadOptions OptionsFor(arrow::MemoryPool& pool, const arrow::Schema& schema,
                                      const Projection& projection) {
  arrow::ipc::IpcReadOptions options = OptionsFor(pool);
  for (const auto& source : projection.sources()) {
    options.included_fields.push_back(source.position);
  }
  // To Arrow, no included field means all of them. So a count of rows reads one that is small.
  if (options.included_fields.empty() && schema.num_fields() > 0) {
    const auto& fields = schema.fields();
    const auto small = std::ranges::find_if(
        fields, [](const auto& field) { return arrow::is_primitive(field->type()->id()); });
    options.included_fields = {small == fields.end() ? 0
                                                     : static_cast<int>(small - fields.begin())};
  }
  return options;
}

// The messages of a whole stream, with a look at the first: Arrow's reader has to be told which
// fields to decode before it has read their names.
class Messages final : public arrow::ipc::MessageReader {
 public:
  Messages(ByteSource bytes, arrow::MemoryPool& pool) : pool_(pool) {
    stream_ = ToInputStream(
        [this, bytes = std::move(bytes)](std::span<char> buffer) {
          const absl::StatusOr<size_t> size = bytes(buffer);
          has_run_dry_ |= size.value_or(1) == 0;
          return size;
        },
        &pool);
  }

  arrow::Result<std::shared_ptr<arrow::Schema>> PeekSchema() {
    ARROW_ASSIGN_OR_RAISE(peeked_, ReadNextMessage());
    if (peeked_ == nullptr || peeked_->type() != arrow::ipc::MessageType::SCHEMA) {
      return arrow::Status::Invalid("the stream has no schema");
    }
    arrow::ipc::DictionaryMemo dictionaries;
    return arrow::ipc::ReadSchema(*peeked_, &dictionaries);
  }

  arrow::Result<std::unique_ptr<Message>> ReadNextMessage() override {
    if (peeked_ != nullptr || has_ended_) return std::move(peeked_);
    ARROW_ASSIGN_OR_RAISE(auto message, arrow::ipc::ReadMessage(stream_.get(), &pool_));
    if (message != nullptr) return message;
    // Arrow takes the end of the bytes for the end of the table, though the writer may have died.
    if (has_run_dry_) return arrow::Status::Invalid("the stream has no end-of-stream marker");
    char extra = 0;
    ARROW_ASSIGN_OR_RAISE(const int64_t extra_size, stream_->Read(1, &extra));
    if (extra_size > 0) return arrow::Status::Invalid("there are bytes after the stream's end");
    has_ended_ = true;
    return message;
  }

 private:
  arrow::MemoryPool& pool_;
  std::shared_ptr<arrow::io::InputStream> stream_;
  std::unique_ptr<Message> peeked_;
  bool has_run_dry_ = false;
  bool has_ended_ = false;
};

}  // namespace

absl::StatusOr<IpcBatches> BatchesOfStream(ByteSource bytes, arrow::MemoryPool& pool,
                                           Columns& columns) {
  auto messages = std::make_unique<Messages>(std::move(bytes), pool);
  TC_ASSIGN_FROM_ARROW(const auto schema, messages->PeekSchema());
  TC_ASSIGN_OR_RETURN(Projection projection, Project(*schema, columns));
  const arrow::ipc::IpcReadOptions options = OptionsFor(pool, *schema, projection);
  TC_ASSIGN_FROM_ARROW(const auto reader,
                       arrow::ipc::RecordBatchStreamReader::Open(std::move(messages), options));
  return IpcBatches{std::move(projection), [reader] { return reader->Next(); }};
}

absl::StatusOr<IpcBatches> BatchesOfFile(SeekableFile& file, arrow::MemoryPool& pool,
                                         Columns& columns) {
  using arrow::ipc::RecordBatchFileReader;
  const auto input = std::make_shared<ArrowFile>(file, pool);
  TC_ASSIGN_FROM_ARROW(auto reader, RecordBatchFileReader::Open(input, OptionsFor(pool)));
  const std::shared_ptr<arrow::Schema> schema = reader->schema();
  TC_ASSIGN_OR_RETURN(Projection projection, Project(*schema, columns));
  TC_ASSIGN_FROM_ARROW(reader,
                       RecordBatchFileReader::Open(input, OptionsFor(pool, *schema, projection)));
  auto next = [&file, input, reader, index = 0]() mutable -> NextBatch {
    if (index == reader->num_record_batches()) return nullptr;
    file.Advance(1, reader->num_record_batches());
    NextBatch batch = reader->ReadRecordBatch(index++);
    if (!batch.status().IsOutOfMemory()) return batch;
    // It takes room for the fields that it leaves out too, unless it has looked ahead.
    ARROW_RETURN_NOT_OK(reader->PreBufferMetadata({index - 1}));
    return reader->ReadRecordBatch(index - 1);
  };
  return IpcBatches{std::move(projection), std::move(next)};
}

}  // namespace tablecheck
