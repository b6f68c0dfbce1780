// Columns of a few thousand rows, which are what the engine reads, computes and adds up.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/values/cell.h"
#include "core/values/decimal.h"

namespace tablecheck {

// The most rows that a reader puts in one batch. A few such columns stay in the nearest caches.
inline constexpr size_t kBatchRows = 2048;

// What a column holds. Each comment gives the buffer that its values are in.
enum class Type : uint8_t {
  kUntyped,   // Cell, all text: CSV, whose use decides what it is.
  kMixed,     // Cell, of any kind but nested: JSON, whose strings are untyped.
  kText,      // Cell, all text.
  kBoolean,   // uint8_t, 0 or 1.
  kFloat,     // double or float. Only readers make these, and the binder turns them into numbers.
  kNumber,    // int64_t or Int128, in units of 10^-scale; or Fraction.
  kInterval,  // Packed, as kNumber is with no places.
  // The rest are numbers of seconds, kept as kNumber is, to at most nine places.
  kTime,       // Since midnight.
  kDate,       // From 1970 to its midnight.
  kTimestamp,  // Since 1970, on a clock in no particular zone.
  kInstant,    // Since 1970 in UTC: a timestamp with a zone.
};

// What an engine would keep numbers as, in the order in which one widens to another. Their values
// are exact whatever it is, but a dialect's rules go by it.
enum class NumberKind : uint8_t {
  kInteger,
  kBigInteger,  // Of 64 bits.
  kEither,      // Each row may be an integer or not.
  kDecimal,
  kFloat,
};

inline bool IsInteger(NumberKind kind) { return kind <= NumberKind::kBigInteger; }
inline bool IsBigInteger(int64_t number) { return number != static_cast<int32_t>(number); }
inline bool HasCells(Type type) { return type <= Type::kText; }
inline bool IsTemporal(Type type) { return type >= Type::kTime; }

// Values that its copies share. They are written only before it is first copied.
template <typename T>
class Buffer {
 public:
  using Element = T;

  Buffer() = default;
  // The values are not initialized, unless they own something.
  explicit Buffer(size_t size) : size_(size) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      auto bytes = std::make_shared_for_overwrite<Int128[]>(size * sizeof(T) / sizeof(Int128) + 1);
      data_ = reinterpret_cast<T*>(bytes.get());
      owner_ = std::move(bytes);
    } else {
      auto values = std::make_shared<T[]>(size);
      data_ = values.get();
      owner_ = std::move(values);
    }
  }
  Buffer(size_t size, const T& fill) : Buffer(size) { std::fill_n(data_, size, fill); }

  // `values` must outlive it and its copies.
  static Buffer Borrowing(std::span<const T> values) {
    Buffer buffer;
    buffer.data_ = const_cast<T*>(values.data());
    buffer.size_ = values.size();
    return buffer;
  }

  Buffer Slice(size_t start, size_t size) const {
    Buffer part = *this;
    part.data_ += start;
    part.size_ = size;
    return part;
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  std::shared_ptr<void> owner_;
  T* data_ = nullptr;
  size_t size_ = 0;
};

using Flags = Buffer<uint8_t>;  // Each is 0 or 1.
using Selection = std::span<const uint32_t>;

// It is cheap to copy. The text of its cells is borrowed from whoever made it, unless it has an
// owner.
//
// A null row holds zero, or a null cell. Units in an Int128 are within ±kMaxWideUnits.
struct Vector {
  // `type` is one that has cells.
  static Vector OfCells(Type type, Buffer<Cell> cells);
  static Vector Nulls(Type type, size_t size);
  // The rows are entries[codes[i]]. A null row has the code of a null entry. Work on the entries is
  // done once for as long as batches come with the same pointer, so they and their text must not
  // change while it is in use.
  static Vector OfCodes(Buffer<uint32_t> codes, std::shared_ptr<const Vector> entries);

  size_t size() const;
  template <typename T>
  const Buffer<T>* As() const {
    return std::get_if<Buffer<T>>(&values);
  }
  template <typename T>
  const Buffer<T>& Get() const {
    return std::get<Buffer<T>>(values);
  }
  // Not for codes.
  bool is_null(size_t row) const { return !valid.empty() && valid[row] == 0; }

  Vector Slice(size_t start, size_t size) const;
  Vector Gather(Selection rows) const;
  // Its first row, `size` times.
  Vector Repeated(size_t size) const;
  // The same rows without a dictionary.
  Vector Flat() const;

  Type type = Type::kUntyped;
  std::variant<Buffer<Cell>, Flags, Buffer<int64_t>, Buffer<Int128>, Buffer<Fraction>,
               Buffer<double>, Buffer<float>, Buffer<uint32_t>>
      values;
  Flags valid;        // Whether each row is not null. It may be empty if none is, and is for codes.
  int32_t scale = 0;  // Never negative. For fractions, the most places that any was written with.
  std::shared_ptr<const Vector> dictionary;  // If set, the values are uint32_t codes.
  std::shared_ptr<const void> owner;         // Of its text, and of what it was charged.
};

// The rows from `start` on.
Buffer<uint32_t> RowRange(size_t start, size_t size);

template <typename T>
Buffer<T> GatherFrom(const T* values, Selection rows) {
  Buffer<T> gathered(rows.size());
  T* const to = gathered.data();
  const size_t size = rows.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < size; ++i) to[i] = values[rows[i]];
  return gathered;
}

// Four consecutive flags, read at once.
class FourFlags {
 public:
  explicit FourFlags(const uint8_t* flags) { std::memcpy(&word_, flags, sizeof(word_)); }

  // Each product collects the four bytes in its top one. The first flag is the lowest bit.
  uint32_t bits() const { return word_ * 0x01020408 >> 24; }
  uint32_t count() const { return word_ * 0x01010101 >> 24; }

 private:
  uint32_t word_ = 0;
};

// The validity of a result that is null wherever either argument is.
Flags BothValid(const Flags& one, const Flags& other);

// Consecutive rows of a table.
struct Batch {
  Batch Slice(size_t start, size_t size) const;
  Batch Gather(Selection rows) const;

  size_t row_count = 0;
  std::vector<Vector> columns;
  // These two are only from a reader. A bit for each of the first 64 columns in which no cell is
  // quoted and empty, may stand for null, or is untidy. And each row's number in its sheet.
  uint64_t plain_columns = 0;
  Buffer<int64_t> sheet_rows;
};

}  // namespace tablecheck
