// The one rule by which rows go to buckets, on disk or on other machines. It gives the same hash in
// every process, and a row's bucket is its hash modulo their number.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/engine/key.h"

namespace tablecheck::query {

// A row's hash starts as 0, and takes each of its keys in turn.
uint32_t MixKey(uint32_t hash, const Key& key);
absl::Status MixColumn(const Vector& values, std::span<uint32_t> hashes);

}  // namespace tablecheck::query
