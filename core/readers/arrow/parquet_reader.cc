#include "core/readers/arrow/parquet_reader.h"

#include <parquet/file_reader.h>
#include <parquet/schema.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/readers/arrow/bounded_pool.h"
#include "core/readers/arrow/guarded.h"
#include "core/readers/arrow/parquet_chunk.h"
#include "core/readers/arrow/parquet_schema.h"

namespace tablecheck {
namespace {

using Footer = std::shared_ptr<parquet::FileMetaData>;

constexpr int64_t kReadBufferBytes = 64 << 10;
constexpr uint32_t kMaxKeptFooterBytes = 256 << 10;

parquet::ReaderProperties ReadingWith(BoundedPool& pool) {
  parquet::ReaderProperties options(&pool);
  options.enable_buffered_stream();  // Otherwise memory would follow the row groups' size.
  options.set_buffer_size(kReadBufferBytes);
  options.set_page_checksum_verification(true);
  // Each element of a list in the footer is built before it is read, and may take this much.
  constexpr int64_t kElementBytes = 1024;
  if (Work::resources().max_batch_bytes) {
    options.set_thrift_container_size_limit(static_cast<int32_t>(MaxArrowBytes() / kElementBytes));
  }
  return options;
}

// With no `footer`, it reads the file's.
std::unique_ptr<parquet::ParquetFileReader> OpenWith(const SeekableFile& file, BoundedPool& pool,
                                                     Footer footer) {
  return parquet::ParquetFileReader::Open(std::make_shared<ArrowFile>(file, pool),
                                          ReadingWith(pool), std::move(footer));
}

template <typename... Parts>
absl::Status Corrupt(const Parts&... parts) {
  return FromArrow(arrow::Status::Invalid(absl::StrCat(parts...)));
}

// A footer is parsed in one go, outside the pool, and grows many times over.
absl::Status CheckFooterSize(const SeekableFile& file) {
  constexpr int64_t kGrowth = 16;
  struct {
    uint32_t size = 0;
    std::array<char, 4> signature{};
  } end;
  if (!Work::resources().max_batch_bytes || file.size() < int64_t{sizeof(end)}) {
    return absl::OkStatus();
  }
  TC_RETURN_IF_ERROR(
      file.ReadAt(file.size() - int64_t{sizeof(end)}, {reinterpret_cast<char*>(&end), sizeof(end)})
          .status());
  if (end.size <= MaxArrowBytes() / kGrowth || end.size > file.size()) return absl::OkStatus();
  return Refusal(kLimitExceeded, "",
                 absl::StrCat("its footer may take at most ", MaxArrowBytes() / kGrowth,
                              " bytes here; write it with fewer row groups"));
}

// The footer gives the number of rows three times over: for the file, each group and each chunk.
absl::Status CheckRowCounts(const parquet::FileMetaData& footer, const std::vector<int>& leaves) {
  int64_t total = 0;
  for (int index = 0; index < footer.num_row_groups(); ++index) {
    const auto group = footer.RowGroup(index);
    if (group->num_rows() < 0 || __builtin_add_overflow(total, group->num_rows(), &total)) {
      return Corrupt("a row group has ", group->num_rows(), " rows");
    }
    for (const int leaf : leaves) {
      const auto chunk = group->ColumnChunk(leaf);
      if (!chunk->file_path().empty()) return Corrupt("its rows are in other files");
      if (chunk->num_values() != group->num_rows()) {
        return Corrupt("column ", Quote(footer.schema()->Column(leaf)->name()), " has ",
                       chunk->num_values(), " values in a group of ", group->num_rows(), " rows");
      }
    }
  }
  if (total != footer.num_rows()) {
    return Corrupt("it has ", total, " rows but its footer says ", footer.num_rows());
  }
  return absl::OkStatus();
}

// When no column is read, the first that has one value for each row vouches for their number.
std::vector<int> FirstFlatLeaf(const parquet::SchemaDescriptor& schema) {
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
    if (schema.Column(leaf)->max_repetition_level() == 0) return {leaf};
  }
  return {};
}

// What the scanners of a file share. A piece is a row group.
struct ParquetTable {
  std::unique_ptr<SeekableFile> file;
  Footer footer;
  Projection projection;
  std::vector<int> leaves;  // Of the projection's sources.
  int groups_taken = 0;
  int64_t rows_taken = 0;
};

// The wanted columns of one row group, side by side, though each one's pages end at other rows.
class GroupRows {
 public:
  GroupRows(const ParquetTable& table, int index, BoundedPool& pool)
      : table_(table),
        file_(OpenWith(*table.file, pool, table.footer)),
        group_(file_->RowGroup(index)),
        unread_(table.leaves.size()) {
    GroupSource source{*group_, std::make_shared<ArrowFile>(*table.file, pool), ReadingWith(pool),
                       table.footer->writer_version()};
    for (size_t i = 0; i < table.leaves.size(); ++i) {
      const Meaning meaning = table.projection.sources()[i].meaning;
      chunks_.push_back(ChunkReader::Open(source, table.leaves[i], meaning));
    }
  }

  // Puts 1 to `max_rows` rows in `vectors`, and says how many. They last until the next call.
  absl::StatusOr<size_t> Next(size_t max_rows, std::span<Vector> vectors) {
    size_t count = max_rows;
    for (size_t i = 0; i < chunks_.size(); ++i) {
      if (unread_[i].size() == 0) {
        if (!chunks_[i]->HasNext()) return WrongCount(i, "few");
        unread_[i] = chunks_[i]->Read(max_rows);
      }
      count = std::min(count, unread_[i].size());
    }
    for (size_t i = 0; i < chunks_.size(); ++i) {
      vectors[i] = unread_[i].Slice(0, count);
      unread_[i] = unread_[i].Slice(count, unread_[i].size() - count);
    }
    return count;
  }

  absl::Status CheckEnded() {
    for (size_t i = 0; i < chunks_.size(); ++i) {
      if (chunks_[i]->HasNext()) return WrongCount(i, "many");
    }
    return absl::OkStatus();
  }

 private:
  absl::Status WrongCount(size_t source, std::string_view how) const {
    return Corrupt("column ", Quote(table_.footer->schema()->Column(table_.leaves[source])->name()),
                   " has too ", how, " values for its row group");
  }

  const ParquetTable& table_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  std::vector<std::unique_ptr<ChunkReader>> chunks_;
  std::vector<Vector> unread_;
};

class ParquetScanner final : public Scanner {
 public:
  explicit ParquetScanner(ParquetTable& table) : table_(table) {}

  absl::StatusOr<bool> Take() override {
    // The chunks of an empty group need not point anywhere.
    for (row_count_ = 0; row_count_ == 0;) {
      if (table_.groups_taken == table_.footer->num_row_groups()) return false;
      group_ = table_.groups_taken++;
      row_count_ = table_.footer->RowGroup(group_)->num_rows();
    }
    first_row_ = table_.rows_taken;
    table_.rows_taken += row_count_;
    return true;
  }

  absl::Status Scan(BatchSink sink) override {
    // Each group has the whole limit, so it does not matter what else is being read.
    BoundedPool pool;
    std::optional<GroupRows> rows;
    TC_RETURN_IF_ERROR(Guarded([&] {
      rows.emplace(table_, group_, pool);
      return absl::OkStatus();
    }));
    std::vector<Vector> vectors(table_.leaves.size());
    for (int64_t row = 0; row < row_count_;) {
      // Stopping at multiples of a batch brings the columns back into step after a page's end.
      const size_t max_rows = std::min<size_t>(kBatchRows - row % kBatchRows, row_count_ - row);
      TC_ASSIGN_OR_RETURN(const size_t count,
                          Guarded([&] { return rows->Next(max_rows, vectors); }));
      TC_RETURN_IF_ERROR(table_.projection.Deliver(vectors, first_row_ + row, count, sink));
      row += static_cast<int64_t>(count);
      table_.file->Advance(static_cast<int64_t>(count), table_.footer->num_rows());
    }
    return Guarded([&] { return rows->CheckEnded(); });
  }

 private:
  ParquetTable& table_;
  int group_ = 0;
  int64_t first_row_ = 0;
  int64_t row_count_ = 0;
};

class ParquetReader final : public TableReader {
 public:
  explicit ParquetReader(ParquetTable table) : table_(std::move(table)) {}

  std::vector<Type> types() const override { return table_.projection.types(); }
  std::optional<int> places(size_t column) const override {
    return table_.projection.places(column);
  }
  NumberKind number_kind(size_t column) const override {
    return table_.projection.number_kind(column);
  }
  std::optional<int64_t> row_count() const override { return table_.footer->num_rows(); }
  std::unique_ptr<Scanner> NewScanner() override {
    return std::make_unique<ParquetScanner>(table_);
  }

 private:
  ParquetTable table_;
};

}  // namespace

OpenedReader OpenParquet(std::unique_ptr<SeekableFile> file, Columns& columns,
                         std::shared_ptr<void>* kept_footer) {
  TC_RETURN_IF_ERROR(CheckFooterSize(*file));
  return Guarded([&]() -> OpenedReader {
    BoundedPool pool;
    auto footer =
        kept_footer ? std::static_pointer_cast<parquet::FileMetaData>(*kept_footer) : nullptr;
    if (footer == nullptr) footer = OpenWith(*file, pool, nullptr)->metadata();
    if (kept_footer != nullptr && footer->size() <= kMaxKeptFooterBytes) *kept_footer = footer;
    TC_ASSIGN_OR_RETURN(
        Projection projection,
        Projection::Choose(ColumnsOf(*footer), footer->key_value_metadata().get(), columns));
    const parquet::SchemaDescriptor& schema = *footer->schema();
    std::vector<int> leaves;
    for (int leaf = 0; const Projection::Source& source : projection.sources()) {
      // By identity, as a name may be repeated or look like a nested column's path.
      const parquet::schema::Node* const node = schema.group_node()->field(source.position).get();
      while (schema.Column(leaf)->schema_node().get() != node) ++leaf;
      leaves.push_back(leaf);
    }
    TC_RETURN_IF_ERROR(CheckRowCounts(*footer, leaves.empty() ? FirstFlatLeaf(schema) : leaves));
    TC_RETURN_IF_ERROR(projection.CheckRowCount(footer->num_rows()));
    return std::make_unique<ParquetReader>(
        ParquetTable{std::move(file), footer, std::move(projection), std::move(leaves)});
  });
}

}  // namespace tablecheck
