#include "core/check/parts/stored_rows.h"

#include <algorithm>
#include <numeric>

#include "core/check/parts/refusals.h"
#include "core/engine/numbers.h"
#include "core/engine/scheduler.h"

namespace tablecheck::query {
namespace {

using IndexedTask = absl::FunctionRef<absl::Status(size_t index)>;

class TaskScanner final : public Scanner {
 public:
  TaskScanner(size_t count, size_t& next, IndexedTask task)
      : count_(count), next_(next), task_(task) {}

  absl::StatusOr<bool> Take() override {
    own_ = next_++;
    return own_ < count_;
  }
  absl::Status Scan(BatchSink /*sink*/) override { return task_(own_); }

 private:
  size_t count_;
  size_t& next_;
  IndexedTask task_;
  size_t own_ = 0;
};

// On the job's threads. It gives the fault of the first that has one.
absl::Status RunTasks(size_t count, const Job& job, IndexedTask task) {
  size_t next = 0;
  uint32_t piece_count = 0;
  return RunScan({.threads = job.threads(),
                  .new_scanner = [&] { return std::make_unique<TaskScanner>(count, next, task); }},
                 piece_count);
}

// The rows that one thread sorts into buckets at a time. The more, the longer each bucket's blocks.
size_t ChunkBytes(const Job& job) {
  return std::min(job.resources().max_memory_bytes / 8 / job.threads(), size_t{32} << 20);
}

}  // namespace

StoredRows::StoredRows(std::vector<Type> types, Numbers numbers, Job& job)
    : types_(std::move(types)),
      numbers_(numbers),
      job_(job),
      charge_(job.budget()),
      scales_(types_.size()) {}

absl::StatusOr<StoredRows::Block> StoredRows::Write(const Batch& batch, size_t piece,
                                                    BatchFile& file) {
  const absl::StatusOr<BatchFile::Place> place = file.Append(batch);
  if (!place.ok()) return AsLackOfDisk(place.status());
  size_t row_bytes = sizeof(int64_t);
  for (const Vector& column : batch.columns) {
    if (column.As<Cell>() != nullptr) row_bytes += sizeof(Cell);
    if (column.As<Fraction>() != nullptr) row_bytes += sizeof(Fraction);
  }
  return Block{*place, static_cast<size_t>(place->extent.size) + batch.row_count * row_bytes,
               piece};
}

absl::Status StoredRows::Add(int thread, uint32_t piece, const Batch& batch) {
  if (batch.row_count == 0) return absl::OkStatus();
  Batch flat{batch.row_count};
  size_t bytes = 0;
  for (const Vector& column : batch.columns) {
    const Vector& own = flat.columns.emplace_back(column.Flat());
    if (HasBounds(own)) return CannotSplit("some numbers are known only by their bounds");
    bytes += HeapBytes(own) + flat.row_count * sizeof(Cell);
  }
  // A block is read whole, and a dictionary's long texts are spelt out in it.
  const size_t max_bytes = std::min(job_.resources().max_memory_bytes / 32, size_t{4} << 20);
  if (const size_t half = flat.row_count / 2; bytes > max_bytes && half > 0) {
    TC_RETURN_IF_ERROR(Add(thread, piece, flat.Slice(0, half)));
    return Add(thread, piece, flat.Slice(half, flat.row_count - half));
  }
  TC_ASSIGN_OR_RETURN(const Block block, Write(flat, piece, file_));
  const std::scoped_lock lock(mutex_);
  TC_RETURN_IF_ERROR(charge_.Add(2 * sizeof(Block)));
  blocks_.push_back(block);
  for (size_t i = 0; i < scales_.size(); ++i) {
    scales_[i] = std::max(scales_[i], flat.columns[i].scale);
  }
  return absl::OkStatus();
}

void StoredRows::Finish() {
  std::ranges::stable_sort(blocks_, {}, &Block::piece);
  for (Block& block : blocks_) {
    if (numbers_ == Numbers::kByPlace) block.first_number = static_cast<int64_t>(row_count_);
    row_count_ += block.place.row_count;
    bytes_ += block.bytes;
  }
}

Table StoredRows::NoRows() const {
  Table table;
  table.columns.reserve(types_.size() + 1);
  for (size_t i = 0; i < types_.size(); ++i) {
    table.columns.emplace_back(Vector::Nulls(types_[i], 0)).scale = scales_[i];
  }
  table.columns.push_back(Vector::Nulls(Type::kNumber, 0));
  return table;
}

absl::StatusOr<Vector> StoredRows::Read(const BatchFile& file, const Block& block,
                                        size_t column) const {
  TC_RETURN_IF_ERROR(Work::Check());
  if (column == types_.size() && block.first_number >= 0) {
    Buffer<int64_t> numbers(block.place.row_count);
    std::iota(numbers.begin(), numbers.end(), block.first_number);
    return Vector{Type::kNumber, std::move(numbers)};
  }
  TC_ASSIGN_OR_RETURN(const Batch batch, file.Read(block.place, {&column, 1}));
  if (column == types_.size()) return batch.columns[0];
  Vector values = Rescaled(batch.columns[0], scales_[column]);
  values.type = types_[column];
  values.scale = scales_[column];
  return values;
}

absl::StatusOr<Batch> StoredRows::Read(const BatchFile& file, const Block& block) const {
  Batch batch{block.place.row_count};
  for (size_t i = 0; i <= types_.size(); ++i) {
    TC_ASSIGN_OR_RETURN(batch.columns.emplace_back(), Read(file, block, i));
  }
  return batch;
}

absl::StatusOr<LoadedRows> StoredRows::Load(const BatchFile& file,
                                            std::span<const Block> blocks) const {
  LoadedRows loaded{NoRows(), std::make_shared<Charge>(job_.budget())};
  Table& table = loaded.table;
  if (blocks.empty()) return loaded;
  for (const Block& block : blocks) {
    TC_RETURN_IF_ERROR(loaded.charge->Add(block.bytes));
    table.row_count += block.place.row_count;
  }
  if (table.row_count >= INT32_MAX) return CannotSplit("too many rows share a key");
  TC_RETURN_IF_ERROR(RunTasks(table.columns.size(), job_, [&](size_t column) -> absl::Status {
    std::vector<Vector> parts;
    parts.reserve(blocks.size());
    for (const Block& block : blocks) {
      TC_ASSIGN_OR_RETURN(parts.emplace_back(), Read(file, block, column));
    }
    table.columns[column] = Concatenate(parts, table.columns[column].type);
    return absl::OkStatus();
  }));
  const Buffer<int64_t> numbers = table.columns.back().Get<int64_t>();
  if (std::ranges::is_sorted(numbers)) return loaded;
  Buffer<uint32_t> order = RowRange(0, table.row_count);
  std::ranges::sort(order, {}, [&](uint32_t row) {
    Work::PollSometimes();
    return numbers[row];
  });
  for (Vector& column : table.columns) column = column.Gather(order);
  return loaded;
}

absl::StatusOr<LoadedRows> StoredRows::LoadFirst(size_t row_count) const {
  size_t end = 0;
  for (size_t taken = 0; end < blocks_.size() && taken < row_count; ++end) {
    taken += blocks_[end].place.row_count;
  }
  return Load(file_, std::span(blocks_).first(end));
}

absl::Status StoredRows::ForEachBatchOf(size_t column,
                                        absl::FunctionRef<void(const Vector&)> visit) const {
  for (const Block& block : blocks_) {
    TC_ASSIGN_OR_RETURN(const Vector values, Read(file_, block, column));
    visit(values);
  }
  return absl::OkStatus();
}

uint32_t BucketedRows::CountFor(size_t bytes, const Job& job) {
  constexpr size_t kMaxCount = 1 << 16;
  const size_t each = std::min(job.resources().max_memory_bytes / 3, size_t{128} << 20);
  return static_cast<uint32_t>(std::min(bytes / (each + 1) + 1, kMaxCount));
}

absl::StatusOr<std::unique_ptr<BucketedRows>> BucketedRows::Of(const StoredRows& rows,
                                                               uint32_t count, Hasher hash) {
  auto copy = std::make_unique<BucketedRows>(rows, count);
  TC_RETURN_IF_ERROR(copy->charge_.Add(count * sizeof(std::vector<Block>)));
  std::vector<std::span<const Block>> chunks;
  for (std::span<const Block> left = rows.blocks_; !left.empty();) {
    size_t end = 1;
    for (size_t bytes = left[0].bytes; end < left.size(); ++end) {
      bytes += left[end].bytes;
      if (bytes > ChunkBytes(rows.job_)) break;
    }
    chunks.push_back(left.first(end));
    left = left.subspan(end);
  }
  TC_RETURN_IF_ERROR(RunTasks(chunks.size(), rows.job_,
                              [&](size_t i) { return copy->Scatter(chunks[i], i, hash); }));
  for (std::vector<Block>& blocks : copy->buckets_) std::ranges::sort(blocks, {}, &Block::piece);
  return copy;
}

absl::Status BucketedRows::Scatter(std::span<const Block> blocks, size_t piece, Hasher hash) {
  Charge charge(rows_.job_.budget());
  std::vector<std::vector<uint32_t>> members(buckets_.size());
  std::vector<std::vector<Vector>> parts(rows_.types_.size() + 1);
  uint32_t next_row = 0;
  for (const Block& block : blocks) {
    TC_RETURN_IF_ERROR(charge.Add(block.bytes + block.bytes / 2));
    TC_ASSIGN_OR_RETURN(Batch batch, rows_.Read(rows_.file_, block));
    std::vector<uint32_t> hashes(batch.row_count);
    TC_RETURN_IF_ERROR(hash(batch, hashes));
    for (const uint32_t each : hashes) members[each % members.size()].push_back(next_row++);
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(std::move(batch.columns[i]));
  }
  Batch chunk{next_row};
  chunk.columns.reserve(parts.size());
  for (std::vector<Vector>& column : parts) {
    chunk.columns.push_back(Concatenate(column, column[0].type));
    column.clear();
  }
  for (size_t bucket = 0; bucket < members.size(); ++bucket) {
    if (members[bucket].empty()) continue;
    TC_ASSIGN_OR_RETURN(const Block block,
                        StoredRows::Write(chunk.Gather(members[bucket]), piece, file_));
    const std::scoped_lock lock(mutex_);
    TC_RETURN_IF_ERROR(charge_.Add(sizeof(Block)));
    buckets_[bucket].push_back(block);
  }
  return absl::OkStatus();
}

absl::Status BucketedRows::ForEachBatch(uint32_t bucket,
                                        absl::FunctionRef<absl::Status(const Batch&)> visit) const {
  for (const Block& block : buckets_[bucket]) {
    Charge charge(rows_.job_.budget());
    TC_RETURN_IF_ERROR(charge.Add(block.bytes));
    TC_ASSIGN_OR_RETURN(const Batch rows, rows_.Read(file_, block));
    for (size_t start = 0; start < rows.row_count; start += kBatchRows) {
      TC_RETURN_IF_ERROR(visit(rows.Slice(start, std::min(kBatchRows, rows.row_count - start))));
    }
  }
  return absl::OkStatus();
}

}  // namespace tablecheck::query
