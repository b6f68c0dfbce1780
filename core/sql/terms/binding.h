// What all parts of the binder share while they bind one question once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/notes.h"
#include "core/sql/dialects/dialect.h"
#include "core/sql/terms/column_types.h"
#include "core/sql/terms/reading_options.h"
#include "core/sql/terms/term.h"
#include "core/values/bounds.h"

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
    kOtherDialect,  // Its detail is the dialect's name.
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

// How a result is computed. No way gives another result, but some give one where others cannot.
struct Method {
  // Of each part of a bounded sum.
  int places() const { return digits + 2; }
  int digits = kFirstDigits;  // Of bounds.
  bool bounds_sums = false;   // Of quotients, whose exact value may have millions of digits.
  // Whether to compute nothing that may fail for a row that the query does not reach. It is slower.
  bool is_lazy = false;
};

struct Binding {
  // The dialect's rule. Each dialect that has another is offered for a later run.
  template <typename T>
  T Rule(T Dialect::* rule) {
    OfferDialects([&](const Dialect& other) { return other.*rule != dialect->*rule; });
    return dialect->*rule;
  }
  void OfferDialects(auto differs) {
    for (const Dialect* other : AllDialects()) {
      if (other != dialect && differs(*other)) {
        Varies(Variation::Kind::kOtherDialect, std::string(other->name));
      }
    }
  }

  // The result of a function, as the dialect would keep it.
  Term OfKind(Term values, NumberKind kind) const {
    if (!dialect->is_named()) return values;
    return terms.Marked(values, values->type == Type::kNumber ? kind : NumberKind::kDecimal);
  }
  // Whether to make this variation now. Asking also offers it for a later run.
  bool Varies(const Variation& offer) {
    if (is_faithful && offer.is_mistake()) return false;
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
  const Dialect* dialect = &Dialect::Usual();
  Method method;
  // Binds an expression that names no dialect, in which a, b and so on stand for the terms.
  std::function<absl::StatusOr<Term>(std::string_view sql, const std::vector<Term>& terms)> Expand;
  bool is_faithful = false;  // While it is set, no mistake is made or offered.
  // What another Method could change.
  bool has_bounds = false;
  bool has_long_sums = false;
  ColumnTypes types;

  std::vector<Variation> offers;
  std::set<int> summed_items;       // See Scalar::item.
  std::map<int, int> copied_items;  // From an item that is read from a WITH to the one inside it.
  std::set<DateOrder> date_orders;  // The settled ones that cells were read in.
  Notes notes;
  Notes open_choices;  // Each says why another result could be right too.
};

}  // namespace tablecheck
