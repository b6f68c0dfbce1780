#include "core/report/trace/measures.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "core/report/trace/filters.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxMultipliedColumns = 12;
constexpr size_t kMaxAmounts = 256;

using Function = Aggregate::Function;
using Family = Measure::Family;
using Columns = std::vector<const View::Column*>;

struct FamilyEntry {
  double share;              // Of the odds, under a heading that says nothing.
  std::string_view heading;  // Words that say it.
};

constexpr auto kFamilies = std::to_array<FamilyEntry>({
    {0.2, "count|n|number|no|records|rows|#"},
    {0.3, "sum|total|revenue|sales|amount|spend|gross|net"},
    {0.15, "average|avg|mean|rate"},
    {0.2, "distinct|unique"},
    {0.03, "max|maximum|highest|largest|biggest|peak|longest"},
    {0.03, "min|minimum|lowest|smallest|shortest"},
    {0.03, "median"},
    {0.01, "std|stddev|sd|deviation"},
    {0.03, "per|ratio|margin|weighted"},
    {0.02, "share|percent"},
});

bool Says(std::string_view heading, Family family) {
  static const auto& patterns = *[] {
    auto* const made = new std::deque<RE2>;
    for (const FamilyEntry& family : kFamilies) {
      made->emplace_back(absl::StrCat(R"((?i)(?:^|\PL)(?:)", family.heading, R"()(?:$|\PL))"));
    }
    return made;
  }();
  return RE2::PartialMatch(heading, patterns[static_cast<size_t>(family)]);
}

Amount ProductOf(std::vector<Amount::Factor> factors) {
  Amount amount{std::move(factors)};
  for (const Amount::Factor& factor : amount.factors) {
    const auto write = [&](auto name_of) {
      const std::string name =
          absl::StrCat(name_of(*factor.column), std::abs(factor.scale) < 1 ? " / 100" : "");
      if (factor.less != nullptr) {
        return absl::Substitute(amount.factors.size() > 1 ? "($0 - $1)" : "$0 - $1", name,
                                name_of(*factor.less));
      }
      return factor.offset == 0 ? name
                                : absl::StrCat("(1 ", factor.scale < 0 ? "- " : "+ ", name, ")");
    };
    const bool is_first = amount.sql.empty();
    absl::StrAppend(&amount.sql, is_first ? "" : " * ",
                    write([](const View::Column& each) { return each.sql; }));
    absl::StrAppend(&amount.words, is_first ? "" : " × ",
                    write([](const View::Column& each) { return each.data->name; }));
    for (const View::Column* column : {factor.column, factor.less}) {
      if (column == nullptr) continue;
      amount.members.insert(column->member);
      amount.has_nulls |= column->has_nulls;
    }
  }
  return amount;
}

// Such as 1 - discount, for each column that may be a rate.
std::vector<Amount::Factor> RatesAmong(const Columns& columns, double sign) {
  static const RE2 percent("(?i)pct|percent|disc|tax|vat|rate");
  std::vector<Amount::Factor> rates;
  for (const View::Column* column : columns) {
    const DataColumn& data = *column->data;
    if (data.least < 0 || data.most > (RE2::PartialMatch(data.name, percent) ? 100 : 1)) continue;
    rates.push_back({column, 1, data.most > 1 ? sign / 100 : sign});
  }
  return rates;
}

std::vector<Amount> AmountsOf(Columns columns) {
  using Factors = std::vector<Amount::Factor>;
  std::vector<Amount> amounts;
  const auto add_class = [&](double share, const std::vector<Factors>& products) {
    const size_t first = amounts.size();
    for (const Factors& factors : products) {
      Amount amount = ProductOf(factors);
      // A product of another table's columns alone is that table's own.
      if (factors.size() == 1 && factors[0].less == nullptr ? true : amount.members.contains(0)) {
        amounts.push_back(std::move(amount));
      }
    }
    for (size_t i = first; i < amounts.size(); ++i) {
      amounts[i].cost = std::log(static_cast<double>(amounts.size() - first) / share);
    }
  };
  const auto times = [](const std::vector<Factors>& products, const Factors& more) {
    std::vector<Factors> longer;
    for (const Factors& factors : products) {
      for (const Amount::Factor& factor : more) {
        const auto uses = [&](const Amount::Factor& each) {
          return each.column == factor.column || each.less == factor.column;
        };
        if (std::ranges::none_of(factors, uses)) longer.emplace_back(factors).push_back(factor);
      }
    }
    return longer;
  };
  std::vector<Factors> singles;
  for (const View::Column* column : columns) singles.push_back({{column}});
  add_class(0.7, singles);
  const size_t plain_count = amounts.size();
  columns.resize(std::min(columns.size(), kMaxMultipliedColumns));
  const Factors lowered = RatesAmong(columns, -1);
  const Factors raised = RatesAmong(columns, 1);
  Factors plain;
  std::vector<Factors> sizes;
  std::vector<Factors> pairs;
  std::vector<Factors> size_pairs;
  std::vector<Factors> differences;
  const auto is_size = [](const View::Column* column) { return column->data->most > 1; };
  for (const View::Column* one : columns) {
    if (is_size(one)) sizes.push_back({plain.emplace_back(one)});
    for (const View::Column* other : columns) {
      if (one < other) pairs.push_back({{one}, {other}});
      if (one == other || !is_size(one) || !is_size(other)) continue;
      if (one < other) size_pairs.push_back(pairs.back());
      differences.push_back({{.column = one, .less = other}});
    }
  }
  add_class(0.1, pairs);
  add_class(0.05, times(sizes, lowered));
  add_class(0.05, times(size_pairs, lowered));
  add_class(0.04, differences);
  add_class(0.02, times(differences, plain));
  add_class(0.01, times(sizes, raised));
  add_class(0.01, times(size_pairs, raised));
  add_class(0.01, times(times(sizes, lowered), raised));
  add_class(0.01, times(times(size_pairs, lowered), raised));
  std::ranges::stable_sort(std::span(amounts).subspan(plain_count), {}, &Amount::cost);
  amounts.resize(std::min(amounts.size(), kMaxAmounts));
  return amounts;
}

class MeasureLister {
 public:
  MeasureLister(const View& view, Measures& measures)
      : view_(view), amounts_(measures.amounts), all_(measures.all) {}

  void List() && {
    const Measure rows{Family::kCount, {}, {}, "count(*)", "count of rows"};
    all_.push_back(rows);
    AddShare(rows);
    std::vector<Measure> counts;
    for (size_t i = 0; i < view_.columns.size(); ++i) {
      const View::Column& column = view_.columns[i];
      const auto add = [&](Family family, Function function, std::string_view sql,
                           std::string_view words, double cost) {
        all_.push_back({family,
                        {function, i},
                        {},
                        absl::Substitute(sql, column.sql),
                        absl::StrCat(words, column.data->name),
                        {column.member},
                        WordsIn(column.data->name),
                        cost});
      };
      const double cost = std::log(static_cast<double>(view_.columns.size()));
      if (column.has_nulls) {
        add(Family::kCount, Function::kValues, "count($0)", "count of values of ", cost + 1);
      }
      const bool is_unique = column.member == 0 && view_.members[0].table->IsUnique(*column.data);
      if (column.codes.empty() || is_unique || column.data->code_count() < 3) continue;
      add(Family::kDistinct, Function::kDistinct, "count(DISTINCT $0)", "count of different ",
          cost + (column.is_id ? -0.5 : 0.5));
      if (column.is_id) counts.push_back(all_.back());
    }
    for (size_t i = 0; i < amounts_.size(); ++i) AddAggregatesOf(i);
    AddRatios(counts);
  }

 private:
  Measure Of(Family family, Function function, size_t index, std::string_view name,
             std::string_view words) const {
    const Amount& amount = amounts_[index];
    Measure measure{family,
                    {function, index},
                    {},
                    absl::StrCat(name, "(", amount.sql, ")"),
                    absl::StrCat(words, " of ", amount.words),
                    amount.members,
                    {},
                    amount.cost};
    if (IsColumn(amount)) measure.name_words = WordsIn(amount.words);
    const size_t member = *amount.members.begin();
    if (view_.members[member].repeats) {
      if (function != Function::kMinimum && function != Function::kMaximum) {
        measure.repeated = member;
      }
      measure.cost += 2;
    }
    return measure;
  }
  Measure SumOf(size_t index) const {
    return Of(Family::kSum, Function::kSum, index, "sum", "sum");
  }
  static bool IsColumn(const Amount& amount) {
    return amount.factors.size() == 1 && amount.factors[0].less == nullptr;
  }

  void AddShare(Measure measure) {
    if (measure.repeated) return;
    measure.family = Family::kShare;
    measure.bottom = measure.top;
    measure.words = "share of the " + measure.words;
    all_.push_back(std::move(measure));
  }

  void AddAggregatesOf(size_t index) {
    all_.push_back(SumOf(index));
    AddShare(SumOf(index));
    all_.push_back(Of(Family::kAverage, Function::kAverage, index, "avg", "average"));
    all_.push_back(Of(Family::kMaximum, Function::kMaximum, index, "max", "greatest"));
    all_.push_back(Of(Family::kMinimum, Function::kMinimum, index, "min", "least"));
    if (index < 2 * kMaxMultipliedColumns || IsColumn(amounts_[index])) {
      all_.push_back(Of(Family::kMedian, Function::kMedian, index, "median", "median"));
      all_.push_back(
          Of(Family::kDeviation, Function::kDeviation, index, "stddev", "standard deviation"));
    }
  }

  void AddRatios(std::vector<Measure> bottoms) {
    const size_t count = std::min(amounts_.size(), 4 * kMaxMultipliedColumns);
    for (size_t i = 0; i < std::min(count, kMaxMultipliedColumns); ++i) {
      if (IsColumn(amounts_[i]) && !SumOf(i).repeated &&
          amounts_[i].factors[0].column->data->least >= 0) {
        bottoms.push_back(SumOf(i));
      }
    }
    for (size_t i = 0; i < count; ++i) {
      for (const Measure& bottom : bottoms) {
        Measure ratio = SumOf(i);
        if (ratio.repeated || ratio.sql == bottom.sql) continue;
        ratio.family = Family::kRatio;
        ratio.bottom = bottom.top;
        absl::StrAppend(&ratio.sql, " / nullif(", bottom.sql, ", 0)");
        absl::StrAppend(&ratio.words, " over the ", bottom.words);
        ratio.members.insert(bottom.members.begin(), bottom.members.end());
        ratio.name_words.clear();
        ratio.cost += std::log(static_cast<double>(bottoms.size()));
        all_.push_back(std::move(ratio));
      }
    }
  }

  const View& view_;
  const std::vector<Amount>& amounts_;
  std::vector<Measure>& all_;
};

}  // namespace

bool Measure::IsDeniedBy(std::string_view heading) const {
  using enum Family;
  if (family >= kRatio || (family != kSum && Says(heading, family))) return false;
  // A column may have such a word in its own name, and a count may be of the "Highest band".
  return family != kCount && family != kDistinct &&
         std::ranges::any_of(
             std::array{kAverage, kMaximum, kMinimum, kMedian, kDeviation},
             [&](Family other) { return Says(heading, other) && !Says(words, other); });
}

Measures Measures::Of(const View& view) {
  Columns columns;
  for (const View::Column& column : view.columns) {
    const DataColumn& data = *column.data;
    if (data.kind == DataColumn::Kind::kNumber && !column.is_id && data.least < data.most) {
      columns.push_back(&column);
    }
  }
  Measures measures{AmountsOf(std::move(columns))};
  MeasureLister(view, measures).List();
  return measures;
}

std::vector<std::pair<double, const Measure*>> Measures::RankedFor(std::string_view heading,
                                                                   bool is_percent) const {
  std::vector<double> shares;
  for (size_t i = 0; i < kFamilies.size(); ++i) {
    const bool is_of_percent = is_percent && i >= static_cast<size_t>(Family::kRatio);
    shares.push_back(kFamilies[i].share +
                     (is_of_percent || Says(heading, static_cast<Family>(i)) ? 8 : 0));
  }
  const double whole = std::accumulate(shares.begin(), shares.end(), 0.0);
  const std::vector<std::string> said = WordsIn(heading);
  const auto is_said = [&](const std::string& word) {
    return std::ranges::any_of(
        said, [&](const std::string& each) { return each.substr(0, 4) == word.substr(0, 4); });
  };
  std::vector<std::pair<double, const Measure*>> ranked;
  for (const Measure& measure : all) {
    if (measure.family == Family::kShare && !is_percent) continue;
    const bool is_named = std::ranges::any_of(measure.name_words, is_said) && !measure.repeated;
    const double cost = is_named ? std::min(measure.cost, 1.0) : measure.cost;
    // A heading such as "Customers" says that they are counted.
    const bool says_family = is_named && measure.family == Family::kDistinct && said.size() == 1 &&
                             said[0].ends_with('s');
    ranked.emplace_back(
        says_family ? 0.5 : cost - std::log(shares[static_cast<size_t>(measure.family)] / whole),
        &measure);
  }
  std::ranges::stable_sort(ranked, {}, &std::pair<double, const Measure*>::first);
  return ranked;
}

}  // namespace tablecheck::report
