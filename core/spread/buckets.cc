#include "core/spread/buckets.h"

#include "absl/strings/str_cat.h"
#include "core/check/compare/key_names.h"
#include "core/check/parts/hashes.h"

namespace tablecheck::spread {

Buckets::Buckets(std::span<const Definition> keys, size_t shown_count, const Closeness& closeness,
                 uint32_t count)
    : count_(count), is_close_(closeness.rounding || closeness.tolerance) {
  // A key that is given twice is kept once, and then nothing tells which column is which.
  for (size_t i = 0; i < keys.size() && keys.size() == shown_count; ++i) {
    const Term key = keys[i].value;
    const bool may_be_inexact = is_close_ && key->type == Type::kNumber && !key->places;
    if (!may_be_inexact && key->type > Type::kMixed && key->label != "spans") {
      telling_columns_.push_back(i);
    }
  }
}

uint32_t Buckets::OfGroup(std::span<const Key> keys) const {
  uint32_t hash = 0;
  for (const size_t column : telling_columns_) hash = query::MixKey(hash, keys[column]);
  return hash % count_;
}

uint32_t Buckets::OfValue(std::span<const Key> keys_and_value) const {
  uint32_t hash = 0;
  for (const Key& key : keys_and_value) hash = query::MixKey(hash, key);
  return hash % count_;
}

absl::StatusOr<std::vector<uint32_t>> Buckets::OfClaims(const query::Comparer& comparer) const {
  std::vector<uint32_t> hashes(comparer.claim().row_count);
  for (const size_t i : telling_columns_) {
    const query::ColumnPair& column = comparer.columns()[i];
    TextStore store;
    TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(column.equated().claimed.values, store));
    for (uint32_t row = 0; row < hashes.size(); ++row) {
      hashes[row] = query::MixKey(hashes[row], keys[row]);
      if (!is_close_ || column.equated().claimed.values.scale <= column.computed().places) continue;
      if (const auto number = column.ClaimedNumberAt(row); number && query::MayBeFloat(*number)) {
        return Refusal(
            kAmbiguousInput, "",
            absl::StrCat("column ", Quote(column.claimed().name), " has the key ",
                         Quote(keys[row].Print()),
                         ", which may stand for one near it; cast it to the table's type"));
      }
    }
  }
  for (uint32_t& hash : hashes) hash %= count_;
  return hashes;
}

}  // namespace tablecheck::spread
