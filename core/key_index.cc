#include "core/key_index.h"

namespace tablecheck {

[[gnu::noinline]] uint32_t KeyIndex::Insert(Key key) {
  const auto id = static_cast<uint32_t>(size());
  for (Cell cell : key) {
    if (cell.has_text()) {
      const std::string_view text = cell.text();
      auto* copy = static_cast<char*>(text_.allocate(text.size(), 1));
      cell = cell.WithText({copy, text.copy(copy, text.size())});
      text_bytes_ += text.size();
    }
    cells_.push_back(cell);
  }
  ids_.insert(id);
  return id;
}

size_t KeyIndex::memory_bytes() const {
  return cells_.capacity() * sizeof(Cell) + text_bytes_ + ids_.capacity() * (sizeof(uint32_t) + 1);
}

}  // namespace tablecheck
