// The conditions that a traced query may have.
#pragma once

#include <bitset>
#include <deque>
#include <string>
#include <vector>

#include "core/report/trace/view.h"

namespace tablecheck::report {

// A column, a part of a date or a sign, that has few values.
struct Facet {
  static constexpr size_t kMaxValues = 256;

  const View::Column* column = nullptr;
  std::vector<uint8_t> codes;  // For each of the view's rows. 0 is null.
  size_t code_count = 0;
};

struct FilterTerm {
  bool Takes(uint32_t row) const { return takes[facet->codes[row]]; }

  const Facet* facet = nullptr;
  std::bitset<Facet::kMaxValues> takes;
  std::vector<uint8_t> codes;  // The same as a list.
  std::string sql;
  std::string value;  // That a title might mention.
  double cost = 0;    // The log of the odds against it, before any figure is seen.
  bool is_equality = false;
  bool may_pair = false;  // With a term of another facet.
};

using Filter = std::vector<const FilterTerm*>;

struct Filters {
  static absl::StatusOr<Filters> Of(const View& view, Charge& charge);

  // For each term. One that `text` mentions is likelier.
  std::vector<double> CostsFor(std::string_view text) const;

  std::deque<Facet> facets;
  std::vector<FilterTerm> terms;  // By facet.
};

std::string SqlText(std::string_view text);
// In lower case, of three letters or digits or more.
std::vector<std::string> WordsIn(std::string_view text);

}  // namespace tablecheck::report
