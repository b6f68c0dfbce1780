#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/values/cell.h"

namespace tablecheck {

using Key = std::span<const Cell>;

// Numbers the distinct keys of one width from 0, as first seen, and keeps a copy of each.
// The hash is seeded anew in each process, so a caller cannot prepare keys that collide.
class KeyIndex {
 public:
  explicit KeyIndex(size_t width) : width_(width), entries_(0, Hash{}, Equal{this}) {}
  KeyIndex(const KeyIndex&) = delete;
  KeyIndex& operator=(const KeyIndex&) = delete;

  // The key's id, which is the previous size() if the key is new.
  uint32_t Intern(Key key);
  // The same for a key of one cell, in each of the `chosen` rows of a column. Any codes must be
  // from one dictionary.
  void InternEach(const Cell* column, size_t stride, std::span<const uint32_t> chosen,
                  std::span<uint32_t> ids);

  std::optional<uint32_t> Find(Key key) const;

  // Valid until the next Intern.
  Key key(uint32_t id) const { return {cells_.data() + id * width_, width_}; }
  size_t size() const { return entries_.size(); }
  size_t memory_bytes() const;

 private:
  // The usual key, one short cell, fits in here whole, so finding it reads no other memory. For any
  // other key `word` is a hash.
  struct Entry {
    static constexpr uint32_t kHashed = -1;
    uint64_t word;
    uint32_t shape;
    uint32_t id;
  };

  struct Sought {
    Sought() = default;
    explicit Sought(Key key);
    uint64_t word = 0;
    uint32_t shape = Entry::kHashed;
    size_t hash = 0;
    Key key;
  };

  struct Hash {
    using is_transparent = void;
    size_t operator()(const Entry& entry) const { return absl::HashOf(entry.word, entry.shape); }
    size_t operator()(const Sought& sought) const { return sought.hash; }
  };

  struct Equal {
    using is_transparent = void;
    bool operator()(const Entry& entry, const Entry& other) const { return entry.id == other.id; }
    bool operator()(const Entry& entry, const Sought& sought) const;
    const KeyIndex* index;
  };

  uint32_t Intern(const Sought& sought);
  void InternByCode(const Cell* column, size_t stride, std::span<const uint32_t> chosen,
                    std::span<uint32_t> ids);
  uint32_t Insert(const Sought& sought);

  size_t width_;
  std::vector<Cell> cells_;
  std::pmr::monotonic_buffer_resource text_;
  size_t text_bytes_ = 0;
  absl::flat_hash_set<Entry, Hash, Equal> entries_;
};

}  // namespace tablecheck
