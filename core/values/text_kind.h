// What a database holds in a column that it hands over as text.
#pragma once

#include <cstdint>

namespace tablecheck {

// Where values of two kinds are put together, the later one stands for both.
enum class TextKind : uint8_t {
  kPlain,
  kPadded,  // char(n), without its padding.
  kUuid,
  kEnum,
  kBytes,
  kJsonb,
  kCollated,  // Some different texts are equal, as under a collation that ignores case.
};

}  // namespace tablecheck
