#include "core/readers/arrow/wide_integers.h"

#include <cstdint>
#include <cstring>

namespace tablecheck {
namespace {

// Arrow's message is a FlatBuffer, whose generated reader is not among its headers. Arrow verifies
// the result, so a wrong offset need only stay within the bytes. 0 stands for no place.
class SchemaBytes {
 public:
  explicit SchemaBytes(std::string& bytes) : bytes_(bytes), steps_left_(bytes.size()) {}

  void Narrow() {
    constexpr int kHeader = 2;
    constexpr int kFields = 1;
    const size_t start = Get<int32_t>(0) == -1 ? 8 : 4;
    NarrowFields(Follow(Member(Follow(Member(Follow(start), kHeader)), kFields)), 0);
  }

 private:
  template <typename T>
  T Get(size_t at) const {
    T value = 0;
    if (at < bytes_.size() && sizeof(T) <= bytes_.size() - at) {
      std::memcpy(&value, &bytes_[at], sizeof(T));
    }
    return value;
  }

  size_t Follow(size_t at) const { return at != 0 ? at + Get<uint32_t>(at) : 0; }

  size_t Member(size_t table, size_t number) const {
    const size_t layout = table - Get<int32_t>(table);
    const size_t entry = 4 + 2 * number;
    const size_t offset =
        table != 0 && entry < Get<uint16_t>(layout) ? Get<uint16_t>(layout + entry) : 0;
    return offset != 0 ? table + offset : 0;
  }

  void NarrowFields(size_t list, int depth) {
    constexpr int kTypeTag = 2;
    constexpr int kType = 3;
    constexpr int kChildren = 5;
    constexpr uint8_t kInteger = 2;
    constexpr int kMaxDepth = 64;
    for (size_t i = 0; list != 0 && i < Get<uint32_t>(list) && steps_left_ > 0; ++i) {
      --steps_left_;
      const size_t field = Follow(list + 4 + 4 * i);
      const size_t width = Member(Follow(Member(field, kType)), 0);
      if (Get<uint8_t>(Member(field, kTypeTag)) == kInteger && Get<int32_t>(width) == 128) {
        bytes_[width] = 64;
      }
      if (depth < kMaxDepth) NarrowFields(Follow(Member(field, kChildren)), depth + 1);
    }
  }

  std::string& bytes_;
  size_t steps_left_;
};

}  // namespace

void NarrowWideIntegers(std::string& schema) { SchemaBytes(schema).Narrow(); }

}  // namespace tablecheck
