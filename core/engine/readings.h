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

// Whether files of different types gave it moments, and also text or moments of another kind.
bool MixesMoments(const KeyIndex& source);
// Then this is `key` as the most exact kind of moment in `source`, if it can be read so.
Key UnifyMoments(const KeyIndex& source, const Key& key, const Zone& zone);

}  // namespace tablecheck
