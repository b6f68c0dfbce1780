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
#include "core/sql/terms/column_types.h"
#include "core/sql/terms/reading_options.h"
#include "core/sql/terms/term.h"

namespace tablecheck {

// One way to bind a query other than as it was written.
struct Variation {
  enum class Kind : uint8_t {
    // Mistakes, in the order in which they are tried. One that may multiply the rows comes last.
    kFilterIgnored,
    kInnerForLeftJoin,
    kNotInWithNull,
    kIntegerDivision,
    kLastDayMissed,
    kTimeZoneIgnored,
    kNullsAsZero,
    kNullsCounted,
    kDistinctConfused,
    kRowsCountedTwice,
    kDividedByNewValue,
    kUnweightedMean,
    kRoundedBeforeAdding,
    kOtherFunction,
    kFirstRowsOnly,
    kAverageOfAverages,
    kJoinFanOut,
    // As right as the usual way: letters outside ASCII have a case too.
    kAllLetters,

    // The same result, and a warning if a sum takes a row twice.
    kCountsRepeats,
  };

  bool operator==(const Variation&) const = default;
  bool is_mistake() const { return kind < Kind::kAllLetters; }

  Kind kind;
  std::string detail;     // What a person needs to find it, such as the term that is left out.
  size_t site = 0;        // Tells apart those with the same detail.
  std::string_view call;  // The SQL of the aggregate that it changes, wherever that stands.
};

struct Binding {
  // Whether to make this variation now. Asking also offers it for a later run.
  bool Varies(const Variation& offer) {
    if (variation) return offer == *variation;
    constexpr size_t kMaxMistakes = 1024;
    if ((offers.size() < kMaxMistakes || !offer.is_mistake()) &&
        std::ranges::count(offers, offer) == 0) {
      offers.push_back(offer);
    }
    return false;
  }
  bool Varies(Variation::Kind kind, std::string detail = "", size_t site = 0) {
    return Varies({kind, std::move(detail), site});
  }
  bool Varies(Variation::Kind kind, const Place& place) {
    return Varies(kind, place.Excerpt(), place.part.data() - place.sql.data());
  }

  const Reading& reading;
  Terms& terms;  // Variations that share them can share the work of a scan.
  std::optional<Moment> now;
  std::optional<Variation> variation;

  ColumnTypes types;

  std::vector<Variation> offers;
  std::set<int> summed_items;       // See Scalar::item.
  std::map<int, int> copied_items;  // From an item that is read from a WITH to the one inside it.
  std::set<DateOrder> date_orders;  // The settled ones that cells were read in.
  Notes notes;
  Notes open_choices;  // Each says why another result could be right too.
};

}  // namespace tablecheck
