#include "core/engine/batch_file.h"

#include <cstring>

#include "core/base/error.h"

namespace tablecheck {
namespace {

// A batch is the offset of each column and of its end, and then the columns. Each starts with this.
struct ColumnHead {
  int32_t scale = 0;
  Type type = Type::kUntyped;
  uint8_t form = 0;  // Which of a vector's buffers it has.
  uint16_t has_nulls = 0;
};

template <typename T>
void PutValues(const T* values, size_t count, std::string& out) {
  out.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

template <typename T>
void TakeValues(std::string_view& bytes, T* values, size_t count) {
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(values), count * sizeof(T)));
}

void PutBuffer(const auto& values, std::string& out) {
  PutValues(values.data(), values.size(), out);
}

// The kinds and sizes, and then each cell's text or the whole of any other that is not null.
void PutBuffer(const Buffer<Cell>& cells, std::string& out) {
  Buffer<Cell::Kind> kinds(cells.size());
  Buffer<uint32_t> sizes(cells.size());
  size_t total = 0;
  for (size_t row = 0; const Cell& cell : cells) {
    kinds[row] = cell.kind();
    total += sizes[row++] = cell.has_text()  ? cell.text().size()
                            : cell.is_null() ? 0
                                             : sizeof(Cell);
  }
  PutValues(kinds.data(), kinds.size(), out);
  PutValues(sizes.data(), sizes.size(), out);
  out.resize(out.size() + total);
  char* next = out.data() + out.size() - total;
  for (size_t row = 0; const Cell& cell : cells) {
    const void* const from = cell.has_text() ? static_cast<const void*>(cell.text().data()) : &cell;
    next = std::copy_n(static_cast<const char*>(from), sizes[row++], next);
  }
}

void PutBuffer(const Buffer<Fraction>& fractions, std::string& out) {
  for (const Fraction& fraction : fractions) {
    for (const Decimal* part : {&fraction.dividend, &fraction.divisor}) {
      const int32_t scale = part->scale();
      PutValues(&scale, 1, out);
      out.append(part->ToUnits().get_str(16)).push_back('\0');
    }
  }
}

void TakeBuffer(std::string_view bytes, auto& values) {
  TakeValues(bytes, values.data(), values.size());
}

void TakeBuffer(std::string_view bytes, Buffer<Cell>& cells) {
  Buffer<Cell::Kind> kinds(cells.size());
  Buffer<uint32_t> sizes(cells.size());
  TakeValues(bytes, kinds.data(), kinds.size());
  TakeValues(bytes, sizes.data(), sizes.size());
  for (size_t row = 0; row < cells.size(); ++row) {
    const std::string_view own = bytes.substr(0, sizes[row]);
    bytes.remove_prefix(own.size());
    if (kinds[row] == Cell::Kind::kText) {
      cells[row] = Cell::Text(own);
    } else if (kinds[row] == Cell::Kind::kNumeral) {
      cells[row] = Cell::Numeral(own);
    } else {
      cells[row] = {};
      own.copy(reinterpret_cast<char*>(&cells[row]), sizeof(Cell));
    }
  }
}

void TakeBuffer(std::string_view bytes, Buffer<Fraction>& fractions) {
  for (Fraction& fraction : fractions) {
    for (Decimal* part : {&fraction.dividend, &fraction.divisor}) {
      int32_t scale = 0;
      TakeValues(bytes, &scale, 1);
      const std::string digits(bytes.substr(0, bytes.find('\0')));
      *part = {Integer(digits, 16), scale};
      bytes.remove_prefix(digits.size() + 1);
    }
  }
}

template <size_t kForm = 0>
void TakeForm(size_t form, std::string_view bytes, size_t size, Vector& column) {
  if constexpr (kForm < std::variant_size_v<decltype(column.values)>) {
    if (form != kForm) return TakeForm<kForm + 1>(form, bytes, size, column);
    TakeBuffer(bytes, column.values.emplace<kForm>(size));
  }
}

absl::Status ReadWhole(int descriptor, Extent extent, int64_t offset, std::span<char> buffer) {
  TC_ASSIGN_OR_RETURN(const size_t size, ReadExtent(descriptor, extent, offset, buffer));
  if (size == buffer.size()) return absl::OkStatus();
  return Refusal(kUnreadableFile, "", "a temporary file was cut short");
}

}  // namespace

absl::StatusOr<BatchFile::Place> BatchFile::Append(const Batch& batch) {
  std::vector<int64_t> offsets;
  offsets.reserve(batch.columns.size() + 1);
  std::string bytes((batch.columns.size() + 1) * sizeof(int64_t), '\0');
  for (const Vector& given : batch.columns) {
    const Vector column = given.Flat();
    const ColumnHead head{column.scale, column.type, static_cast<uint8_t>(column.values.index()),
                          static_cast<uint16_t>(!column.valid.empty())};
    offsets.push_back(std::ssize(bytes));
    PutValues(&head, 1, bytes);
    PutBuffer(column.valid, bytes);
    std::visit([&](const auto& values) { PutBuffer(values, bytes); }, column.values);
  }
  offsets.push_back(std::ssize(bytes));
  std::memcpy(bytes.data(), offsets.data(), offsets.size() * sizeof(int64_t));
  const std::scoped_lock lock(mutex_);
  TC_ASSIGN_OR_RETURN(const Extent extent, spool_.Append(bytes));
  return Place{extent, static_cast<uint32_t>(batch.row_count),
               static_cast<uint32_t>(batch.columns.size())};
}

absl::StatusOr<Batch> BatchFile::Read(const Place& place, std::span<const size_t> columns) const {
  std::vector<int64_t> offsets(place.width + 1);
  TC_RETURN_IF_ERROR(
      ReadWhole(spool_.descriptor(), place.extent, 0,
                {reinterpret_cast<char*>(offsets.data()), offsets.size() * sizeof(int64_t)}));
  Batch batch{place.row_count};
  for (const size_t i : columns) {
    const auto own = std::make_shared<Buffer<char>>(offsets[i + 1] - offsets[i]);
    TC_RETURN_IF_ERROR(ReadWhole(spool_.descriptor(), place.extent, offsets[i], *own));
    std::string_view bytes(own->data(), own->size());
    ColumnHead head;
    TakeValues(bytes, &head, 1);
    Vector& column = batch.columns.emplace_back(Vector{.type = head.type, .scale = head.scale});
    if (head.has_nulls != 0) column.valid = Flags(batch.row_count);
    TakeValues(bytes, column.valid.data(), column.valid.size());
    TakeForm(head.form, bytes, batch.row_count, column);
    if (HasCells(column.type)) column.owner = own;
  }
  return batch;
}

}  // namespace tablecheck
