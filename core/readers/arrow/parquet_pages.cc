#include "core/readers/arrow/parquet_pages.h"

#include <arrow/io/interfaces.h>
#include <parquet/column_page.h>

#include "core/readers/arrow/snappy.h"

namespace tablecheck {
namespace {

// The library finds each page and verifies its checksum, but is told that it is not compressed.
class SnappyPages final : public parquet::PageReader {
 public:
  SnappyPages(GroupSource& source, int leaf, std::unique_ptr<parquet::PageReader> stored)
      : group_(source.group),
        leaf_(leaf),
        pages_(std::move(stored)),
        buffer_(parquet::AllocateBuffer(source.options.memory_pool())) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    std::shared_ptr<parquet::Page> page = pages_->NextPage();
    if (page == nullptr || is_left_to_library_) return page;
    ++page_count_;
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      const auto& own = static_cast<const parquet::DictionaryPage&>(*page);
      return std::make_shared<parquet::DictionaryPage>(Expand(own), own.num_values(),
                                                       own.encoding(), own.is_sorted());
    }
    if (page->type() == parquet::PageType::DATA_PAGE) {
      const auto& own = static_cast<const parquet::DataPageV1&>(*page);
      const std::shared_ptr<arrow::Buffer> bytes = Expand(own);
      if (bytes->size() != own.uncompressed_size()) {
        throw parquet::ParquetException("a page is not of the size that it states");
      }
      return std::make_shared<parquet::DataPageV1>(
          bytes, own.num_values(), own.encoding(), own.definition_level_encoding(),
          own.repetition_level_encoding(), own.uncompressed_size());
    }
    // Writers differ on which parts of a newer page are compressed, and the library knows how.
    is_left_to_library_ = true;
    pages_ = group_.GetColumnPageReader(leaf_);
    for (; page_count_ > 0; --page_count_) page = pages_->NextPage();
    return page;
  }
  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

 private:
  std::shared_ptr<arrow::Buffer> Expand(const parquet::Page& page) {
    std::span<const uint8_t> bytes(page.data(), page.size());
    const std::optional<uint32_t> size = bytes.empty() ? 0 : TakeSnappySize(bytes);
    if (size) {
      PARQUET_THROW_NOT_OK(buffer_->Resize(*size + kSnappySlackBytes, /*shrink_to_fit=*/false));
    }
    if (!size || !ExpandSnappy(bytes, {buffer_->mutable_data(), *size})) {
      throw parquet::ParquetException("a page is not sound Snappy");
    }
    return arrow::SliceBuffer(buffer_, 0, *size);
  }

  parquet::RowGroupReader& group_;
  int leaf_;
  std::unique_ptr<parquet::PageReader> pages_;
  std::shared_ptr<arrow::ResizableBuffer> buffer_;
  int64_t page_count_ = 0;
  bool is_left_to_library_ = false;
};

}  // namespace

std::unique_ptr<parquet::PageReader> OpenPages(GroupSource& source, int leaf) {
  const auto chunk = source.group.metadata()->ColumnChunk(leaf);
  int64_t start = chunk->data_page_offset();
  if (chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0) {
    start = std::min(start, chunk->dictionary_page_offset());
  }
  const int64_t size = chunk->total_compressed_size();
  const bool is_usual =
      chunk->compression() == parquet::Compression::SNAPPY && !chunk->crypto_metadata() &&
      start >= 0 && size >= 0 && size <= source.file->GetSize().ValueOr(0) - start &&
      !source.writer.VersionLt(parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION());
  if (!is_usual) return source.group.GetColumnPageReader(leaf);
  return std::make_unique<SnappyPages>(
      source, leaf,
      parquet::PageReader::Open(source.options.GetStream(source.file, start, size),
                                chunk->num_values(), parquet::Compression::UNCOMPRESSED,
                                source.options, *source.group.metadata()->schema()->Column(leaf)));
}

}  // namespace tablecheck
