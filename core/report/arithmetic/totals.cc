#include "core/report/arithmetic/totals.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

// How far from a total its parts may start, and among how many neighbours they may be scattered.
constexpr size_t kMaxLinesBetween = 40;
constexpr size_t kMaxScatteredLines = 24;
constexpr int kMaxScatteredSets = 20'000;
constexpr size_t kNoLine = SIZE_MAX;

using LineSet = std::vector<size_t>;

bool SaysItMayNotAdd(std::string_view label) {
  static const RE2 word(
      R"((?i)\b(?:average|avg|mean|median|rates?|ratio|per|percent(?:age)? change|change|growth|margin|max(?:imum)?|)"
      R"(min(?:imum)?|highest|lowest|largest|smallest|distinct|unique|price|index|rank|code|std\w*)\b)");
  return RE2::PartialMatch(label, word);
}

// The parts of one total, in one place.
struct Tally {
  void Add(const Rough& part) {
    if (!part.is_there()) return;
    sum += part.value;
    reach += part.reach;
    least = std::min(least, part.value);
    most = std::max(most, part.value);
    count += part.value != 0 ? 1 : 0;
  }
  bool Gives(const Rough& total) const {
    return std::abs(sum - total.value) <= reach + total.reach;
  }
  // As an average or an extreme is.
  bool Surrounds(const Rough& total) const {
    return count > 1 && least <= total.value + total.reach && total.value - total.reach <= most;
  }

  double sum = 0;
  double reach = 0;
  double least = INFINITY;
  double most = -HUGE_VAL;
  int count = 0;
  bool has_unknown = false;
};

struct Fit {
  double score() const { return holds - fails + 1e-3 * (evidence - cost); }

  LineSet parts;
  int holds = 0;  // In how many places, with at least two parts.
  int fails = 0;
  double evidence = 0;  // The log of the odds against that by chance.
  double cost = 0;      // The log of how many such sets there are to try.
  bool is_natural = false;
};

class TotalFinder {
 public:
  TotalFinder(const Lines& lines, Effort& effort)
      : lines_(lines), effort_(effort), fits_(lines.count), total_of_(lines.count, kNoLine) {
    static const RE2 change(R"((?i)(?:\w+ )?(?:Δ|change|diff\w*|variance|delta)(?: \(.*\))?)");
    for (size_t line = 0; line < lines.count; ++line) {
      is_change_.push_back(RE2::FullMatch(lines.line(line).Name(), change));
    }
    for (size_t place = 0; place < lines.width; ++place) {
      may_not_add_.push_back(SaysItMayNotAdd(lines.across(place).Name()));
      has_negatives_.push_back(false);
      for (size_t line = 0; line < lines.count; ++line) {
        if (lines.At(line, place).value < 0) has_negatives_.back() = true;
      }
    }
  }

  void Run(Rules& rules) && {
    // A total of subtotals shows only once those are known, and they may come before it or after.
    for (int pass = 0; pass < 4; ++pass) {
      for (size_t i = 0; i < lines_.count && !effort_.is_spent(); ++i) {
        const size_t total = pass % 2 == 0 ? lines_.count - 1 - i : i;
        if (fits_[total] || (lines_.width < 2 && !IsLabelled(total))) continue;
        std::optional<Fit> best = BestRun(total);
        if (!best && pass == 2) best = BestScattered(total);
        if (best) Adopt(total, *std::move(best));
      }
    }
    for (size_t total = 0; total < lines_.count && !effort_.is_spent(); ++total) {
      if (IsLabelled(total) || (fits_[total] && IsWholeYear(total))) WeighLabel(total);
      if (fits_[total]) Emit(total, *fits_[total], rules);
    }
  }

 private:
  bool IsLabelled(size_t line) const { return lines_.line(line).is_total(); }
  bool IsPlain(size_t line) const { return lines_.line(line).total_label == TotalLabel::kPlain; }

  bool IsWholeYear(size_t line) const {
    static const RE2 year(R"((?i)(?:FY|(?:full[ -])?year|annual)? ?(?:\d\d|\d{4})?)");
    return line + 1 == lines_.count && RE2::FullMatch(lines_.line(line).Name(), year);
  }

  void Adopt(size_t total, Fit fit) {
    for (const size_t part : fit.parts) {
      if (total_of_[part] == kNoLine) total_of_[part] = total;
    }
    fits_[total] = std::move(fit);
  }

  // The lines on one side of it, from the nearest, that are of its kind.
  LineSet Beside(size_t total, int step, absl::FunctionRef<bool(size_t)> takes) {
    LineSet side;
    for (size_t line = total + step; line < lines_.count; line += step) {
      // A change follows from this year and last, and not this year from the change.
      if (is_change_[line] && !IsLabelled(total)) continue;
      if (lines_.is_percent[line] == lines_.is_percent[total] && takes(line)) side.push_back(line);
    }
    effort_.Spend(static_cast<double>(lines_.count));
    return side;
  }
  // Whether a subtotal on the same side stands for it.
  bool IsCovered(size_t line, size_t total) const {
    return total_of_[line] != kNoLine && total_of_[line] != total &&
           (total_of_[line] < total) == (line < total);
  }

  Fit Weigh(size_t total, std::span<const Tally> tallies) {
    Fit fit;
    for (size_t place = 0; place < lines_.width; ++place) {
      const Rough& own = lines_.At(total, place);
      const Tally& tally = tallies[place];
      if (!own.is_there() || tally.least > tally.most) continue;
      if (!tally.Gives(own)) {
        fit.fails += may_not_add_[place] || (tally.has_unknown && tally.sum < own.value) ||
                             (IsLabelled(total) && tally.Surrounds(own))
                         ? 0
                         : 1;
      } else if (tally.count > 1) {
        ++fit.holds;
        if (place > 0 && lines_.At(total, place - 1).value == own.value) continue;
        // Sums of neighbours are of the right size often enough.
        constexpr double kSpread = 0.2;
        fit.evidence +=
            std::max(0.0, std::log(kSpread * std::abs(own.value) / (tally.reach + own.reach)));
      }
    }
    effort_.Spend(static_cast<double>(lines_.width));
    return fit;
  }
  Fit WeighSet(size_t total, LineSet parts) {
    Fit fit = Weigh(total, TalliesOf(parts));
    fit.parts = std::move(parts);
    return fit;
  }
  std::vector<Tally> TalliesOf(const LineSet& parts) const {
    std::vector<Tally> tallies(lines_.width);
    for (const size_t part : parts) AddLine(part, tallies);
    return tallies;
  }
  void AddLine(size_t line, std::span<Tally> tallies) const {
    for (size_t place = 0; place < lines_.width; ++place) {
      tallies[place].Add(lines_.At(line, place));
      tallies[place].has_unknown |= lines_.IsUnknown(line, place);
    }
  }

  // Whether the parts are too large in so many places that no more of them can help.
  bool HasPassed(size_t total, std::span<const Tally> tallies, int share) const {
    int passed = 0;
    int open = 0;
    for (size_t place = 0; place < lines_.width; ++place) {
      const Rough& own = lines_.At(total, place);
      if (!own.is_there() || may_not_add_[place]) continue;
      ++open;
      passed +=
          !has_negatives_[place] && tallies[place].sum > own.value && !tallies[place].Gives(own)
              ? 1
              : 0;
    }
    return passed * share > open;
  }

  bool Proves(const Fit& fit, size_t total) const {
    if (fit.is_natural && IsLabelled(total)) return fit.holds > 0 && fit.holds >= fit.fails;
    const double least =
        IsLabelled(total) ? std::log(10.0) : std::log(100.0 * static_cast<double>(lines_.count));
    return fit.holds >= 2 && fit.holds > fit.fails && fit.evidence - fit.cost >= least;
  }

  std::optional<Fit> BestRun(size_t total) {
    const std::vector<std::string>& labels = lines_.line(total).labels;
    const auto is_free = [&](size_t line) { return !IsCovered(line, total); };
    const auto is_like = [&](size_t line) {
      return !labels.empty() && lines_.line(line).labels.back() == labels.back();
    };
    const auto is_every = [&](size_t stride) {
      return [=](size_t line) { return line % stride == total % stride; };
    };
    const std::vector<std::function<bool(size_t)>> choices = {
        is_free,
        [](size_t) { return true; },
        [&](size_t line) { return !IsLabelled(line); },
        [&](size_t line) { return IsLabelled(line); },
        [&](size_t line) { return is_like(line) && is_free(line); },
        is_like,
        is_every(2),
        is_every(3),
    };
    std::optional<Fit> best;
    std::vector<LineSet> tried;
    for (const int step : {-1, 1}) {
      for (size_t choice = 0; choice < choices.size(); ++choice) {
        LineSet side = Beside(total, step, choices[choice]);
        if (std::ranges::count(tried, side) > 0) continue;
        for (size_t start = 0; start < std::min(side.size(), kMaxLinesBetween); ++start) {
          TryRuns(total, std::span(side).subspan(start), start == 0 && choice < 4, best);
        }
        tried.push_back(std::move(side));
      }
    }
    return best;
  }

  void TryRuns(size_t total, std::span<const size_t> side, bool is_adjacent,
               std::optional<Fit>& best) {
    std::vector<Tally> tallies(lines_.width);
    for (size_t count = 1; count <= side.size() && !effort_.is_spent(); ++count) {
      AddLine(side[count - 1], tallies);
      if (HasPassed(total, tallies, /*share=*/2)) return;
      Fit fit = Weigh(total, tallies);
      const bool ends_section = count == side.size() || IsLabelled(side[count]) ||
                                lines_.line(std::max(side[count], side[count - 1])).follows_gap;
      fit.is_natural = is_adjacent && ends_section;
      fit.cost =
          fit.is_natural
              ? 0
              : std::log(static_cast<double>(count * (is_adjacent ? 4 : 4 * kMaxLinesBetween)));
      if (!Proves(fit, total) || (best && fit.score() <= best->score())) continue;
      fit.parts.assign(side.begin(), side.begin() + static_cast<ptrdiff_t>(count));
      best = std::move(fit);
    }
  }

  // Lines such as "of which" may stand among its parts.
  std::optional<Fit> BestScattered(size_t total) {
    std::optional<Fit> best;
    for (const auto& [step, takes_all] :
         {std::pair(1, false), {-1, false}, {0, false}, {0, true}}) {
      const auto is_free = [&](size_t line) {
        return (takes_all || !IsCovered(line, total)) && total_of_[total] != line;
      };
      LineSet near = Beside(total, step == 0 ? 1 : step, is_free);
      near.resize(std::min(near.size(), kMaxScatteredLines / (step == 0 ? 2 : 1)));
      if (step == 0) {
        const LineSet before = Beside(total, -1, is_free);
        std::copy_n(before.begin(), std::min(before.size(), kMaxScatteredLines / 2),
                    std::back_inserter(near));
      }
      int sets = 0;
      LineSet parts;
      TrySets(total, near, std::vector<Tally>(lines_.width), parts, sets, best);
      if (best) return best;
    }
    return best;
  }

  void TrySets(size_t total, std::span<const size_t> rest, const std::vector<Tally>& so_far,
               LineSet& parts, int& sets, std::optional<Fit>& best) {
    std::vector<Tally> tallies;
    for (size_t i = 0; i < rest.size() && sets++ < kMaxScatteredSets && !effort_.is_spent(); ++i) {
      tallies = so_far;
      AddLine(rest[i], tallies);
      effort_.Spend(static_cast<double>(lines_.width));
      if (HasPassed(total, tallies, /*share=*/lines_.width > 3 ? 4 : 2)) continue;
      parts.push_back(rest[i]);
      Fit fit = Weigh(total, tallies);
      fit.cost = std::log(100.0 * sets);
      if (Proves(fit, total) && (!best || fit.score() > best->score())) {
        fit.parts = parts;
        best = std::move(fit);
      }
      if (best && best->fails == 0) sets = kMaxScatteredSets;
      TrySets(total, rest.subspan(i + 1), tallies, parts, sets, best);
      parts.pop_back();
    }
  }

  // The lines that a reader would take it to be the total of.
  LineSet NaturalParts(size_t total) {
    const auto is_free = [&](size_t line) { return !IsCovered(line, total); };
    const bool is_last = total + 1 == lines_.count;
    const bool leads = total == 0 || (!is_last && IsLabelled(0));
    LineSet parts = Beside(total, leads ? 1 : -1, is_free);
    const bool is_of_subtotals =
        (is_last || total == 0) && lines_.line(total).total_from == 0 && IsPlain(total);
    const auto end = std::ranges::find_if(
        parts, [&](size_t line) { return IsLabelled(line) && !(is_of_subtotals && fits_[line]); });
    parts.erase(end, parts.end());
    return parts;
  }

  void WeighLabel(size_t total) {
    LineSet natural = NaturalParts(total);
    if (const std::optional<Fit>& fit = fits_[total]) {
      // A sum that was filled across may stop short in every place.
      const auto is_in_natural = [&](size_t line) { return std::ranges::count(natural, line) > 0; };
      const bool stops_short = (IsPlain(total) || IsWholeYear(total)) && fit->parts[0] < total &&
                               natural.size() > fit->parts.size() &&
                               natural.size() <= fit->parts.size() + 2 &&
                               std::ranges::all_of(fit->parts, is_in_natural);
      if (!stops_short || std::ranges::count(fit->parts, natural[0]) +
                                  std::ranges::count(fit->parts, natural.back()) ==
                              2) {
        return;
      }
    }
    if (natural.empty()) return;
    Fit fit = WeighSet(total, std::move(natural));
    fit.is_natural = !fits_[total];
    Adopt(total, std::move(fit));
  }

  bool HasSumFormula(FigureId id) const {
    static const RE2 sum(
        R"((?i)\+?(?:SUM\(|SUBTOTAL\((?:9|109),)[^()]*\)|[$A-Z0-9]+(?:\+[$A-Z0-9]+)+)");
    return RE2::FullMatch(lines_.report.PassageOf(id).formula.text, sum);
  }

  // As an invoice does its discount.
  bool SubtractsSome(size_t total, const Fit& fit, size_t place, Tally tally) const {
    static const RE2 deduction(
        R"((?i)\b(?:less|discount|rebate|refund|return|credit|deduction|deposit|allowance|cost|expense)s?\b)");
    const double sum = tally.sum;
    for (const size_t part : fit.parts) {
      const Rough& own = lines_.At(part, place);
      if (own.is_there() && RE2::PartialMatch(lines_.line(part).Name(), deduction)) {
        tally.sum -= 2 * own.value;
      }
    }
    return tally.sum != sum && tally.Gives(lines_.At(total, place));
  }

  // Whether a total that misses its parts in that place is a mistake.
  bool MustAdd(size_t total, const Fit& fit, size_t place, const Tally& tally) const {
    const FigureId id = lines_.IdAt(total, place);
    if (HasSumFormula(id)) return true;
    const Rough& own = lines_.At(total, place);
    // A heading's scale may have been meant for more of the lines than it stands over.
    const auto is_of_other_scale = [&](size_t part) {
      const FigureId other = lines_.IdAt(part, place);
      return other != kNoFigure &&
             lines_.report.figures[other].heading_scale != lines_.report.figures[id].heading_scale;
    };
    if (tally.has_unknown || std::ranges::any_of(fit.parts, is_of_other_scale)) return false;
    const bool is_proven = fit.holds >= 2 * fit.fails && fit.holds >= 2 &&
                           fit.fails <= std::max(1, fit.holds / 4) && fit.evidence > fit.cost;
    const bool has_gaps =
        std::ranges::any_of(fit.parts, [&](size_t part) { return lines_.line(part).follows_gap; });
    const bool is_said = IsPlain(total) && fit.is_natural && !lines_.is_percent[total] &&
                         !SubtractsSome(total, fit, place, tally) &&
                         (fit.holds > 0 || (!has_gaps && fit.parts[0] < total &&
                                            (lines_.axis == kRows || lines_.width == 1) &&
                                            !SaysItMayNotAdd(lines_.block.caption)));
    if (!is_proven && !is_said) return false;
    const Figure& figure = lines_.report.figures[id];
    if (may_not_add_[place] || figure.is_percent) return false;
    // A row of a cross-tab is like those that add up, and a column of a list need not be.
    static const RE2 period(R"(.*\b(?:19|20)\d\d.*)");
    const std::string name = lines_.across(place).Name();
    const bool is_like_the_rest = is_proven && fit.evidence > fit.cost + std::log(1e4) &&
                                  (lines_.axis == kColumns || RE2::FullMatch(name, period));
    if (is_like_the_rest) return true;
    if (tally.Surrounds(own)) return false;
    static const RE2 adds(
        R"((?i)\b(?:count|n|records|rows|quantity|qty|units|revenue|sales|amount|costs?|sum)\b)");
    const bool may_be_distinct = own.value < tally.sum && own.value > tally.most &&
                                 figure.number.places == 0 && figure.number.currency.empty();
    return !may_be_distinct || RE2::PartialMatch(name, adds);
  }

  void Emit(size_t total, const Fit& fit, Rules& rules) const {
    LineSet parts = fit.parts;
    std::ranges::sort(parts);
    const bool is_run = parts.back() - parts[0] + 1 == parts.size();
    const std::string_view kind = lines_.axis == kRows ? "rows" : "columns";
    const size_t rule = rules.Add(
        parts.size() == 1
            ? "the same as " + lines_.NameOf(parts[0])
            : absl::StrCat("the total of ", is_run ? "the" : absl::StrCat(parts.size()), " ", kind,
                           " from ", lines_.NameOf(parts[0]), " to ", lines_.NameOf(parts.back())));
    static const RE2 rest(
        R"((?i)\b(?:others?|rest|remain\w+|misc\w*|un(?:known|allocated|assigned)|net|profit|margin)\b)");
    for (const size_t part : parts) {
      if (!RE2::PartialMatch(lines_.line(part).Name(), rest)) continue;
      const size_t own = rules.Add(
          absl::StrCat("what is left of ", lines_.NameOf(total), " after its other parts"));
      for (size_t place = 0; place < lines_.width; ++place) {
        rules.remainders[{rule, lines_.IdAt(part, place)}] = own;
      }
    }
    const std::vector<Tally> tallies = TalliesOf(parts);
    for (size_t place = 0; place < lines_.width; ++place) {
      if (!lines_.At(total, place).is_there()) continue;
      Relation relation{.target = lines_.IdAt(total, place),
                        .is_binding = MustAdd(total, fit, place, tallies[place]),
                        .rule = rule};
      for (const size_t part : parts) {
        if (lines_.At(part, place).is_there()) relation.inputs.push_back(lines_.IdAt(part, place));
      }
      if (!relation.inputs.empty()) rules.relations.push_back(std::move(relation));
    }
  }

  const Lines& lines_;
  Effort& effort_;
  std::vector<bool> may_not_add_;  // These two are for each place.
  std::vector<bool> has_negatives_;
  std::vector<std::optional<Fit>> fits_;  // These three are for each line.
  std::vector<bool> is_change_;
  std::vector<size_t> total_of_;
};

}  // namespace

void FindTotals(const Lines& lines, Effort& effort, Rules& rules) {
  if (lines.count > 1) TotalFinder(lines, effort).Run(rules);
}

}  // namespace tablecheck::report
