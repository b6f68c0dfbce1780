// A doubt is a second fair reading of a file. Whoever meets its sign raises it, and whoever reads
// that part takes the second reading when asked to. core/check/ask/doubts.cc weighs them.
#pragma once

#include <cstdint>
#include <string>

namespace tablecheck {

// Each comment gives the second reading.
enum class Doubt : uint8_t {
  kSharedHeaderLine,  // The option that was given for all files is not for this one.
  kSharedFooter,      // The same.
  kNoHeader,          // The first line is a row.
  kLinesAbove,        // The lines just above the header are rows.
  kUnitsLine,         // The line under the header is no row.
  kNotesBelow,        // The last lines are no rows.
  kTotalRows,         // They are left out.
  kEmptyRows,         // They are rows of nulls.
  kCopies,            // A file counts once.
  kNullWords,         // They are null.
  kDashes,            // They are 0.
  kThousandsPoints,   // 3.410 is 3410.
  kUntidyText,        // What cannot be seen makes no difference.
  kTwinKeys,          // 7 and 7.0 are one key.
};

// The doubts whose second reading is taken.
class Readings {
 public:
  bool operator==(const Readings&) const = default;
  bool Takes(Doubt doubt) const { return (bits_ >> static_cast<int>(doubt) & 1) != 0; }
  void Take(Doubt doubt) { bits_ |= 1U << static_cast<int>(doubt); }

 private:
  uint32_t bits_ = 0;
};

struct RaisedDoubt {
  auto operator<=>(const RaisedDoubt&) const = default;

  Doubt kind{};
  std::string text;   // The place in the file, and what it may be.
  std::string value;  // For the options that settle it.
  // Whether the second reading is sure enough to decide, should the first be unreadable.
  bool can_stand_alone = false;
  bool is_faint = false;  // It can cast doubt only on the finding that a claim is wrong.
  bool is_in_claim = false;
  std::string file;
  std::string pointer;  // To the file in the request, if it has no name.
};

}  // namespace tablecheck
