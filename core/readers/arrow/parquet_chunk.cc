#include "core/readers/arrow/parquet_chunk.h"

#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/encoding.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>
#include <deque>

#include "core/readers/arrow/parquet_indices.h"

namespace tablecheck {
namespace {

using parquet::ColumnDescriptor;

// Hands the library the pages that are left to it.
class PageQueue final : public parquet::PageReader {
 public:
  std::shared_ptr<parquet::Page> NextPage() override {
    if (pages.empty()) return nullptr;
    std::shared_ptr<parquet::Page> page = std::move(pages.front());
    pages.pop_front();
    return page;
  }
  void set_max_page_header_size(uint32_t /*size*/) override {}

  std::deque<std::shared_ptr<parquet::Page>> pages;
};

// Turns the values of one column into vectors. A null row's value is all zeros.
class Converter {
 public:
  Converter(const ColumnDescriptor& column, Meaning meaning)
      : meaning_(meaning), width_(column.type_length()) {
    const auto* integer = dynamic_cast<const parquet::IntLogicalType*>(column.logical_type().get());
    is_unsigned_ = integer != nullptr && !integer->is_signed();
  }

  Vector operator()(const Buffer<bool>& values, const Flags& valid) const {
    return {Type::kBoolean, Each<uint8_t>(values, std::identity()), valid};
  }

  template <std::floating_point Float>
  Vector operator()(const Buffer<Float>& values, const Flags& valid) const {
    return {Type::kFloat, values, valid};
  }

  Vector operator()(const Buffer<int32_t>& values, const Flags& valid) const {
    if (meaning_.type == Type::kDate) {
      return Units(Each<int64_t>(values, [](int32_t days) { return days * kSecondsPerDay; }),
                   valid);
    }
    if (is_unsigned_) {
      return Units(Each<int64_t>(values, [](uint32_t value) { return value; }), valid);
    }
    return Units(Each<int64_t>(values, std::identity()), valid);
  }

  Vector operator()(const Buffer<int64_t>& values, const Flags& valid) const {
    if (!is_unsigned_) return Units(values, valid);
    return OfWideUnits(meaning_, Each<Int128>(values, [](uint64_t value) { return value; }), valid);
  }

  Vector operator()(const Buffer<parquet::Int96>& values, const Flags& valid) const {
    const auto nanos_at = [&](size_t row) {
      const auto& [low, high, day] = values[row].value;
      const auto nanos = static_cast<int64_t>(uint64_t{high} << 32 | low);
      // Some writers count back from midnight. A negative day is an overflow in Spark.
      Require(nanos > -parquet::kNanosecondsPerDay && nanos < parquet::kNanosecondsPerDay &&
                  day <= INT32_MAX,
              "an INT96 timestamp is out of range");
      return (Int128{day} - parquet::kJulianToUnixEpochDays) * parquet::kNanosecondsPerDay + nanos;
    };
    return OfWideUnits(meaning_, ValuesOf<Int128>(values.size(), valid, nanos_at), valid);
  }

  Vector operator()(const Buffer<parquet::ByteArray>& values, const Flags& valid) {
    return OfBytes(values.size(), valid,
                   [data = values.data()](size_t row) { return std::string_view(data[row]); });
  }

  Vector operator()(const Buffer<parquet::FixedLenByteArray>& values, const Flags& valid) {
    return OfBytes(values.size(), valid, [data = values.data(), width = width_](size_t row) {
      return std::string_view(reinterpret_cast<const char*>(data[row].ptr), width);
    });
  }

 private:
  template <typename T, typename Stored, typename Convert>
  static Buffer<T> Each(const Buffer<Stored>& values, Convert convert) {
    return ValuesOf<T>(values.size(), {},
                       [&, data = values.data()](size_t row) { return convert(data[row]); });
  }

  Vector Units(const Buffer<int64_t>& units, const Flags& valid) const {
    if (meaning_.type == Type::kTime) {
      const Int128 day = kSecondsPerDay * kPowersOfTen[meaning_.scale];
      Require(std::ranges::all_of(units, [&](int64_t time) { return time >= 0 && time <= day; }),
              "a time of day is out of range");
    }
    return {meaning_.type, units, valid, meaning_.scale};
  }

  template <typename RowBytes>
  Vector OfBytes(size_t size, const Flags& valid, RowBytes bytes_at) {
    if (meaning_.is_uuid) return OfUuids(size, valid, bytes_at, text_);
    if (meaning_.type == Type::kNumber) {
      return OfDecimals<std::endian::big>(meaning_.scale, size, valid, [&](size_t row) {
        const std::string_view bytes = bytes_at(row);
        Require(!bytes.empty() && bytes.size() <= kMaxDecimalBytes,
                "a DECIMAL has no digits, or over 1,000");
        return bytes;
      });
    }
    if (meaning_.type == Type::kFloat) {
      const auto half_at = [&](size_t row) {
        uint16_t bits = 0;
        std::memcpy(&bits, bytes_at(row).data(), sizeof(bits));
        return WidenHalf(bits);
      };
      return {Type::kFloat, ValuesOf<double>(size, valid, half_at), valid};
    }
    const auto cell_at = [&](size_t row) { return Cell::Text(bytes_at(row)); };
    return {Type::kText, ValuesOf<Cell>(size, valid, cell_at), valid};
  }

  Meaning meaning_;
  size_t width_;
  bool is_unsigned_ = false;
  std::string text_;  // What the latest UUIDs borrow.
};

template <typename Physical>
class TypedChunkReader final : public ChunkReader {
  using Stored = Physical::c_type;

 public:
  TypedChunkReader(GroupSource& source, int leaf, Meaning meaning)
      : column_(*source.group.metadata()->schema()->Column(leaf)),
        meaning_(meaning),
        convert_(column_, meaning),
        max_entries_(std::min(source.group.metadata()->num_rows(), kMaxDictionaryEntries)),
        pool_(source.options.memory_pool()),
        pages_(OpenPages(source, leaf)) {
    auto queue = std::make_unique<PageQueue>();
    queue_ = queue.get();
    reader_ = std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(
        parquet::ColumnReader::Make(&column_, std::move(queue), pool_));
  }

  // A writer may give up its dictionary part of the way through a chunk.
  bool HasNext() override {
    while (rows_left_ == 0) {
      page_ = pages_->NextPage();
      if (page_ == nullptr) return false;
      if (page_->type() == parquet::PageType::DICTIONARY_PAGE) {
        KeepDictionary(static_cast<const parquet::DictionaryPage&>(*page_));
      } else if (page_->type() == parquet::PageType::DATA_PAGE ||
                 page_->type() == parquet::PageType::DATA_PAGE_V2) {
        Start(static_cast<const parquet::DataPage&>(*page_));
      }
    }
    return true;
  }

  Vector Read(size_t max_rows) override {
    max_rows = std::min(max_rows, rows_left_);
    Vector values = indices_ ? ReadIndexed(max_rows) : ReadByLibrary(max_rows);
    rows_left_ -= values.size();
    return values;
  }

 private:
  // The next page may take this one's memory.
  void KeepDictionary(const parquet::DictionaryPage& page) {
    Require(dictionary_ == nullptr, "a column has two dictionaries");
    Require(page.encoding() == parquet::Encoding::PLAIN ||
                page.encoding() == parquet::Encoding::PLAIN_DICTIONARY,
            "a dictionary is not plain");
    Require(page.num_values() >= 0 && page.num_values() <= int64_t{page.size()} * 8,
            "a dictionary has too few values");
    entry_count_ = page.num_values();
    PARQUET_ASSIGN_OR_THROW(const auto bytes, page.buffer()->CopySlice(0, page.size(), pool_));
    dictionary_page_ =
        std::make_shared<parquet::DictionaryPage>(bytes, entry_count_, page.encoding());
    dictionary_ = parquet::AllocateBuffer(pool_, (int64_t{entry_count_} + 1) * sizeof(Stored));
    auto* const entries = dictionary_->template mutable_data_as<Stored>();
    const auto decoder =
        parquet::MakeTypedDecoder<Physical>(parquet::Encoding::PLAIN, &column_, pool_);
    decoder->SetData(entry_count_, bytes->data(), page.size());
    Require(decoder->Decode(entries, entry_count_) == entry_count_,
            "a dictionary has too few values");
    entries[entry_count_] = Stored{};
  }

  void Start(const parquet::DataPage& page) {
    Require(page.num_values() >= 0, "a page has too few values");
    rows_left_ = page.num_values();
    indices_.reset();
    if (rows_left_ == 0) return;
    if (IndexPage::CanRead(page, column_) && meaning_.type != Type::kUntyped) {
      Require(dictionary_ != nullptr, "a page has indices and no dictionary");
      indices_.emplace(page, column_);
      return;
    }
    if (IndexPage::HasIndices(page) && !std::exchange(has_shared_dictionary_, true) &&
        dictionary_page_) {
      queue_->pages.push_back(dictionary_page_);
    }
    queue_->pages.push_back(page_);
  }

  Vector ReadByLibrary(size_t max_rows) {
    Buffer<Stored> values(max_rows);
    int64_t value_count = 0;
    const int64_t row_count = reader_->ReadBatch(static_cast<int64_t>(max_rows), levels_.data(),
                                                 nullptr, values.data(), &value_count);
    const Flags valid = Validity(row_count, value_count);
    if (meaning_.type == Type::kUntyped) {
      Require(value_count == 0, "a column of nulls has a value");
      return Vector::Nulls(Type::kUntyped, row_count);
    }
    Spread(values.data(), value_count, valid, Stored{});
    return convert_(values.Slice(0, row_count), valid);
  }

  // Rows stay codes, so that a filter or a join works on each value once.
  Vector ReadIndexed(size_t row_count) {
    const IndexPage::Rows rows = indices_.value().Read(row_count, entry_count_);
    const auto* const dictionary = dictionary_->template data_as<Stored>();
    // UUIDs borrow what the next conversion replaces.
    if (entry_count_ > max_entries_ || meaning_.is_uuid) {
      const auto picked = [dictionary, codes = rows.codes.data()](size_t row) {
        return dictionary[codes[row]];
      };
      return convert_(ValuesOf<Stored>(row_count, {}, picked), rows.valid);
    }
    // Until a row needs the null entry, nobody has to look for nulls.
    if (entries_ == nullptr || (entries_->valid.empty() && !rows.valid.empty())) {
      entries_ = EntriesOf({dictionary, static_cast<size_t>(entry_count_)}, !rows.valid.empty());
    }
    return Vector::OfCodes(rows.codes, entries_);
  }

  std::shared_ptr<const Vector> EntriesOf(std::span<const Stored> dictionary, bool ends_in_null) {
    Flags valid(ends_in_null ? dictionary.size() + 1 : 0, 1);
    if (ends_in_null) valid[dictionary.size()] = 0;
    const auto entry_at = [&](size_t code) { return dictionary[code]; };
    return std::make_shared<Vector>(convert_(
        ValuesOf<Stored>(std::max(valid.size(), dictionary.size()), valid, entry_at), valid));
  }

  // Of the rows just read. Only those that are not null came with a value.
  Flags Validity(int64_t row_count, int64_t value_count) const {
    Require(row_count > 0, "a page has too few values");
    if (value_count == row_count) return {};
    Require(column_.max_definition_level() == 1, "a page has too few values");
    const auto is_set = [&](size_t row) { return levels_[row] == 1; };
    Flags valid = ValuesOf<uint8_t>(row_count, {}, is_set);
    Require(std::ranges::count(valid, 1) == value_count, "a page has too few values");
    return valid;
  }

  // Moves the values from the front of the buffer to their rows.
  template <typename T>
  static void Spread(T* values, size_t value_count, const Flags& valid, T null) {
    const uint8_t* const is_valid = valid.data();
    // Trailing nulls read one past the values, which nothing has written.
    if (valid.size() > value_count) values[value_count] = null;
    // Once as many values are left as rows, they are in place.
    for (size_t row = valid.size(); row > value_count; --row) {
      value_count -= is_valid[row - 1];
      // Nulls come unforeseeably, and this takes no branch.
      const std::array<T, 2> choices = {null, values[value_count]};
      values[row - 1] = choices[is_valid[row - 1]];
    }
  }

  const ColumnDescriptor& column_;
  Meaning meaning_;
  Converter convert_;
  int64_t max_entries_;  // Past this, picking from the dictionary is less work than converting it.
  arrow::MemoryPool* pool_;
  std::unique_ptr<parquet::PageReader> pages_;
  std::shared_ptr<parquet::Page> page_;
  size_t rows_left_ = 0;  // In it.
  std::optional<IndexPage> indices_;
  std::shared_ptr<parquet::Page> dictionary_page_;
  std::shared_ptr<arrow::Buffer> dictionary_;  // Its values, and then a zero. They borrow from it.
  int32_t entry_count_ = 0;
  bool has_shared_dictionary_ = false;  // With reader_.
  PageQueue* queue_ = nullptr;          // Owned by reader_.
  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
  std::shared_ptr<const Vector> entries_;
  std::array<int16_t, kBatchRows> levels_{};
};

}  // namespace

std::unique_ptr<ChunkReader> ChunkReader::Open(GroupSource& source, int leaf, Meaning meaning) {
  const auto open = [&]<typename Physical>(Physical) -> std::unique_ptr<ChunkReader> {
    return std::make_unique<TypedChunkReader<Physical>>(source, leaf, meaning);
  };
  switch (source.group.metadata()->schema()->Column(leaf)->physical_type()) {
    case parquet::Type::BOOLEAN:
      return open(parquet::BooleanType());
    case parquet::Type::INT32:
      return open(parquet::Int32Type());
    case parquet::Type::INT64:
      return open(parquet::Int64Type());
    case parquet::Type::INT96:
      return open(parquet::Int96Type());
    case parquet::Type::FLOAT:
      return open(parquet::FloatType());
    case parquet::Type::DOUBLE:
      return open(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY:
      return open(parquet::ByteArrayType());
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return open(parquet::FLBAType());
    default:
      throw parquet::ParquetException("a column has no physical type");
  }
}

}  // namespace tablecheck
