#include "core/check/parts/hashes.h"

#include "absl/strings/ascii.h"
#include "core/base/error.h"

namespace tablecheck::query {

// Keys that could be mistaken for each other count alike.
uint32_t MixKey(uint32_t hash, const Key& key) {
  const uint64_t seed = (hash + uint64_t{1}) * 0xD1342543DE82EF95;
  if (key.kind() != Key::Kind::kText && !key.borrows()) return key.Hash(seed);
  const std::string_view text = absl::StripAsciiWhitespace(key.text());
  // The hash of a long key differs between processes.
  return (text.empty() ? Key() : Key::Pair(StateChecksum(text), 0)).Hash(seed);
}

absl::Status MixColumn(const Vector& values, std::span<uint32_t> hashes) {
  TextStore store;
  TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, KeysOf(values, store));
  for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = MixKey(hashes[row], keys[row]);
  return absl::OkStatus();
}

}  // namespace tablecheck::query
