// A column's type, its range in that type, and the cells that stand in the way of another.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/describe/description.h"
#include "core/engine/key.h"
#include "core/engine/survey.h"
#include "core/values/column_spelling.h"

namespace tablecheck::describe {

class CellSurvey {
 public:
  CellSurvey(Spelling spelling, Zone zone) : spelling_(std::move(spelling)), zone_(zone) {}

  // None of these takes a null. `text` is the value as it is printed.
  void AddUntyped(const Cell& cell, std::string_view text);
  void AddTyped(const Key& key, std::string_view text);
  void AddInterval(const Decimal& packed, std::string_view text);

  // Sets the type, the range and the notes of a column that has its name.
  void Conclude(ColumnDescription& column) const;

 private:
  enum Family : uint8_t { kNumbers, kMoments, kTimes, kBooleans, kNullWords, kWords, kFamilyCount };

  template <typename Rank>
  struct Extremes {
    void Add(const Rank& rank, auto print) {
      const bool is_first = !range;
      if (is_first) range.emplace();
      if (is_first || rank < least) {
        least = rank;
        range->min = print();
      }
      if (is_first || rank > greatest) {
        greatest = rank;
        range->max = print();
      }
    }

    Rank least{};
    Rank greatest{};
    std::optional<Range> range;
  };
  using Instant = std::pair<int64_t, int32_t>;

  struct Tally {
    int64_t count = 0;
    std::string first;
    // Those that look like the family's, but that a query would refuse.
    int64_t unread_count = 0;
    absl::Status first_refusal;
  };

  Family Read(const Cell& cell, std::string_view text);
  Family ReadAsNumber(const Cell& cell);
  void Count(Family family, std::string_view text);
  Family MainFamily() const;
  void NoteStrays(Family family, ColumnDescription& column) const;

  Spelling spelling_;
  Zone zone_;
  std::array<Tally, kFamilyCount> tallies_;
  Extremes<Decimal> numbers_;
  Extremes<Instant> moments_;
  Extremes<Instant> times_;
  std::optional<Range> texts_;
  Survey cells_;
  Type typed_ = Type::kUntyped;
};

}  // namespace tablecheck::describe
