// Rows that wait on disk: as they came, and then by bucket.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/engine/batch_file.h"
#include "core/engine/table.h"

namespace tablecheck::query {

// Some rows in memory. A last column has their numbers, which rise.
struct LoadedRows {
  Table table;
  std::shared_ptr<Charge> charge;
};

// Each row has a number, which is its place among them all unless it came with one. What is read
// has those in a last column, and has the scales that one table of all the rows would have.
class StoredRows {
 public:
  enum class Numbers : uint8_t { kByPlace, kGiven };

  // `types` leaves out the numbers. `job` must outlive it.
  StoredRows(std::vector<Type> types, Numbers numbers, Job& job);

  // As a Sink.
  absl::Status Add(int thread, uint32_t piece, const Batch& batch);
  Sink sink() { return std::bind_front(&StoredRows::Add, this); }
  // Between the last of those and all the rest.
  void Finish();

  const std::vector<Type>& types() const { return types_; }
  size_t row_count() const { return row_count_; }
  // That they would take in memory.
  size_t bytes() const { return bytes_; }

  Table NoRows() const;
  // At least that many, if there are as many.
  absl::StatusOr<LoadedRows> LoadFirst(size_t row_count) const;
  absl::Status ForEachBatchOf(size_t column, absl::FunctionRef<void(const Vector&)> visit) const;

 private:
  friend class BucketedRows;

  struct Block {
    BatchFile::Place place;
    size_t bytes = 0;
    size_t piece = 0;
    int64_t first_number = -1;  // Unless it has its numbers.
  };

  static absl::StatusOr<Block> Write(const Batch& batch, size_t piece, BatchFile& file);
  absl::StatusOr<Vector> Read(const BatchFile& file, const Block& block, size_t column) const;
  absl::StatusOr<Batch> Read(const BatchFile& file, const Block& block) const;
  absl::StatusOr<LoadedRows> Load(const BatchFile& file, std::span<const Block> blocks) const;

  std::vector<Type> types_;
  Numbers numbers_;
  Job& job_;
  BatchFile file_;
  std::mutex mutex_;  // For the rest, while rows are added.
  Charge charge_;
  std::vector<Block> blocks_;
  std::vector<int32_t> scales_;
  size_t row_count_ = 0;
  size_t bytes_ = 0;
};

// A copy of stored rows, which must outlive it.
class BucketedRows {
 public:
  // Mixes a batch's keys into its rows' hashes. It is called from many threads.
  using Hasher = absl::FunctionRef<absl::Status(const Batch&, std::span<uint32_t> hashes)>;

  // Enough that one bucket of so many bytes in all leaves most of the job's memory free.
  static uint32_t CountFor(size_t bytes, const Job& job);
  static absl::StatusOr<std::unique_ptr<BucketedRows>> Of(const StoredRows& rows, uint32_t count,
                                                          Hasher hash);

  BucketedRows(const StoredRows& rows, uint32_t count)
      : rows_(rows), charge_(rows.job_.budget()), buckets_(count) {}

  absl::StatusOr<LoadedRows> Load(uint32_t bucket) const {
    return rows_.Load(file_, buckets_[bucket]);
  }
  // For a bucket that need not fit in memory.
  absl::Status ForEachBatch(uint32_t bucket,
                            absl::FunctionRef<absl::Status(const Batch&)> visit) const;

 private:
  using Block = StoredRows::Block;

  absl::Status Scatter(std::span<const Block> blocks, size_t piece, Hasher hash);

  const StoredRows& rows_;
  BatchFile file_;
  std::mutex mutex_;  // For the rest, while rows are scattered.
  Charge charge_;
  std::vector<std::vector<Block>> buckets_;
};

}  // namespace tablecheck::query
