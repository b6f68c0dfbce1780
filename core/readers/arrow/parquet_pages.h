// The pages of one column chunk, decompressed. It throws, as the Parquet library does.
#pragma once

#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

namespace tablecheck {

// What a row group is read from. The group and the pool must outlive its pages.
struct GroupSource {
  parquet::RowGroupReader& group;
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  parquet::ReaderProperties options;
  const parquet::ApplicationVersion& writer;
};

std::unique_ptr<parquet::PageReader> OpenPages(GroupSource& source, int leaf);

}  // namespace tablecheck
