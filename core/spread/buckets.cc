#include "core/spread/buckets.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/engine/readings.h"
#include "core/sql/terms/conversions.h"

namespace tablecheck::spread {
namespace {

// With expressions, a claimed key may be rounded as any other number may.
bool AreKeysClose(const audit::Question& question) {
  return !question.is_plain && (question.closeness.rounding || question.closeness.tolerance);
}

}  // namespace

Buckets::Buckets(const audit::Question& question, std::span<const Exchange::KeyColumn> keys,
                 uint32_t count)
    : question_(question), count_(count) {
  const Closeness& closeness = question.closeness;
  for (const auto& [type, is_whole] : keys) {
    const bool is_loose = AreKeysClose(question) && type == Type::kNumber &&
                          (!is_whole || closeness.places.value_or(0) < 0);
    // A key that is given twice is kept once, and then nothing tells which column is which.
    if (!is_loose && type > Type::kMixed && keys.size() == question.keys.size()) {
      telling_columns_.push_back(types_.size());
    }
    types_.push_back(type);
  }
}

// Keys that could match, or be mistaken for each other, count alike.
uint32_t Buckets::Mix(uint32_t hash, const Key& key) const {
  const uint64_t seed = (hash + uint64_t{1}) * 0xD1342543DE82EF95;
  if (key.kind() >= Key::Kind::kDate) {
    const Zone& zone = question_.reading.zone;
    const Moment moment = key.moment();
    const int64_t instant =
        key.kind() == Key::Kind::kInstant ? moment.seconds : zone.ToInstant(moment.seconds);
    return Key::Temporal(Key::Kind::kTimestamp, zone.ToClock(instant), moment.nanoseconds)
        .Hash(seed);
  }
  if (key.kind() != Key::Kind::kText && !key.borrows()) return key.Hash(seed);
  const std::string_view text = absl::StripAsciiWhitespace(key.text());
  // The hash of a long key differs between processes.
  return (text.empty() ? Key() : Key::Pair(StateChecksum(text), 0)).Hash(seed);
}

uint32_t Buckets::OfGroup(std::span<const Key> keys) const {
  uint32_t hash = 0;
  for (const size_t column : telling_columns_) hash = Mix(hash, keys[column]);
  return hash % count_;
}

uint32_t Buckets::OfValue(std::span<const Key> keys_and_value) const {
  uint32_t hash = 0;
  for (const Key& key : keys_and_value) hash = Mix(hash, key);
  return hash % count_;
}

absl::StatusOr<Key> Buckets::Meant(size_t column, const Key& claimed, TextStore& store) const {
  const Key::Kind kind = KeyKindOf(types_[column]);
  const bool is_moment = kind >= Key::Kind::kDate;
  if (claimed.is_null() || claimed.kind() == kind ||
      (is_moment && claimed.kind() >= Key::Kind::kDate)) {
    return claimed;
  }
  if (claimed.kind() == Key::Kind::kText) {
    const std::string_view text = claimed.text();
    if (text.empty()) return Key();
    const Reading& reading = question_.reading;
    const bool has_two_readings =
        kind == Key::Kind::kNumber &&
        (absl::StrContains(text, ',') ||
         (reading.spelling.numbers.decimal_comma && absl::StrContains(text, '.')));
    const std::optional<Key> key = ReadKey(kind == Key::Kind::kDate ? Key::Kind::kTimestamp : kind,
                                           text, {}, reading.zone, store, reading.spelling.dates);
    if (key && !has_two_readings) return *key;
    if (const std::optional<Moment> start = is_moment ? ScanYearOrMonth(text) : std::nullopt) {
      return Key::Temporal(Key::Kind::kTimestamp, start->seconds, 0);
    }
  }
  return Refusal(kWrongType, "",
                 absl::StrCat("column ", Quote(question_.claimed_columns[column]), " has the key ",
                              Quote(claimed.Print()), " where the table has ",
                              PluralOf(types_[column]), "; cast it to that type"));
}

absl::StatusOr<std::vector<uint32_t>> Buckets::OfClaims(std::span<const Vector> columns) const {
  std::vector<uint32_t> hashes(columns[0].size());
  for (const size_t column : telling_columns_) {
    TextStore store;
    const Vector values = columns[column].Flat();
    TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(values, store));
    for (size_t row = 0; row < hashes.size(); ++row) {
      TC_ASSIGN_OR_RETURN(const Key key, Meant(column, keys[row], store));
      if (AreKeysClose(question_) && key.kind() == Key::Kind::kNumber &&
          keys[row].Print().find_first_of(".eE") != std::string::npos) {
        return Refusal(
            kAmbiguousInput, "",
            absl::StrCat("column ", Quote(question_.claimed_columns[column]), " has the key ",
                         Quote(keys[row].Print()),
                         ", which may stand for a whole number near it; cast it to an integer"));
      }
      hashes[row] = Mix(hashes[row], key);
    }
  }
  for (uint32_t& hash : hashes) hash %= count_;
  return hashes;
}

}  // namespace tablecheck::spread
