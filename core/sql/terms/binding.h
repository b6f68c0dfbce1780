// What all parts of the binder share while they bind one question once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/notes.h"
#include "core/engine/exchange.h"
#include "core/sql/terms/reading_options.h"
#include "core/sql/terms/surveyor.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// One way to bind a query other than as it was written.
struct Variation {
  enum class Kind : uint8_t {
    // Mistakes, in the order in which they are tried.
    kJoinFanOut,
    kInnerForLeftJoin,
    kNotInWithNull,
    kIntegerDivision,
    kLastDayMissed,
    kTimeZoneIgnored,
    kFilterIgnored,
    kNullsAsZero,
    kNullsCounted,
    kDistinctConfused,
    kAverageOfAverages,
    kOtherFunction,
    kFirstRowsOnly,
    // As right as the usual way: letters outside ASCII have a case too.
    kAllLetters,
    // The same result, and a warning if a sum takes a row twice.
    kCountsRepeats,
  };

  bool operator==(const Variation&) const = default;

  Kind kind;
  std::string detail;  // What a person needs to find it, such as the term that is left out.
  size_t site = 0;     // Tells apart those with the same detail.
};

struct Binding {
  // Whether to make this variation now. Asking also offers it for a later run.
  bool Varies(Variation::Kind kind, std::string detail = "", size_t site = 0) {
    // Part of a table cannot be read again for a variation of the whole.
    if (exchange != nullptr) {
      exchange->depends_on_letters |= kind == Variation::Kind::kAllLetters;
      return kind == Variation::Kind::kAllLetters && exchange->has_all_letters;
    }
    const Variation offer{kind, std::move(detail), site};
    if (variation) return offer == *variation;
    constexpr size_t kMaxOffers = 1024;
    if (offers.size() < kMaxOffers && std::ranges::count(offers, offer) == 0) {
      offers.push_back(offer);
    }
    return false;
  }
  bool Varies(Variation::Kind kind, const Place& place) {
    return Varies(kind, place.Excerpt(), place.part.data() - place.sql.data());
  }

  const Reading& reading;
  Surveyor* surveyor = nullptr;  // None where tables are read once, and no column's type is open.
  std::optional<Moment> now;
  std::optional<Variation> variation;
  Exchange* exchange = nullptr;

  Terms terms;
  std::vector<Variation> offers;
  std::set<int> summed_items;       // See Scalar::item.
  std::map<int, int> copied_items;  // From an item that is read from a WITH to the one inside it.
  std::set<DateOrder> date_orders;  // The settled ones that cells were read in.
  Notes notes;
  Notes open_choices;  // Each says why another result could be right too.
};

}  // namespace tablecheck
