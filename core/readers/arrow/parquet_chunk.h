// One column of one row group, as vectors. Like the Parquet library, this throws at a corrupt file.
#pragma once

#include <parquet/file_reader.h>

#include <memory>

#include "core/readers/arrow/parquet_pages.h"
#include "core/readers/arrow/stored_values.h"

namespace tablecheck {

class ChunkReader {
 public:
  // `leaf` is a column at the top of the schema, with that meaning. The group must outlive this.
  static std::unique_ptr<ChunkReader> Open(GroupSource& source, int leaf, Meaning meaning);
  virtual ~ChunkReader() = default;

  virtual bool HasNext() = 0;
  // Call after HasNext. It gives 1 to `max_rows` rows, fewer where a page ends. Their text lasts
  // until the next call of either, which may drop that page.
  virtual Vector Read(size_t max_rows) = 0;
};

}  // namespace tablecheck
