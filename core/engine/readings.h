// Text read as one value of a known kind.
#pragma once

#include <optional>
#include <string_view>

#include "core/engine/key_index.h"
#include "core/values/moments.h"
#include "core/values/spellings.h"
#include "core/values/spelt_dates.h"

namespace tablecheck {

// None if the text is no such value. The key may borrow from `text` and `store`.
std::optional<Key> ReadKey(Key::Kind kind, std::string_view text, NumberFormat format,
                           const Zone& zone, TextStore& store, DateOrder order = DateOrder::kIso);

}  // namespace tablecheck
