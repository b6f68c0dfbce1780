#include "core/engine/key.h"

#include <algorithm>
#include <array>

#include <bit>
#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/engine/numbers.h"
#include "core/engine/table.h"
#include "core/values/bounds.h"
#include "core/values/elementary.h"
#include "core/values/moments.h"
#include "core/values/rounding.h"
#include "core/values/spellings.h"

namespace tablecheck {
namespace {

// Before the square of a root, which is the only kind of inexact number that has a key.
constexpr std::string_view kRootSign = "√";

uint64_t ToLower(uint64_t word) {
  const uint64_t low = word & 0x7F * kEachByte;
  const uint64_t is_upper = (low + (0x80 - 'A') * kEachByte) & ~(low + (0x7F - 'Z') * kEachByte) &
                            ~word & 0x80 * kEachByte;
  return word | is_upper >> 2;
}

template <typename Units>
void WriteTemporal(const Vector& vector, const Buffer<Units>& units, Key* keys) {
  const Key::Kind kind = KeyKindOf(vector.type);
  const auto unit = static_cast<int64_t>(kPowersOfTen[vector.scale]);
  const auto nanoseconds = static_cast<int64_t>(kPowersOfTen[kNanosecondPlaces - vector.scale]);
  for (size_t row = 0; row < units.size(); ++row) {
    const auto seconds = static_cast<int64_t>(units[row] / unit);
    const auto rest = static_cast<int64_t>(units[row] % unit);
    keys[row] = Key::Temporal(kind, seconds - (rest < 0 ? 1 : 0),
                              static_cast<int32_t>((rest + (rest < 0 ? unit : 0)) * nanoseconds));
  }
}

absl::Status WriteCells(const Buffer<Cell>& cells, TextStore& store, Key* keys) {
  for (size_t row = 0; const Cell& cell : cells) {
    if (cell.kind() <= Cell::Kind::kText) [[likely]] {
      keys[row] = Key::Of(cell);
    } else {
      absl::StatusOr<WrittenNumber> number = ReadNumber(cell);
      if (!number.ok()) return AtRow(row, number.status());
      keys[row] = Key::Number({std::move(number->value)}, store);
    }
    ++row;
  }
  return absl::OkStatus();
}

}  // namespace

Key Key::Number(const Fraction& number, TextStore& store) {
  if (!number.is_exact()) {
    const std::optional<Rational> square = SignedSquareOf(number);
    if (!square) ThrowUndecided();
    return Borrowing(Kind::kNumber, store.emplace_back(std::string(kRootSign) + square->get_str()));
  }
  const std::optional<Decimal> decimal = AsDecimal(number);
  if (const auto usual = decimal ? decimal->AsShort() : std::nullopt) return Number(*usual);
  return Borrowing(Kind::kNumber,
                   store.emplace_back(decimal ? decimal->ToString() : number.ToString()));
}

Key Key::FoldedText(std::string_view text, TextStore& store) {
  const auto may_be_space = [](unsigned char byte) { return byte <= ' '; };
  if (!text.empty() && (may_be_space(text.front()) || may_be_space(text.back()))) {
    text = absl::StripAsciiWhitespace(text);
  }
  if (text.size() > kMaxInlineBytes) return Text(store.emplace_back(absl::AsciiStrToLower(text)));
  const Key key = Text(text);
  return {ToLower(key.word_), ToLower(key.rest_)};
}

std::string_view Key::text() const {
  if (borrows()) return {std::bit_cast<const char*>(word_), static_cast<uint32_t>(rest_)};
  return {reinterpret_cast<const char*>(this), tag()};
}

uint64_t Key::HashOfText() const { return absl::HashOf(text()); }

Cell Key::ToCell() const {
  switch (kind()) {
    case Kind::kBoolean:
      return Cell::Boolean(word_ != 0);
    case Kind::kNumber:
      return borrows() ? Cell::Numeral(text())
                       : Cell::Number(static_cast<int64_t>(word_), extent());
    case Kind::kText:
      return Cell::Text(text());
    default:
      return {};
  }
}

std::string Key::Print() const {
  const auto seconds = static_cast<int64_t>(word_);
  switch (kind()) {
    case Kind::kNull:
      return "";
    case Kind::kTime:
      return PrintTimeOfDay(seconds, extent());
    case Kind::kDate:
      return PrintDate(seconds);
    case Kind::kTimestamp:
      return PrintTimestamp(seconds, extent());
    case Kind::kInstant:
      return PrintTimestamp(seconds, extent()) + "Z";
    default:
      return PrintCell(ToCell());
  }
}

void Key::Serialize(StateWriter& writer) const {
  writer.PutNumber(static_cast<int64_t>(std::rotl(rest_, 8)));  // The tag alone is then small.
  if (borrows()) return writer.PutText(text());
  writer.PutNumber(static_cast<int64_t>(word_));
}

absl::StatusOr<Key> Key::Deserialize(StateReader& reader) {
  TC_ASSIGN_OR_RETURN(const uint64_t rest, reader.GetNumber());
  Key key(0, std::rotr(rest, 8));
  if (key.rest_ > (Tagged(Kind::kText, kBorrowingTags) | UINT32_MAX)) return StateReader::Corrupt();
  if (key.borrows()) {
    TC_ASSIGN_OR_RETURN(const std::string_view text, reader.GetText());
    return key.WithText(text);
  }
  TC_ASSIGN_OR_RETURN(key.word_, reader.GetNumber());
  return key;
}

Key::Kind KeyKindOf(Type type) {
  using enum Key::Kind;
  constexpr std::array kKinds = {kText,   kText, kText, kBoolean,   kNumber, kNumber,
                                 kNumber, kTime, kDate, kTimestamp, kInstant};
  static_assert(kKinds.size() == static_cast<size_t>(Type::kInstant) + 1);
  return kKinds[static_cast<size_t>(type)];
}

absl::StatusOr<Buffer<Key>> KeysOf(const Vector& vector, TextStore& store) {
  const size_t size = vector.size();
  Buffer<Key> buffer(size);
  Key* const keys = buffer.data();
  if (HasCells(vector.type)) {
    TC_RETURN_IF_ERROR(WriteCells(vector.Get<Cell>(), store, keys));
    return buffer;
  }
  const auto* const units = vector.As<int64_t>();
  if (vector.type == Type::kBoolean) {
    std::ranges::transform(vector.Get<uint8_t>(), keys, [](uint8_t f) { return Key::Boolean(f); });
  } else if (vector.type == Type::kFloat) {
    // By their bits, which NaN has too. Such keys meet only others of the same column.
    const Vector doubles = AsDoubles(vector);
    std::ranges::transform(doubles.Get<double>(), keys, [](double value) {
      return Key::Number({std::bit_cast<int64_t>(value + 0.0), 0});
    });
  } else if (IsTemporal(vector.type) && units != nullptr) {
    WriteTemporal(vector, *units, keys);
  } else if (IsTemporal(vector.type)) {
    WriteTemporal(vector, vector.Get<Int128>(), keys);
  } else if (units != nullptr) {
    std::ranges::transform(*units, keys,
                           [scale = vector.scale](int64_t n) { return Key::Number({n, scale}); });
  } else {
    for (size_t row = 0; row < size; ++row) keys[row] = Key::Number(NumberAt(vector, row), store);
  }
  for (size_t row = 0; row < vector.valid.size(); ++row) {
    if (vector.valid[row] == 0) keys[row] = Key();
  }
  return buffer;
}

Vector VectorOfKeys(std::span<const Key> keys, Selection ids, Type type) {
  const size_t size = ids.size();
  if (HasCells(type)) {
    Buffer<Cell> cells(size);
    std::ranges::transform(ids, cells.data(), [&](uint32_t id) { return keys[id].ToCell(); });
    return Vector::OfCells(type, cells);
  }
  if (std::ranges::any_of(ids, [&](uint32_t id) { return keys[id].borrows(); })) {
    std::vector<Value> values(size);
    for (size_t row = 0; row < size; ++row) {
      const Cell cell = keys[ids[row]].ToCell();
      if (cell.is_null()) continue;
      if (!cell.has_text()) {
        values[row] = {Decimal(cell.units(), cell.scale())};
      } else if (const std::optional<Numeral> numeral = Numeral::Scan(cell.text())) {
        values[row] = {Decimal(*numeral)};
      } else if (std::string_view square = cell.text(); absl::ConsumePrefix(&square, kRootSign)) {
        constexpr int kDigits = 120;
        values[row] = SignedRoot(Rational(std::string(square)), kDigits);
      } else {
        values[row] = Fraction::Of(Rational(std::string(cell.text())));
      }
    }
    return VectorOf(values, type);
  }
  Flags valid(size);
  if (type == Type::kFloat) {
    Buffer<double> doubles(size);
    for (size_t row = 0; row < size; ++row) {
      valid[row] = keys[ids[row]].is_null() ? 0 : 1;
      doubles[row] = std::bit_cast<double>(keys[ids[row]].moment().seconds);
    }
    return {type, doubles, valid};
  }
  Flags truths(size);
  NumberBuilder builder(size);
  for (size_t row = 0; row < size; ++row) {
    const Key& key = keys[ids[row]];
    // A number's units and scale are where a moment's seconds and nanoseconds are.
    const Moment parts = key.moment();
    valid[row] = key.is_null() ? 0 : 1;
    truths[row] = parts.seconds != 0 ? 1 : 0;
    if (IsTemporal(type)) {
      builder.Set(row, parts.At(parts.seconds));
    } else {
      builder.Set(row, ShortDecimal{parts.seconds, parts.nanoseconds});
    }
  }
  if (std::ranges::count(valid, 0) == 0) valid = {};
  return type == Type::kBoolean ? Vector{type, truths, valid}
                                : std::move(builder).Finish(type, valid);
}

}  // namespace tablecheck
