// A page of dictionary indices. The library's decoder gives two bytes for each row's null, and has
// a large cost for each run. This throws at a corrupt page, as that does.
#pragma once

#include <parquet/column_page.h>
#include <parquet/exception.h>
#include <parquet/schema.h>

#include <span>

#include "core/engine/vector.h"

namespace tablecheck {

inline void Require(bool condition, const char* fault) {
  if (!condition) throw parquet::ParquetException(fault);
}

// Numbers of one width, in runs that are either one number repeated or several packed together.
class HybridRuns {
 public:
  static constexpr size_t kSlackBytes = 64;

  HybridRuns() = default;
  HybridRuns(std::span<const uint8_t> bytes, size_t width) : rest_(bytes), width_(width) {}

  // Passes over `count` numbers if they are one run of `number`.
  bool Skip(size_t count, uint32_t number);
  // It may write kSlackBytes more. Bytes are only for a width of 1.
  template <typename T>
  void Read(T* out, size_t count);

 private:
  void StartRun();
  uint32_t PackedAt(size_t index) const;

  std::span<const uint8_t> rest_;
  size_t width_ = 0;
  size_t left_ = 0;  // Of the run.
  uint32_t repeated_ = 0;
  const uint8_t* packed_ = nullptr;
  size_t index_ = 0;  // Among those.
};

// It borrows the page's bytes.
class IndexPage {
 public:
  struct Rows {
    Buffer<uint32_t> codes;
    Flags valid;
  };

  static bool HasIndices(const parquet::DataPage& page);
  // False for one whose nulls are in a deprecated encoding.
  static bool CanRead(const parquet::DataPage& page, const parquet::ColumnDescriptor& column);

  IndexPage(const parquet::DataPage& page, const parquet::ColumnDescriptor& column);

  // At most kBatchRows. A null row gets `entry_count` for its code.
  Rows Read(size_t row_count, uint32_t entry_count);

 private:
  bool may_have_nulls_;
  HybridRuns levels_;
  HybridRuns indices_;
};

}  // namespace tablecheck
