#include "core/engine/functions/logic.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

namespace tablecheck {
namespace {

template <typename Operation>
Flags Combined(const Flags& one, const Flags& other, Operation operation) {
  Flags result(one.size());
  std::transform(one.begin(), one.end(), other.begin(), result.data(), operation);
  return result;
}

Flags Inverted(const Flags& flags) {
  Flags result(flags.size());
  std::ranges::transform(flags, result.data(), [](uint8_t flag) { return flag ^ 1; });
  return result;
}

Flags ValidFlags(const Vector& vector) {
  return vector.valid.empty() ? Flags(vector.size(), 1) : vector.valid;
}

}  // namespace

Vector Booleans(Flags flags, const Flags& valid) {
  return {Type::kBoolean, valid.empty() ? std::move(flags) : BothValid(flags, valid), valid};
}

Vector Or(std::span<const Vector> terms) {
  Flags any = terms[0].Get<uint8_t>();
  Flags valid = terms[0].valid;
  for (const Vector& term : terms.subspan(1)) {
    any = Combined(any, term.Get<uint8_t>(), std::bit_or());
    valid = BothValid(valid, term.valid);
  }
  return {Type::kBoolean, any, valid.empty() ? valid : Combined(valid, any, std::bit_or())};
}

Vector Not(const Vector& term) { return Booleans(Inverted(term.Get<uint8_t>()), term.valid); }

Vector And(std::span<const Vector> terms) {
  Vector any_false = Not(terms[0]);
  for (const Vector& term : terms.subspan(1)) any_false = Or({{any_false, Not(term)}});
  return Not(any_false);
}

Vector Coalesce(std::span<const Vector> terms) {
  Flags flags = terms[0].Get<uint8_t>();
  Flags valid = ValidFlags(terms[0]);
  for (const Vector& term : terms.subspan(1)) {
    flags = Combined(flags, BothValid(term.Get<uint8_t>(), Inverted(valid)), std::bit_or());
    valid = Combined(valid, ValidFlags(term), std::bit_or());
  }
  return {Type::kBoolean, flags, valid};
}

Vector IsNull(const Vector& values) { return {Type::kBoolean, Inverted(ValidFlags(values))}; }

Vector Disagree(const Vector& one, const Vector& other) {
  return {Type::kBoolean, Combined(one.Get<uint8_t>(), other.Get<uint8_t>(), std::bit_xor())};
}

Vector NullWhere(const Vector& values, const Vector& condition) {
  if (!AnyTrue(condition)) return values;
  const Flags& is_null = condition.Get<uint8_t>();
  Vector result = values;
  result.valid = BothValid(values.valid, Inverted(is_null));
  std::visit(
      [&]<typename T>(Buffer<T>& buffer) {
        Buffer<T> kept(buffer.size());
        for (size_t row = 0; row < kept.size(); ++row) kept[row] = is_null[row] ? T() : buffer[row];
        buffer = std::move(kept);
      },
      result.values);
  return result;
}

Vector WithoutEmptyText(const Vector& cells) {
  const auto is_empty = [](const Cell& cell) { return cell.has_text() && cell.text().empty(); };
  if (std::ranges::none_of(cells.Get<Cell>(), is_empty)) return cells;
  Flags empties(cells.size());
  std::ranges::transform(cells.Get<Cell>(), empties.data(), is_empty);
  return NullWhere(cells, {Type::kBoolean, empties});
}

bool AnyTrue(const Vector& condition) {
  const Flags& flags = condition.Get<uint8_t>();
  return !flags.empty() && std::memchr(flags.data(), 1, flags.size()) != nullptr;
}

std::pair<Buffer<uint32_t>, Buffer<uint32_t>> Split(Selection rows, const Vector& condition) {
  const uint8_t* const flags = condition.Get<uint8_t>().data();
  Buffer<uint32_t> chosen(rows.size());
  Buffer<uint32_t> others(rows.size());
  size_t count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    chosen[count] = others[i - count] = rows[i];
    count += flags[i];
  }
  return {chosen.Slice(0, count), others.Slice(0, rows.size() - count)};
}

Buffer<uint32_t> TrueRows(const Vector& condition) {
  const Flags& flags = condition.Get<uint8_t>();
  Buffer<uint32_t> rows(flags.size());
  uint32_t* const out = rows.data();
  size_t count = 0;
  // For each four flags, the places of those that are set.
  using Places = uint32_t __attribute__((vector_size(16)));
  static constexpr auto kPlaces = [] {
    std::array<std::array<uint32_t, 4>, 16> all{};
    for (uint32_t bits = 0; bits < all.size(); ++bits) {
      for (uint32_t bit = 0, next = 0; bit < 4; ++bit) {
        if ((bits >> bit & 1) != 0) all[bits][next++] = bit;
      }
    }
    return all;
  }();
  const uint8_t* const in = flags.data();
  const size_t size = flags.size();
  uint32_t row = 0;
  for (Places first{}; row + 4 <= size; row += 4, first += 4) {
    const FourFlags four(in + row);
    Places places;
    std::memcpy(&places, &kPlaces[four.bits()], sizeof(places));
    places += first;
    std::memcpy(out + count, &places, sizeof(places));
    count += four.count();
  }
  for (; row < size; ++row) {
    out[count] = row;
    count += in[row];
  }
  return rows.Slice(0, count);
}

}  // namespace tablecheck
