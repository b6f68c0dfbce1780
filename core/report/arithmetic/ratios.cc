#include "core/report/arithmetic/ratios.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace tablecheck::report {
namespace {

constexpr size_t kMaxLinesToSource = 12;

// A figure over the sum of some others, or else less it.
struct Quotient {
  FigureId top = kNoFigure;
  std::vector<FigureId> bottom;
};

struct Formula {
  enum class Kind : uint8_t { kRatio, kChange, kDifference };

  Kind kind = Kind::kRatio;
  int power = 0;  // 2 for a percentage that has no sign.
};

struct Candidate {
  std::string words;
  std::function<Quotient(size_t place)> at;
  Formula formula;
  int holds = 0;
  int fails = 0;
  double evidence = 0;
};

// A change runs forward in time, so one that runs back is no rule to pass figures by.
bool IsEarlier(const Line& one, const Line& other) {
  static const RE2 year(R"((?:^|\D)((?:19|20)\d\d)(?:$|\D))");
  int own = 0;
  int others = 0;
  return RE2::PartialMatch(one.Name(), year, &own) &&
         RE2::PartialMatch(other.Name(), year, &others) && own < others;
}

class RatioFinder {
 public:
  RatioFinder(const Lines& lines, const Account& account, Effort& effort, size_t target)
      : lines_(lines), account_(account), effort_(effort), target_(target) {
    for (size_t place = 0; place < lines.width; ++place) {
      if (!lines.across(place).is_total()) parts_.push_back(place);
    }
  }

  void Run(Rules& rules) && {
    const size_t first = target_ - std::min(target_, kMaxLinesToSource);
    const size_t end = std::min(lines_.count, target_ + kMaxLinesToSource + 1);
    // Of two that fit as well, the one that is nearest before it comes first.
    std::vector<size_t> sources;
    for (size_t line = target_; line-- > first;) sources.push_back(line);
    for (size_t line = target_ + 1; line < end; ++line) sources.push_back(line);
    for (const size_t source : sources) TryAlong(source);
    for (const size_t top : sources) {
      for (const size_t bottom : sources) {
        if (top != bottom) TryAcross(top, bottom);
      }
    }
    if (!best_ || best_->holds < 2 || best_->holds < 2 * best_->fails ||
        best_->evidence < std::log(100.0 * tried_)) {
      return;
    }
    Emit(*best_, rules);
  }

 private:
  FigureId IdAt(size_t line, size_t place) const {
    return place < lines_.width && lines_.At(line, place).is_there() ? lines_.IdAt(line, place)
                                                                     : kNoFigure;
  }

  void TryAlong(size_t source) {
    const std::string name = lines_.NameOf(source);
    const auto share_of = [&, source](auto whole_at) {
      return [this, source, whole_at](size_t place) {
        Quotient quotient{IdAt(source, place)};
        for (const size_t each : whole_at(place)) {
          if (IdAt(source, each) != kNoFigure) quotient.bottom.push_back(IdAt(source, each));
        }
        return quotient;
      };
    };
    for (const size_t whole : {lines_.width - 1, size_t{0}}) {
      Try({absl::StrCat(name, " as a share of that for ", Quote(lines_.across(whole).Name())),
           share_of([whole](size_t) { return std::vector{whole}; })});
    }
    Try({name + " as a share of its total", share_of([this](size_t) { return parts_; })});
    if (parts_.size() + 1 < lines_.width) {
      Try({name + " as a share of its subtotal", share_of([this](size_t place) {
             if (lines_.across(place).is_total()) return std::vector{lines_.width - 1};
             while (place < lines_.width && !lines_.across(place).is_total()) ++place;
             return std::vector{place};
           })});
    }
    for (const int step : {-1, 1, -4, -12}) {
      if (parts_.size() > 1 && IsEarlier(lines_.across(parts_[step > 0 ? 0 : 1]),
                                         lines_.across(parts_[step > 0 ? 1 : 0]))) {
        continue;
      }
      const auto neighbour = [this, step](size_t place) {
        const auto own = std::ranges::lower_bound(parts_, place);
        const size_t other = own - parts_.begin() + step;
        const bool has_one = own != parts_.end() && *own == place && other < parts_.size();
        return has_one ? std::vector{parts_[other]} : std::vector<size_t>();
      };
      const std::string words = absl::StrCat(
          "the change in ", name, step < -1 ? absl::StrCat(" over ", -step, " periods") : "");
      Try({words, share_of(neighbour), {Formula::Kind::kChange}});
      Try({words, share_of(neighbour), {Formula::Kind::kDifference}});
    }
  }

  void TryAcross(size_t top, size_t bottom) {
    const auto at = [this, top, bottom](size_t place) {
      const FigureId under = IdAt(bottom, place);
      return Quotient{IdAt(top, place),
                      under == kNoFigure ? std::vector<FigureId>() : std::vector{under}};
    };
    Try({absl::StrCat(lines_.NameOf(top), " over ", lines_.NameOf(bottom)), at});
    if (IsEarlier(lines_.line(top), lines_.line(bottom))) return;
    for (const Formula::Kind kind : {Formula::Kind::kChange, Formula::Kind::kDifference}) {
      Try({absl::StrCat("the change from ", lines_.NameOf(bottom), " to ", lines_.NameOf(top)),
           at,
           {kind}});
    }
  }

  Rough RoughOf(FigureId id, bool takes_right) {
    const auto [known, is_new] = roughs_.try_emplace({id, takes_right});
    if (!is_new) return known->second;
    const Value& right = account_.findings[id].right;
    known->second = Rough::Of(account_.report.figures[id]);
    if (takes_right && right) known->second = {right->ToRational().get_d(), 0};
    return known->second;
  }

  Rough Compute(const Quotient& quotient, Formula formula, bool takes_right) {
    const Rough top = RoughOf(quotient.top, takes_right);
    Rough bottom{0};
    for (const FigureId id : quotient.bottom) {
      const Rough part = RoughOf(id, takes_right);
      bottom = {bottom.value + part.value, bottom.reach + part.reach};
    }
    effort_.Spend(8.0 * static_cast<double>(quotient.bottom.size() + 1));
    if (formula.kind == Formula::Kind::kDifference) {
      return {top.value - bottom.value, top.reach + bottom.reach};
    }
    if (std::abs(bottom.value) <= bottom.reach) return {};
    const double ratio = top.value / bottom.value;
    const double scale = formula.power == 0 ? 1 : 100;
    return {scale * (formula.kind == Formula::Kind::kChange ? ratio - 1 : ratio),
            scale * (top.reach + std::abs(ratio) * bottom.reach) /
                (std::abs(bottom.value) - bottom.reach)};
  }

  void Try(Candidate candidate) {
    ++tried_;
    for (const int power : {0, 2}) {
      candidate.formula.power = power;
      candidate.holds = candidate.fails = 0;
      candidate.evidence = 0;
      for (size_t place = 0; place < lines_.width && candidate.fails <= candidate.holds + 2;
           ++place) {
        const Rough& own = lines_.At(target_, place);
        if (!own.is_there() || effort_.is_spent()) continue;
        const Quotient quotient = candidate.at(place);
        if (quotient.top == kNoFigure || quotient.bottom.empty()) continue;
        Rough value = Compute(quotient, candidate.formula, /*takes_right=*/true);
        const auto fits = [&] {
          return std::abs(value.value - own.value) <= value.reach + own.reach * 1.000001;
        };
        if (!fits()) value = Compute(quotient, candidate.formula, /*takes_right=*/false);
        ++(fits() ? candidate.holds : candidate.fails);
        if (fits() && quotient.bottom != std::vector{quotient.top}) {
          candidate.evidence +=
              std::max(0.0, std::log(std::abs(own.value) / (value.reach + own.reach)));
        }
      }
      const int lead = best_ ? candidate.holds - best_->holds : 1;
      if (lead >= 0) has_rival_ = lead == 0;
      if (lead > 0) best_ = candidate;
      if (candidate.formula.kind == Formula::Kind::kDifference || HasPercentSigns()) break;
    }
  }

  bool HasPercentSigns() const {
    for (size_t place = 0; place < lines_.width; ++place) {
      if (IdAt(target_, place) != kNoFigure) {
        return lines_.report.figures[IdAt(target_, place)].is_percent;
      }
    }
    return false;
  }

  void Emit(const Candidate& best, Rules& rules) const {
    using enum Relation::Step::Kind;
    const size_t rule = rules.Add(best.words);
    for (size_t place = 0; place < lines_.width; ++place) {
      const Quotient quotient = best.at(place);
      if (IdAt(target_, place) == kNoFigure || quotient.top == kNoFigure ||
          quotient.bottom.empty()) {
        continue;
      }
      Relation relation{Relation::Kind::kRatio, IdAt(target_, place), {quotient.top}, {{kInput}}};
      for (const FigureId id : quotient.bottom) {
        relation.steps.push_back({kInput, relation.inputs.size()});
        if (relation.inputs.size() > 1) relation.steps.push_back({kAdd});
        relation.inputs.push_back(id);
      }
      relation.steps.push_back(
          {best.formula.kind == Formula::Kind::kDifference ? kSubtract : kDivide});
      if (best.formula.kind == Formula::Kind::kChange) {
        relation.steps.insert(relation.steps.end(), {{kConstant}, {kSubtract}});
      }
      relation.steps.insert(relation.steps.end(),
                            {{kConstant, 0, best.formula.power}, {kMultiply}});
      // A total's may be worked out in another way.
      relation.is_binding = (!has_rival_ || best.fails == 0) && best.holds >= 3 * best.fails &&
                            !lines_.across(place).is_total();
      relation.rule = rule;
      rules.relations.push_back(std::move(relation));
    }
  }

  const Lines& lines_;
  const Account& account_;
  Effort& effort_;
  size_t target_;
  std::vector<size_t> parts_;  // The places that are no totals.
  absl::flat_hash_map<std::pair<FigureId, bool>, Rough> roughs_;
  int tried_ = 0;
  std::optional<Candidate> best_;
  bool has_rival_ = false;
};

}  // namespace

void FindRatios(const Lines& lines, const Account& account, Effort& effort, Rules& rules) {
  static const RE2 derived(
      R"((?i)Δ|\b(?:change|growth|increase|diff\w*|variance|delta|vs|yoy|mom|qoq|rate|ratio|margin|per|average|avg)\b)");
  for (size_t target = 0; target < lines.count && lines.width > 1 && !effort.is_spent(); ++target) {
    if (!lines.is_percent[target] && !RE2::PartialMatch(lines.line(target).Name(), derived)) {
      continue;
    }
    bool is_open = false;
    for (size_t place = 0; place < lines.width; ++place) {
      is_open |= lines.At(target, place).is_there() &&
                 !account.findings[lines.IdAt(target, place)].passes();
    }
    if (is_open) RatioFinder(lines, account, effort, target).Run(rules);
  }
}

}  // namespace tablecheck::report
