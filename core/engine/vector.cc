#include "core/engine/vector.h"

#include <numeric>

namespace tablecheck {

Vector Vector::OfCells(Type type, Buffer<Cell> cells) {
  Flags valid(cells.size());
  uint8_t* const out = valid.data();
  size_t count = 0;
  for (size_t row = 0; const Cell& cell : cells) count += out[row++] = cell.is_null() ? 0 : 1;
  const bool has_nulls = count < cells.size();
  return {type, std::move(cells), has_nulls ? valid : Flags()};
}

Vector Vector::Nulls(Type type, size_t size) {
  const Flags zeros(size, 0);
  if (HasCells(type)) return {type, Buffer<Cell>(size, Cell()), zeros};
  if (type == Type::kBoolean) return {type, zeros, zeros};
  if (type == Type::kFloat) return {type, Buffer<double>(size, 0), zeros};
  return {type, Buffer<int64_t>(size, 0), zeros};
}

Vector Vector::OfCodes(Buffer<uint32_t> codes, std::shared_ptr<const Vector> entries) {
  const Type type = entries->type;
  return {.type = type, .values = std::move(codes), .dictionary = std::move(entries)};
}

size_t Vector::size() const {
  return std::visit([](const auto& buffer) { return buffer.size(); }, values);
}

Vector Vector::Slice(size_t start, size_t size) const {
  Vector part = *this;
  std::visit([&](auto& buffer) { buffer = buffer.Slice(start, size); }, part.values);
  if (!valid.empty()) part.valid = valid.Slice(start, size);
  return part;
}

Vector Vector::Gather(Selection rows) const {
  Vector gathered = *this;
  std::visit([&](auto& buffer) { buffer = GatherFrom(buffer.data(), rows); }, gathered.values);
  if (!valid.empty()) gathered.valid = GatherFrom(valid.data(), rows);
  return gathered;
}

Vector Vector::Repeated(size_t size) const {
  Vector repeated = *this;
  std::visit([&]<typename T>(Buffer<T>& buffer) { buffer = Buffer<T>(size, buffer[0]); },
             repeated.values);
  repeated.valid = is_null(0) ? Flags(size, 0) : Flags();
  return repeated;
}

Vector Vector::Flat() const { return dictionary ? dictionary->Gather(Get<uint32_t>()) : *this; }

Buffer<uint32_t> RowRange(size_t start, size_t size) {
  Buffer<uint32_t> rows(size);
  std::iota(rows.begin(), rows.end(), start);
  return rows;
}

Flags BothValid(const Flags& one, const Flags& other) {
  if (one.empty() || other.empty()) return one.empty() ? other : one;
  Flags both(one.size());
  std::transform(one.begin(), one.end(), other.begin(), both.data(), std::bit_and());
  return both;
}

Batch Batch::Gather(Selection rows) const {
  Batch gathered{rows.size()};
  for (const Vector& column : columns) gathered.columns.push_back(column.Gather(rows));
  return gathered;
}

Batch Batch::Slice(size_t start, size_t size) const {
  Batch part{size};
  for (const Vector& column : columns) part.columns.push_back(column.Slice(start, size));
  return part;
}

}  // namespace tablecheck
