#include "core/readers/arrow/parquet_indices.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/short_text.h"
#include "core/base/simd.h"

// It must come second.
#include <hwy/highway.h>

namespace tablecheck {
namespace {

constexpr size_t kGroupSize = 8;
constexpr size_t kMaxIndexBits = 32;
constexpr const char* kShortPage = "a page has too few values";

// These read up to a word past the last group.
template <size_t kWidth>
void UnpackGroups(const uint8_t* in, size_t count, uint32_t* out) {
  for (; count > 0; --count, in += kWidth, out += kGroupSize) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroupSize; ++i) {
      uint64_t word = 0;
      std::memcpy(&word, in + i * kWidth / 8, sizeof(word));
      out[i] = word >> i * kWidth % 8 & ((uint64_t{1} << kWidth) - 1);
    }
  }
}

void Unpack(const uint8_t* in, size_t width, size_t count, uint32_t* out) {
  static constexpr auto kByWidth = []<size_t... kWidths>(std::index_sequence<kWidths...>) {
    return std::array{&UnpackGroups<kWidths>...};
  }(std::make_index_sequence<kMaxIndexBits + 1>());
  kByWidth[width](in, count, out);
}

void Unpack(const uint8_t* in, size_t /*width*/, size_t count, uint8_t* out) {
  for (size_t i = 0; i < count; ++i) {
    const uint64_t own_bits = in[i] * kEachByte & 0x8040201008040201;
    const uint64_t flags = (own_bits + 0x7F * kEachByte) >> 7 & kEachByte;
    std::memcpy(out + i * kGroupSize, &flags, sizeof(flags));
  }
}

std::span<const uint8_t> TakeBytes(std::span<const uint8_t>& bytes, size_t size) {
  Require(size <= bytes.size(), kShortPage);
  return std::exchange(bytes, bytes.subspan(size)).first(size);
}

[[gnu::always_inline]] inline uint32_t TakeNumber(std::span<const uint8_t>& bytes, size_t size) {
  const uint64_t word =
      LoadWord({reinterpret_cast<const char*>(bytes.data()), std::min(bytes.size(), kWordBytes)});
  TakeBytes(bytes, size);
  return word & ((uint64_t{1} << 8 * size) - 1);
}

constexpr size_t kLanes = 4;

// For each four flags, the bytes to pick so that consecutive codes go to the rows that are set.
constexpr auto kSpreads = [] {
  std::array<std::array<uint8_t, kLanes * sizeof(uint32_t)>, 1 << kLanes> spreads{};
  for (size_t flags = 0; flags < spreads.size(); ++flags) {
    for (uint8_t byte = 0, next = 0; uint8_t& pick : spreads[flags]) {
      pick = (flags >> byte++ / sizeof(uint32_t) & 1) != 0 ? next++ : 0x80;
    }
  }
  return spreads;
}();

// It goes up to kLanes past the end of each.
void SpreadCodes(const uint32_t* dense, std::span<const uint8_t> valid, uint32_t null,
                 uint32_t* codes) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::Full128<uint32_t> lanes;
  const hn::Full128<uint8_t> bytes;
  const auto nulls = hn::Set(lanes, null);
  for (size_t row = 0; row < valid.size(); row += kLanes) {
    const FourFlags flags(valid.data() + row);
    const auto picks = hn::LoadU(bytes, kSpreads[flags.bits()].data());
    const auto spread = hn::TableLookupBytesOr0(hn::Xor(hn::LoadU(lanes, dense), nulls), picks);
    hn::StoreU(hn::Xor(hn::BitCast(lanes, spread), nulls), lanes, codes + row);
    dense += flags.count();
  }
}

}  // namespace

inline void HybridRuns::StartRun() {
  uint64_t header = 0;
  for (uint64_t shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
    Require(shift < 35, "a run is too long");
    byte = TakeBytes(rest_, 1)[0];
    header |= (byte & 0x7F) << shift;
  }
  left_ = header / 2;
  packed_ = nullptr;
  if (header % 2 == 0) {
    repeated_ = TakeNumber(rest_, (width_ + 7) / 8);
    Require(uint64_t{repeated_} >> width_ == 0, "a run's value is too wide");
  } else {
    // A writer may leave out the padding of the last group.
    const size_t size = std::min(left_ * width_, rest_.size());
    left_ = size == left_ * width_ ? left_ * kGroupSize : size * 8 / width_;
    packed_ = TakeBytes(rest_, size).data();
    index_ = 0;
  }
  Require(left_ > 0, kShortPage);
}

uint32_t HybridRuns::PackedAt(size_t index) const {
  const uint8_t* const start = packed_ + index * width_ / 8;
  const size_t size = std::min<size_t>(kWordBytes, rest_.data() + rest_.size() - start);
  const uint64_t word = LoadWord({reinterpret_cast<const char*>(start), size});
  return word >> index * width_ % 8 & ((uint64_t{1} << width_) - 1);
}

bool HybridRuns::Skip(size_t count, uint32_t number) {
  if (left_ == 0) StartRun();
  if (packed_ != nullptr || left_ < count || repeated_ != number) return false;
  left_ -= count;
  return true;
}

template <typename T>
void HybridRuns::Read(T* out, size_t count) {
  while (count > 0) {
    if (left_ == 0) StartRun();
    const size_t size = std::min(left_, count);
    left_ -= size;
    count -= size;
    if (packed_ == nullptr) {
      // Most runs are short, and a loop that stopped at the very end of each would be mispredicted.
      constexpr size_t kStep = kSlackBytes / sizeof(T);
      const auto value = static_cast<T>(repeated_);
      for (size_t done = 0; done < size; done += kStep) std::fill_n(out + done, kStep, value);
      out += size;
      continue;
    }
    const size_t end = index_ + size;
    while (index_ < end && index_ % kGroupSize != 0) *out++ = PackedAt(index_++);
    const uint8_t* const start = packed_ + index_ / kGroupSize * width_;
    const size_t room = rest_.data() + rest_.size() - std::min(start, rest_.data());
    size_t groups = (end - index_) / kGroupSize;
    while (groups > 0 && groups * width_ + kWordBytes > room) --groups;
    if (groups > 0) Unpack(start, width_, groups, out);
    out += groups * kGroupSize;
    for (index_ += groups * kGroupSize; index_ < end;) *out++ = PackedAt(index_++);
  }
}

bool IndexPage::HasIndices(const parquet::DataPage& page) {
  return page.encoding() == parquet::Encoding::RLE_DICTIONARY ||
         page.encoding() == parquet::Encoding::PLAIN_DICTIONARY;
}

bool IndexPage::CanRead(const parquet::DataPage& page, const parquet::ColumnDescriptor& column) {
  return HasIndices(page) && column.max_repetition_level() == 0 &&
         (column.max_definition_level() == 0 || page.type() == parquet::PageType::DATA_PAGE_V2 ||
          static_cast<const parquet::DataPageV1&>(page).definition_level_encoding() ==
              parquet::Encoding::RLE);
}

IndexPage::IndexPage(const parquet::DataPage& page, const parquet::ColumnDescriptor& column)
    : may_have_nulls_(column.max_definition_level() > 0) {
  std::span<const uint8_t> bytes(page.data(), page.size());
  if (page.type() == parquet::PageType::DATA_PAGE_V2) {
    const auto& own = static_cast<const parquet::DataPageV2&>(page);
    TakeBytes(bytes, own.repetition_levels_byte_length());
    levels_ = {TakeBytes(bytes, own.definition_levels_byte_length()), 1};
  } else if (may_have_nulls_) {
    const uint32_t size = TakeNumber(bytes, sizeof(uint32_t));
    levels_ = {TakeBytes(bytes, size), 1};
  }
  // A page of nulls may end here.
  const size_t width = bytes.empty() ? 0 : TakeNumber(bytes, 1);
  Require(width <= kMaxIndexBits, "a page's indices are too wide");
  indices_ = {bytes, width};
}

IndexPage::Rows IndexPage::Read(size_t row_count, uint32_t entry_count) {
  constexpr size_t kSlack = HybridRuns::kSlackBytes;
  Rows rows{Buffer<uint32_t>(row_count + kSlack).Slice(0, row_count)};
  size_t count = row_count;
  if (may_have_nulls_ && !levels_.Skip(row_count, 1)) {
    rows.valid = Flags(row_count + kSlack).Slice(0, row_count);
    levels_.Read(rows.valid.data(), row_count);
    uint16_t sum = 0;
    for (const uint8_t flag : rows.valid) sum += flag;
    count = sum;
  }
  std::array<uint32_t, kBatchRows + kSlack> dense;
  uint32_t* const codes = rows.codes.data();
  uint32_t* const indices = count == row_count ? codes : dense.data();
  indices_.Read(indices, count);
  uint32_t greatest = 0;
  for (size_t i = 0; i < count; ++i) greatest = std::max(greatest, indices[i]);
  Require(count == 0 || greatest < entry_count, "an index is outside its dictionary");
  if (count == row_count) return {rows.codes};
  std::fill_n(&dense[count], kLanes, 0);
  std::fill_n(rows.valid.end(), kLanes, 0);
  SpreadCodes(dense.data(), rows.valid, entry_count, codes);
  return rows;
}

}  // namespace tablecheck
