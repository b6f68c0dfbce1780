// The words that label a total, in the common languages.
#pragma once

#include <cstdint>
#include <string_view>

namespace tablecheck {

enum class TotalLabel : uint8_t {
  kNone,
  kHint,    // It has a word that often means something else, as "All Saints" does.
  kWord,    // It has a word for a total, as "East Total" does.
  kStarts,  // It starts with one, as "Total sales" and "Total Recall" do.
  kPlain,   // It can mean nothing else, as "Grand total:" or "Summe".
};

TotalLabel TotalLabelOf(std::string_view text);

// Whether it may be claimed as the key of a total row, as those and "All" may.
bool MeansTotal(std::string_view text);

}  // namespace tablecheck
