#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/budget.h"
#include "core/engine/key.h"

namespace tablecheck {

// What a key becomes in a merge. The result may borrow only what the key does.
using Recode = absl::FunctionRef<Key(const Key& key)>;

// Numbers distinct keys from 0, as first seen, and keeps a copy of each. Each index has a seed of
// its own, so a caller cannot prepare keys that collide. After an error, discard it.
class KeyIndex {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  explicit KeyIndex(Budget& budget);

  // Sets the id of each key, adding those that are new.
  absl::Status Intern(std::span<const Key> keys, uint32_t* ids);
  absl::Status Intern(const Vector& values, uint32_t* ids);
  absl::StatusOr<uint32_t> Intern(const Key& key);
  // Adds the other's keys, and gives the id here of each.
  absl::StatusOr<Array<uint32_t>> Merge(const KeyIndex& other, const Recode* recode = nullptr);

  // These give kAbsent for a key that is not here. Any number of threads may call them at once.
  void Find(std::span<const Key> keys, uint32_t* ids) const;
  uint32_t Find(const Key& key) const;

  // Valid until the next Intern.
  const Key& key(uint32_t id) const { return keys_[id]; }
  std::span<const Key> keys() const { return keys_.all(); }
  size_t size() const { return keys_.size(); }
  bool Has(Key::Kind kind) const { return (kinds_ >> static_cast<int>(kind) & 1) != 0; }

 private:
  // Its place follows from the hash's high bits, so the table can grow without reading the keys.
  struct Slot {
    uint32_t hash = 0;
    uint32_t id = kAbsent;
  };

  // Calls `on_absent(i, hash)` for a key that is not here, and stops if that gives false.
  template <typename OnAbsent>
  void Probe(std::span<const Key> keys, uint32_t* ids, OnAbsent on_absent) const;
  absl::Status InternCodes(const Vector& values, uint32_t* ids);
  absl::Status Insert(Key key, uint32_t hash);
  absl::Status Grow();
  void Place(Slot slot);
  absl::StatusOr<std::string_view> Copy(std::string_view text);

  uint64_t seed_;
  Array<Slot> slots_;
  int shift_ = 0;  // From a hash to its first slot.
  Array<Key> keys_;
  unsigned kinds_ = 0;
  std::vector<ChargedBytes> texts_;
  size_t free_text_bytes_ = 0;  // At the start of the last of texts_.
  // The last dictionary that was seen, and the id of each entry that a row has used.
  std::shared_ptr<const Vector> dictionary_;
  std::vector<uint32_t> ids_by_code_;
};

}  // namespace tablecheck
