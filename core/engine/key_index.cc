#include "core/engine/key_index.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "absl/hash/hash.h"
#include "core/base/work.h"

namespace tablecheck {
namespace {

// Up to this many slots, the table and its keys stay in the processor's caches.
constexpr size_t kCachedSlots = 1 << 15;
constexpr size_t kMaxSlots = size_t{1} << 32;

// Abseil's hash is seeded anew in each process.
uint64_t NewSeed() {
  static std::atomic<uint64_t> count;
  return absl::HashOf(count.fetch_add(1, std::memory_order_relaxed));
}

}  // namespace

KeyIndex::KeyIndex(Budget& budget) : seed_(NewSeed()), slots_(budget), keys_(budget) {}

template <typename OnAbsent>
void KeyIndex::Probe(std::span<const Key> keys, uint32_t* ids, OnAbsent on_absent) const {
  std::array<uint32_t, 64> hashes;
  for (size_t start = 0; start < keys.size(); start += hashes.size()) {
    if (keys.size() > 1) Work::Poll();
    const size_t count = std::min(hashes.size(), keys.size() - start);
    for (size_t i = 0; i < count; ++i) hashes[i] = keys[start + i].Hash(seed_);
    // Locals, since a store to an id could be to any member as far as the compiler knows.
    const Slot* slots = slots_.data();
    const Key* known = keys_.data();
    size_t mask = slots_.size() - 1;
    int shift = shift_;
    if (mask >= kCachedSlots) {
      // This lets the processor wait for the memory of many keys at once.
      for (size_t i = 0; i < count; ++i) __builtin_prefetch(&slots[hashes[i] >> shift]);
      for (size_t i = 0; i < count; ++i) {
        size_t at = hashes[i] >> shift;
        at = (at + (slots[at].hash != hashes[i] ? 1 : 0)) & mask;
        __builtin_prefetch(&known[slots[at].hash == hashes[i] ? slots[at].id : 0]);
      }
    }
    for (size_t i = 0; i < count; ++i) {
      const uint32_t hash = hashes[i];
      size_t at = hash >> shift;
      while (slots[at].id != kAbsent &&
             (slots[at].hash != hash || known[slots[at].id] != keys[start + i])) {
        at = (at + 1) & mask;
      }
      ids[start + i] = slots[at].id;
      if (slots[at].id != kAbsent) continue;
      if (!on_absent(start + i, hash)) return;
      slots = slots_.data();
      known = keys_.data();
      mask = slots_.size() - 1;
      shift = shift_;
    }
  }
}

absl::Status KeyIndex::Intern(std::span<const Key> keys, uint32_t* ids) {
  if (slots_.size() == 0) TC_RETURN_IF_ERROR(Grow());
  absl::Status status;
  Probe(keys, ids, [&](size_t i, uint32_t hash) {
    ids[i] = static_cast<uint32_t>(size());
    status = Insert(keys[i], hash);
    return status.ok();
  });
  return status;
}

absl::StatusOr<uint32_t> KeyIndex::Intern(const Key& key) {
  uint32_t id = 0;
  TC_RETURN_IF_ERROR(Intern({&key, 1}, &id));
  return id;
}

absl::Status KeyIndex::Intern(const Vector& values, uint32_t* ids) {
  if (values.dictionary) return InternCodes(values, ids);
  TextStore store;
  TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(values, store));
  return Intern(keys, ids);
}

absl::Status KeyIndex::InternCodes(const Vector& values, uint32_t* ids) {
  if (dictionary_ != values.dictionary) {
    dictionary_ = values.dictionary;
    ids_by_code_.assign(dictionary_->size(), kAbsent);
  }
  const Buffer<uint32_t>& codes = values.Get<uint32_t>();
  uint32_t* const known = ids_by_code_.data();
  std::vector<uint32_t> new_codes;
  for (size_t row = 0; const uint32_t code : codes) {
    const uint32_t id = known[code];
    ids[row++] = id;
    if (id == kAbsent) [[unlikely]] {
      new_codes.push_back(code);
    }
  }
  if (new_codes.empty()) return absl::OkStatus();
  std::vector<uint32_t> new_ids(new_codes.size());
  TC_RETURN_IF_ERROR(Intern(dictionary_->Gather(new_codes), new_ids.data()));
  for (size_t i = 0; i < new_codes.size(); ++i) known[new_codes[i]] = new_ids[i];
  std::ranges::transform(codes, ids, [known](uint32_t code) { return known[code]; });
  return absl::OkStatus();
}

absl::StatusOr<Array<uint32_t>> KeyIndex::Merge(const KeyIndex& other, const Recode* recode) {
  Array<uint32_t> ids(keys_.budget());
  TC_RETURN_IF_ERROR(ids.GrowTo(other.size()));
  if (recode == nullptr) {
    TC_RETURN_IF_ERROR(Intern(other.keys(), ids.data()));
    return ids;
  }
  std::vector<Key> recoded;
  for (size_t start = 0; start < other.size(); start += kBatchRows) {
    recoded.resize(std::min(kBatchRows, other.size() - start));
    std::ranges::transform(other.keys().subspan(start, recoded.size()), recoded.begin(), *recode);
    TC_RETURN_IF_ERROR(Intern(recoded, &ids[start]));
  }
  return ids;
}

void KeyIndex::Find(std::span<const Key> keys, uint32_t* ids) const {
  if (size() == 0) {
    std::fill_n(ids, keys.size(), kAbsent);
  } else {
    Probe(keys, ids, [](size_t /*i*/, uint32_t /*hash*/) { return true; });
  }
}

uint32_t KeyIndex::Find(const Key& key) const {
  uint32_t id = kAbsent;
  Find({&key, 1}, &id);
  return id;
}

[[gnu::noinline]] absl::Status KeyIndex::Insert(Key key, uint32_t hash) {
  // A small table can afford to be sparse, which spares the processor most of its wrong guesses.
  const size_t slots_per_key = slots_.size() < kCachedSlots ? (size() < 128 ? 32 : 8) : 2;
  if ((size() + 1) * slots_per_key > slots_.size()) TC_RETURN_IF_ERROR(Grow());
  TC_RETURN_IF_ERROR(keys_.Reserve(size() + 1));
  if (key.borrows()) {
    TC_ASSIGN_OR_RETURN(const std::string_view copy, Copy(key.text()));
    key = key.WithText(copy);
  }
  Place({hash, static_cast<uint32_t>(size())});
  keys_.Append(key);
  kinds_ |= 1U << static_cast<int>(key.kind());
  return absl::OkStatus();
}

void KeyIndex::Place(Slot slot) {
  size_t at = slot.hash >> shift_;
  while (slots_[at].id != kAbsent) at = (at + 1) & (slots_.size() - 1);
  slots_[at] = slot;
}

absl::Status KeyIndex::Grow() {
  constexpr size_t kFirstSlots = 32;
  if (slots_.size() == kMaxSlots) {
    return Refusal(kLimitExceeded, "", "there may be at most 2^31 groups or distinct values");
  }
  const size_t count = std::max(kFirstSlots, 2 * slots_.size());
  const Array<Slot> old = std::exchange(slots_, Array<Slot>(keys_.budget()));
  TC_RETURN_IF_ERROR(slots_.GrowTo(count));
  shift_ = 32 - std::countr_zero(count);
  for (const Slot slot : old.all()) {
    Work::PollSometimes();
    if (slot.id != kAbsent) Place(slot);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string_view> KeyIndex::Copy(std::string_view text) {
  if (text.size() > free_text_bytes_) {
    const size_t usual = size_t{256} << std::min<size_t>(texts_.size(), 12);
    TC_RETURN_IF_ERROR(texts_.emplace_back(keys_.budget()).GrowTo(std::max(usual, text.size())));
    free_text_bytes_ = texts_.back().size();
  }
  free_text_bytes_ -= text.size();
  char* const copy = static_cast<char*>(texts_.back().data()) + free_text_bytes_;
  return std::string_view(copy, text.copy(copy, text.size()));
}

}  // namespace tablecheck
