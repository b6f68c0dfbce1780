#include "core/report/trace/filters.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "core/values/calendar.h"
#include "core/values/floats.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxFacets = 32;
constexpr size_t kMaxPairedValues = 32;
constexpr size_t kMaxListedValues = 12;
constexpr size_t kMaxLiteralBytes = 200;

// Each has its share of the odds, which its terms divide among them.
enum TermClass : uint8_t { kEquals, kDiffers, kRange, kTwoValues };
constexpr std::array kShareOfClass = {0.5, 0.25, 0.125, 0.125};

struct FacetPlan {
  const View::Column* column = nullptr;
  std::string sql;
  std::vector<std::string> literals;  // For each of its codes.
  std::vector<uint8_t> code_of;       // For each of the column's. Empty for a sign.
  bool is_ordered = false;
};

std::vector<FacetPlan> PlansFor(const View::Column& column) {
  const DataColumn& data = *column.data;
  std::vector<FacetPlan> plans;
  const auto add = [&](std::string sql, bool is_ordered, auto value_of) {
    using Value = decltype(value_of(1));
    std::map<Value, uint8_t> codes;
    for (size_t code = 1; code < data.code_count(); ++code) {
      if (codes.try_emplace(value_of(code)); codes.size() >= Facet::kMaxValues) return;
    }
    FacetPlan plan{&column, std::move(sql), {"NULL"}, {0}, is_ordered};
    for (auto& [value, code] : codes) {
      code = plan.literals.size();
      if constexpr (std::is_same_v<Value, double>) {
        plan.literals.push_back(value == std::floor(value) ? absl::StrFormat("%.0f", value)
                                                           : PrintFloat(value));
      } else {
        plan.literals.push_back(data.is_boolean ? value : SqlText(value));
      }
      if (plan.literals.back().size() > kMaxLiteralBytes) return;
    }
    for (size_t code = 1; code < data.code_count(); ++code) {
      plan.code_of.push_back(codes[value_of(code)]);
    }
    if (codes.size() + (column.has_nulls ? 1 : 0) > 1) plans.push_back(std::move(plan));
  };
  if (data.kind == DataColumn::Kind::kText) {
    add(column.sql, false, [&](size_t code) { return data.texts[code]; });
  } else if (data.kind == DataColumn::Kind::kDay) {
    for (const std::string_view part : {"year", "quarter", "month"}) {
      add(absl::StrCat(part, "(", column.sql, ")"), true,
          [&, field = FieldNamed(part).value()](size_t code) {
            return static_cast<double>(Extract(field, static_cast<int64_t>(data.points[code])));
          });
    }
    add(absl::Substitute("to_char($0, 'YYYY-MM')", column.sql), true, [&](size_t code) {
      return PrintDate(static_cast<int64_t>(data.points[code])).substr(0, 7);
    });
  } else if (!data.codes.empty() &&
             data.code_count() <= (data.is_whole ? 2 : 1) * kMaxPairedValues) {
    add(column.sql, true, [&](size_t code) { return data.points[code]; });
  } else if (!column.is_id && (data.least <= 0 || column.has_nulls)) {
    plans.push_back({&column, column.sql, {"NULL", "", "0", ""}});
  }
  return plans;
}

class TermWriter {
 public:
  TermWriter(const FacetPlan& plan, const Facet& facet, std::vector<FilterTerm>& terms,
             std::vector<TermClass>& classes)
      : plan_(plan),
        facet_(facet),
        terms_(terms),
        classes_(classes),
        last_(plan.literals.size() - 1) {
    for (const uint8_t code : facet.codes) present_.set(code);
  }

  void Write() && {
    const std::string& name = plan_.sql;
    const std::vector<std::string>& values = plan_.literals;
    if (plan_.code_of.empty()) {
      Add(kEquals, name + " > 0", [](size_t code) { return code == 3; });
      Add(kEquals, name + " < 0", [](size_t code) { return code == 1; });
      Add(kEquals, name + " = 0", [](size_t code) { return code == 2; });
      Add(kRange, name + " >= 0", [](size_t code) { return code >= 2; });
      Add(kRange, name + " <= 0", [](size_t code) { return code == 1 || code == 2; });
      Add(kDiffers, name + " <> 0", [](size_t code) { return code == 1 || code == 3; });
    }
    const size_t last = plan_.code_of.empty() ? 0 : last_;
    for (size_t own = 1; own <= last; ++own) {
      Add(
          kEquals, absl::StrCat(name, " = ", values[own]), [=](size_t code) { return code == own; },
          values[own]);
    }
    Add(kDiffers, name + " IS NOT NULL", [](size_t code) { return code != 0; });
    Add(kDiffers, name + " IS NULL", [](size_t code) { return code == 0; });
    for (size_t own = 1; own <= last; ++own) {
      Add(
          kDiffers, absl::StrCat(name, " <> ", values[own]),
          [=](size_t code) { return code != own && code != 0; }, values[own]);
      Add(
          kDiffers, absl::StrCat(name, " IS DISTINCT FROM ", values[own]),
          [=](size_t code) { return code != own; }, values[own]);
    }
    for (size_t own = 1; own <= last && plan_.is_ordered; ++own) {
      Add(
          kRange, absl::StrCat(name, " >= ", values[own]), [=](size_t code) { return code >= own; },
          values[own]);
      Add(
          kRange, absl::StrCat(name, " <= ", values[own]),
          [=](size_t code) { return code <= own && code != 0; }, values[own]);
    }
    for (size_t one = 1; one <= last && last <= kMaxPairedValues; ++one) {
      for (size_t other = one + 1; other <= last; ++other) WriteTwo(one, other);
    }
  }

 private:
  void WriteTwo(size_t one, size_t other) {
    const auto sql = [&](std::string_view form) {
      return absl::Substitute(form, plan_.sql, plan_.literals[one], plan_.literals[other]);
    };
    if (plan_.is_ordered) {
      Add(kTwoValues, sql("$0 BETWEEN $1 AND $2"),
          [=](size_t code) { return code >= one && code <= other; });
    }
    if (last_ > kMaxListedValues) return;
    Add(kTwoValues, sql("$0 IN ($1, $2)"),
        [=](size_t code) { return code == one || code == other; });
    Add(kTwoValues, sql("$0 NOT IN ($1, $2)"),
        [=](size_t code) { return code != one && code != other && code != 0; });
  }

  // Of terms that keep the same rows, only the first is kept.
  void Add(TermClass kind, std::string sql, absl::FunctionRef<bool(size_t)> takes,
           std::string value = "") {
    FilterTerm term{.facet = &facet_,
                    .sql = std::move(sql),
                    .value = std::move(value),
                    .is_equality = kind == kEquals};
    for (size_t code = 0; code <= last_; ++code) {
      if (!present_[code] || !takes(code)) continue;
      term.takes.set(code);
      term.codes.push_back(code);
    }
    term.may_pair = kind == kEquals || (kind != kTwoValues && last_ <= kMaxPairedValues);
    if (term.codes.empty() || term.takes == present_ || !seen_.insert(term.codes).second) return;
    terms_.push_back(std::move(term));
    classes_.push_back(kind);
  }

  const FacetPlan& plan_;
  const Facet& facet_;
  std::vector<FilterTerm>& terms_;
  std::vector<TermClass>& classes_;
  size_t last_;
  std::bitset<Facet::kMaxValues> present_;
  absl::flat_hash_set<std::vector<uint8_t>> seen_;
};

}  // namespace

absl::StatusOr<Filters> Filters::Of(const View& view, Charge& charge) {
  std::vector<FacetPlan> plans;
  for (const View::Column& column : view.columns) {
    std::ranges::move(PlansFor(column), std::back_inserter(plans));
  }
  std::ranges::stable_sort(plans, {}, [](const FacetPlan& plan) { return plan.literals.size(); });
  plans.resize(std::min(plans.size(), kMaxFacets));
  Filters filters;
  std::vector<TermClass> classes;
  for (const FacetPlan& plan : plans) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(charge.Add(view.row_count + plan.literals.size() * 4096));
    Facet& facet = filters.facets.emplace_back(plan.column, std::vector<uint8_t>(view.row_count),
                                               plan.literals.size());
    for (size_t row = 0; row < view.row_count; ++row) {
      if (!plan.code_of.empty()) {
        facet.codes[row] = plan.code_of[plan.column->codes[row]];
      } else if (const double number = plan.column->numbers[row]; !std::isnan(number)) {
        facet.codes[row] = number < 0 ? 1 : (number == 0 ? 2 : 3);
      }
    }
    const size_t first = filters.terms.size();
    TermWriter(plan, facet, filters.terms, classes).Write();
    for (size_t i = first; i < filters.terms.size(); ++i) {
      const auto rivals =
          std::count(classes.begin() + static_cast<ptrdiff_t>(first), classes.end(), classes[i]);
      filters.terms[i].cost =
          std::log(static_cast<double>(plans.size() * rivals) / kShareOfClass[classes[i]]);
    }
  }
  return filters;
}

std::vector<double> Filters::CostsFor(std::string_view text) const {
  const std::vector<std::string> said = WordsIn(text);
  const auto is_said = [&](const std::string& word) {
    return std::ranges::any_of(said,
                               [&](const std::string& each) { return each.starts_with(word); });
  };
  std::vector<double> costs;
  std::vector<size_t> mentioned;
  for (const FilterTerm& term : terms) {
    if (!said.empty() && std::ranges::any_of(WordsIn(term.value), is_said)) {
      mentioned.push_back(costs.size());
    }
    costs.push_back(term.cost);
  }
  for (const size_t i : mentioned) {
    costs[i] = std::min(
        costs[i], std::log(static_cast<double>(mentioned.size()) * (terms[i].is_equality ? 2 : 4)));
  }
  return costs;
}

std::string SqlText(std::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "''"}}), "'");
}

std::vector<std::string> WordsIn(std::string_view text) {
  static const RE2 word(R"((\p{Lu}?\p{Ll}{2,}|\pL{3,}|\d{3,}))");
  std::vector<std::string> words;
  for (std::string each; RE2::FindAndConsume(&text, word, &each);) {
    if (each.size() > 2) words.push_back(absl::AsciiStrToLower(each));
  }
  return words;
}

}  // namespace tablecheck::report
