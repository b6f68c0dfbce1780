#include "core/report/trace/headings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/values/date_pattern.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

bool Names(std::string_view heading, const FilterTerm& term) {
  std::string name = RE2::QuoteMeta(absl::StripSuffix(absl::StripPrefix(term.value, "'"), "'"));
  if (term.sql.starts_with("quarter(")) name = "Q" + name;
  if (int month = 0; term.sql.starts_with("month(") && absl::SimpleAtoi(name, &month)) {
    const std::string_view full = kMonthNames[month - 1];
    name = absl::StrCat(full.substr(0, 3), "(?:", full.substr(3), ")?");
  }
  // A small number or a letter is in too many headings by chance.
  const bool is_telling = name.size() > (std::ranges::any_of(name, absl::ascii_isalpha) ? 1 : 3);
  return is_telling && RE2::PartialMatch(heading, absl::StrCat(R"((?i)(?:^|[^\pL\d]|FY))", name,
                                                               R"((?:$|[^\pL\d]))"));
}

// A term that the heading names, of the same column, if `own` keeps none of the rows so named.
const FilterTerm* RivalNamedIn(std::string_view heading, const FilterTerm& own,
                               const Space& space) {
  static const RE2 denial(
      R"((?i)\b(?:not|non|no|without|except|ex|excl\w*|less|net|before|after|prior|previous|vs)\b)");
  if (RE2::PartialMatch(heading, denial)) return nullptr;
  for (const Facet& facet : space.filters.facets) {
    if (facet.column != own.facet->column) continue;
    const FilterTerm* rival = nullptr;
    std::bitset<Facet::kMaxValues> named;
    for (const FilterTerm& term : space.filters.terms) {
      if (term.facet != &facet || !term.is_equality || !Names(heading, term)) continue;
      rival = &term;
      named |= term.takes;
    }
    for (uint32_t row = 0; rival != nullptr && row < space.view.row_count; ++row) {
      if (own.Takes(row) && named[facet.codes[row]]) rival = nullptr;
    }
    if (rival != nullptr) return rival;
  }
  return nullptr;
}

}  // namespace

std::string ContradictionOf(const Hypothesis& hypothesis, const Match& match, const Block& block) {
  const std::string& name = hypothesis.keying->arranged.series[match.series->index];
  const std::string_view title =
      std::string_view(block.caption).substr(0, block.caption.find('\n'));
  // A title is of all the series, and one of several may be there for comparison.
  const bool is_lone =
      block.axes[kColumns].lines.size() == 1 && hypothesis.keying->arranged.series.size() == 1;
  for (const FilterTerm* term : hypothesis.filter) {
    const FilterTerm* const rival =
        RivalNamedIn(absl::StrCat(name, " ", is_lone ? title : ""), *term, *hypothesis.space);
    if (rival != nullptr) return "its heading says " + rival->sql;
  }
  return match.measure->IsDeniedBy(name) ? "its heading says " + Quote(name) : "";
}

bool SaysItIsRanking(const Block& block) {
  static const RE2 word(R"((?i)\b(?:top|bottom|largest|biggest|smallest|best|worst)\b)");
  return RE2::PartialMatch(block.caption, word);
}

bool SaysTotalIsOfAll(const Block& block) {
  static const RE2 word(R"((?i)\b(?:grand|all|overall)\b)");
  static const RE2 exception(R"((?i)\b(?:without|except|excl\w*|only|not|other than)\b)");
  return !RE2::PartialMatch(block.caption, exception) &&
         std::ranges::any_of(block.axes, [](const Axis& axis) {
           return std::ranges::any_of(axis.lines, [](const Line& line) {
             return line.is_total() && RE2::PartialMatch(line.Name(), word);
           });
         });
}

}  // namespace tablecheck::report
