#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/cell.h"

namespace tablecheck {

using Key = std::span<const Cell>;

// Numbers the distinct keys of one width from 0, as first seen, and keeps a copy of each.
// The hash is seeded anew in each process, so a caller cannot prepare keys that collide.
class KeyIndex {
 public:
  explicit KeyIndex(size_t width) : width_(width), ids_(0, Hash{this}, Equal{this}) {}
  KeyIndex(const KeyIndex&) = delete;
  KeyIndex& operator=(const KeyIndex&) = delete;

  // The key's id, which is the previous size() if the key is new.
  uint32_t Intern(Key key) {
    const auto found = ids_.find(key);
    return found != ids_.end() ? *found : Insert(key);
  }

  std::optional<uint32_t> Find(Key key) const {
    const auto found = ids_.find(key);
    return found != ids_.end() ? std::optional(*found) : std::nullopt;
  }

  // Valid until the next Intern.
  Key key(uint32_t id) const { return {cells_.data() + id * width_, width_}; }
  size_t size() const { return ids_.size(); }
  size_t memory_bytes() const;

 private:
  struct Hash {
    using is_transparent = void;
    size_t operator()(uint32_t id) const { return (*this)(index->key(id)); }
    size_t operator()(Key key) const {
      size_t hash = 0;
      for (const Cell& cell : key) {
        if (!cell.has_text()) {
          hash = absl::HashOf(hash, cell.kind(), cell.units(), cell.scale());
        } else if (const std::string_view text = cell.text(); text.size() <= kWordBytes) {
          hash = absl::HashOf(hash + text.size(), LoadWord(text));
        } else {
          hash = absl::HashOf(hash, text);
        }
      }
      return hash;
    }
    const KeyIndex* index;
  };

  struct Equal {
    using is_transparent = void;
    bool operator()(uint32_t id, uint32_t other) const { return id == other; }
    bool operator()(uint32_t id, Key key) const {
      return std::equal(key.begin(), key.end(), index->key(id).begin());
    }
    const KeyIndex* index;
  };

  uint32_t Insert(Key key);

  size_t width_;
  std::vector<Cell> cells_;
  std::pmr::monotonic_buffer_resource text_;
  size_t text_bytes_ = 0;
  absl::flat_hash_set<uint32_t, Hash, Equal> ids_;
};

}  // namespace tablecheck
