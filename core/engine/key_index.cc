#include "core/engine/key_index.h"

#include <algorithm>
#include <array>

namespace tablecheck {
namespace {

[[gnu::noinline]] uint64_t HashOf(Key key) {
  uint64_t hash = 0;
  for (const Cell& cell : key) {
    hash = cell.has_text() ? absl::HashOf(hash, cell.text())
                           : absl::HashOf(hash, cell.kind(), cell.units(), cell.scale());
  }
  return hash;
}

}  // namespace

inline KeyIndex::Sought::Sought(Key key) : key(key) {
  if (key.size() != 1 || (key[0].has_text() && key[0].text().size() > kWordBytes)) {
    word = HashOf(key);
  } else {
    const Cell& cell = key[0];
    word = cell.has_text() ? LoadWord(cell.text()) : cell.units();
    shape = static_cast<uint32_t>(cell.has_text() ? cell.text().size() : cell.scale()) << 8 |
            static_cast<uint32_t>(cell.kind());
  }
  hash = Hash()(Entry{word, shape, 0});
}

inline bool KeyIndex::Equal::operator()(const Entry& entry, const Sought& sought) const {
  return entry.word == sought.word && entry.shape == sought.shape &&
         (entry.shape != Entry::kHashed || std::ranges::equal(sought.key, index->key(entry.id)));
}

[[gnu::noinline]] uint32_t KeyIndex::Insert(const Sought& sought) {
  const auto id = static_cast<uint32_t>(size());
  for (Cell cell : sought.key) {
    if (cell.has_text()) {
      const std::string_view text = cell.text();
      auto* copy = static_cast<char*>(text_.allocate(text.size(), 1));
      cell = cell.WithText({copy, text.copy(copy, text.size())});
      text_bytes_ += text.size();
    }
    cells_.push_back(cell);
  }
  entries_.insert({sought.word, sought.shape, id});
  return id;
}

inline uint32_t KeyIndex::Intern(const Sought& sought) {
  const auto found = entries_.find(sought);
  return found != entries_.end() ? found->id : Insert(sought);
}

[[gnu::flatten]] uint32_t KeyIndex::Intern(Key key) { return Intern(Sought(key)); }

[[gnu::noinline]] void KeyIndex::InternByCode(const Cell* column, size_t stride,
                                              std::span<const uint32_t> chosen,
                                              std::span<uint32_t> ids) {
  constexpr uint32_t kUnknown = -1;
  std::vector<uint32_t> ids_by_code;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const Cell& cell = column[chosen[i] * stride];
    if (cell.code() >= ids_by_code.size()) ids_by_code.resize(cell.code() + 1, kUnknown);
    uint32_t& id = ids_by_code[cell.code()];
    if (id == kUnknown || cell.code() == 0) id = Intern(Key(&cell, 1));
    ids[i] = id;
  }
}

[[gnu::flatten]] void KeyIndex::InternEach(const Cell* column, size_t stride,
                                           std::span<const uint32_t> chosen,
                                           std::span<uint32_t> ids) {
  const auto has_code = [&](size_t row) { return column[row * stride].code() != 0; };
  // Nulls have no code, so the first cell alone would not tell.
  if (std::ranges::any_of(chosen.first(std::min<size_t>(chosen.size(), 8)), has_code)) {
    return InternByCode(column, stride, chosen, ids);
  }
  // Hashing some keys ahead of finding them lets the processor wait for their memory all at once.
  std::array<Sought, 16> ahead;
  for (size_t start = 0; start < chosen.size(); start += ahead.size()) {
    const size_t count = std::min(ahead.size(), chosen.size() - start);
    for (size_t i = 0; i < count; ++i) {
      std::construct_at(&ahead[i], Key(column + chosen[start + i] * stride, 1));
      entries_.prefetch(ahead[i]);
    }
    for (size_t i = 0; i < count; ++i) ids[start + i] = Intern(ahead[i]);
  }
}

std::optional<uint32_t> KeyIndex::Find(Key key) const {
  const auto found = entries_.find(Sought(key));
  return found != entries_.end() ? std::optional(found->id) : std::nullopt;
}

size_t KeyIndex::memory_bytes() const {
  return cells_.capacity() * sizeof(Cell) + text_bytes_ + entries_.capacity() * (sizeof(Entry) + 1);
}

}  // namespace tablecheck
