// The one encoding of a value for groups, DISTINCT and IN: equal values have equal keys.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/engine/state_bytes.h"
#include "core/engine/vector.h"
#include "core/values/moments.h"

namespace tablecheck {

// Holds text that keys or cells borrow.
using TextStore = std::deque<std::string>;

// Two words, which hold all of the usual value. A long text or number is borrowed.
class Key {
 public:
  enum class Kind : uint8_t { kNull, kBoolean, kNumber, kText, kTime, kDate, kTimestamp, kInstant };

  Key() = default;
  static Key Boolean(bool value) { return {value ? 1U : 0U, Tagged(Kind::kBoolean)}; }
  static Key Number(ShortDecimal number) {
    for (; number.scale > 0 && number.units % 10 == 0; --number.scale) number.units /= 10;
    return {static_cast<uint64_t>(number.units), Tagged(Kind::kNumber) | number.scale};
  }
  static Key Number(const Fraction& number, TextStore& store);
  [[gnu::always_inline]] static Key Text(std::string_view text) {
    const size_t size = text.size();
    if (size <= kWordBytes) return {LoadWord(text), uint64_t{size} << kTagShift};
    if (size > kMaxInlineBytes) return Borrowing(Kind::kText, text);
    const uint64_t end = LoadWord({text.data() + size - kWordBytes, kWordBytes});
    return {LoadWord(text.substr(0, kWordBytes)),
            end >> 8 * (2 * kWordBytes - size) | uint64_t{size} << kTagShift};
  }
  // For a cell that is neither a numeral nor a float.
  [[gnu::always_inline]] static Key Of(const Cell& cell) {
    if (cell.kind() == Cell::Kind::kText) [[likely]] {
      return Text(cell.text());
    }
    if (cell.kind() == Cell::Kind::kNumber) return Number({cell.units(), cell.scale()});
    return cell.is_null() ? Key() : Boolean(cell.boolean());
  }
  // The same for all texts that differ only in ASCII letter case and outer spaces.
  static Key FoldedText(std::string_view text, TextStore& store);
  static Key Temporal(Kind kind, int64_t seconds, int32_t nanoseconds) {
    return {static_cast<uint64_t>(seconds), Tagged(kind) | nanoseconds};
  }
  // Two ids, as a number.
  static Key Pair(uint32_t one, uint32_t other) {
    return {uint64_t{one} << 32 | other, Tagged(Kind::kNumber)};
  }

  Kind kind() const {
    return tag() <= kMaxInlineBytes ? Kind::kText : static_cast<Kind>(tag() % 8);
  }
  bool is_null() const { return rest_ == Tagged(Kind::kNull); }
  // Of a temporal one.
  Moment moment() const { return {static_cast<int64_t>(word_), extent()}; }
  uint32_t first() const { return word_ >> 32; }
  uint32_t second() const { return static_cast<uint32_t>(word_); }

  // These two may borrow from this key. A temporal one has no cell.
  std::string_view text() const;
  Cell ToCell() const;
  // As CSV would have it.
  std::string Print() const;

  bool borrows() const { return tag() >= kBorrowingTags; }
  Key WithText(std::string_view copy) const { return Borrowing(kind(), copy); }

  bool operator==(const Key& other) const {
    return rest_ == other.rest_ && (word_ == other.word_ || (borrows() && text() == other.text()));
  }
  uint32_t Hash(uint64_t seed) const {
    const auto mix = [](uint64_t one, uint64_t other) {
      const unsigned __int128 product = static_cast<unsigned __int128>(one) * other;
      return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
    };
    const uint64_t word = borrows() ? HashOfText() : word_;
    return (mix(word ^ seed, rest_ ^ seed * 0x9E3779B97F4A7C15) * 0xD6E8FEB86659FD93) >> 32;
  }

  void Serialize(StateWriter& writer) const;
  static absl::StatusOr<Key> Deserialize(StateReader& reader);

 private:
  // The last byte is a tag: the size of an inline text, or else a kind.
  static constexpr int kTagShift = 56;
  static constexpr uint64_t kMaxInlineBytes = 15;
  static constexpr uint64_t kInlineTags = 16;
  static constexpr uint64_t kBorrowingTags = 24;

  static constexpr uint64_t Tagged(Kind kind, uint64_t tags = kInlineTags) {
    return (tags + static_cast<uint64_t>(kind)) << kTagShift;
  }
  static Key Borrowing(Kind kind, std::string_view text) {
    return {std::bit_cast<uint64_t>(text.data()), Tagged(kind, kBorrowingTags) | text.size()};
  }

  Key(uint64_t word, uint64_t rest) : word_(word), rest_(rest) {}
  uint64_t tag() const { return rest_ >> kTagShift; }
  int32_t extent() const { return static_cast<int32_t>(rest_); }  // A size, scale or nanoseconds.
  uint64_t HashOfText() const;

  uint64_t word_ = 0;
  uint64_t rest_ = Tagged(Kind::kNull);
};

// The kind of key that the values of a type have; for kMixed, its strings.
Key::Kind KeyKindOf(Type type);

// The keys may borrow from the vector's text and from `store`. It takes neither codes nor floats.
absl::StatusOr<Buffer<Key>> KeysOf(const Vector& vector, TextStore& store);
// The other way: the keys at `ids`, which are of that type. It borrows from them.
Vector VectorOfKeys(std::span<const Key> keys, Selection ids, Type type);

}  // namespace tablecheck
