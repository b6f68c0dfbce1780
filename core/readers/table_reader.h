// A table of any size, read a block at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/values/cell.h"

namespace tablecheck {

// Remarks for the reply. Each is kept once and in sorted order, so timing cannot change them.
class Notes {
 public:
  void Add(std::string note) {
    const std::scoped_lock lock(mutex_);
    notes_.insert(std::move(note));
  }
  // Only once reading is over.
  const std::set<std::string>& all() const { return notes_; }

 private:
  std::mutex mutex_;
  std::set<std::string> notes_;
};

// Consecutive rows. It may refer to its reader, which must outlive it.
class Block {
 public:
  virtual ~Block() = default;

  // Fills `cells` and `row_count`, alongside other blocks doing the same. On an error they hold
  // the rows that come before it.
  virtual absl::Status Decode() = 0;
  // Called after Decode, for one block at a time and in the table's order.
  virtual void Commit() {}
  // Where a row is, such as "line 12". It may be slow.
  virtual std::string Place(size_t row) const = 0;

  size_t row_count = 0;
  std::vector<Cell> cells;  // Row after row, one for each wanted column.
};

class TableReader {
 public:
  virtual ~TableReader() = default;
  // The next block, not yet decoded; null at the end. One call at a time.
  virtual absl::StatusOr<std::unique_ptr<Block>> Next() = 0;
  // Whether Next has room while earlier blocks are still alive.
  virtual bool MayReadAhead() const { return true; }
  // Called once every block has been committed.
  virtual absl::Status Finish() { return absl::OkStatus(); }
  // After that: whether a row was left out for being empty, which is also how nulls are written.
  virtual bool SkippedRowOfNulls() const { return false; }
};

struct Pace {
  int threads = 1;
  // How much text makes a block. It never changes a reply.
  size_t block_bytes = 0;
  // Asked before each block, from any thread.
  std::function<bool()> is_cancelled = [] { return false; };
};

// Does what it can with a decoded block, alongside other calls, and gives the rest of its work. It
// may change the cells.
using BlockSink = absl::FunctionRef<absl::AnyInvocable<absl::Status()>(Block&)>;

// Decodes blocks in parallel, but finishes them one at a time and in order. So the first error and
// the first-seen order of groups are the same for any number of threads.
absl::Status ReadBlocks(TableReader& reader, const Pace& pace, BlockSink sink);

}  // namespace tablecheck
