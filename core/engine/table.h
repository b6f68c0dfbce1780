// Rows that are held in memory, for a join, a sort or a verdict.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/job.h"
#include "core/engine/vector.h"

namespace tablecheck {

// One batch of any length and with no codes, whose columns own their text and their charges.
using Table = Batch;

// Takes batches from many threads, which are numbered from 0. Each gives its pieces in rising
// order, and the rows of all of them have one order, by piece, whichever thread had which. The
// batch need last only for the call, and an error's RowOf is a row of it.
using Sink = std::function<absl::Status(int thread, uint32_t piece, const Batch&)>;

// Each stands for the same decimal as before.
Vector AsDoubles(const Vector& floats);

// The parts have no codes, and the result keeps their owners.
Vector Concatenate(std::span<const Vector> parts, Type type);
// The bytes of its text, or of its fractions' digits.
size_t HeapBytes(const Vector& vector);
// The same values, charged for as long as they or any copy last.
absl::StatusOr<Vector> Charged(Vector vector, Budget& budget);
// Some rows of a table, as a table.
absl::StatusOr<Table> SelectRows(const Table& table, Selection rows, Budget& budget);

class TableBuilder {
 public:
  // `job` must outlive it and its table.
  TableBuilder(std::vector<Type> types, Job& job);
  TableBuilder(TableBuilder&&) noexcept;
  TableBuilder& operator=(TableBuilder&&) noexcept;
  ~TableBuilder();

  // As a Sink.
  absl::Status Add(int thread, uint32_t piece, const Batch& batch);
  Sink sink() { return std::bind_front(&TableBuilder::Add, this); }
  absl::StatusOr<Table> Finish() &&;

 private:
  struct Share;

  std::vector<Type> types_;
  Job* job_;
  std::vector<Share> shares_;
};

// Gives `sink` the batches that `rows` makes of each range of 0 to `row_count`, on many threads.
using RowsAt = std::function<absl::StatusOr<Batch>(size_t start, size_t size)>;
absl::Status ScanRows(size_t row_count, const RowsAt& rows, const Sink& sink, const Job& job,
                      uint32_t& piece_count);
// The same, for batches of one column, which it puts together.
absl::StatusOr<Vector> BuildColumn(Type type, size_t row_count, const RowsAt& rows, Job& job);

}  // namespace tablecheck
