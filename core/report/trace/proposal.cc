#include "core/report/trace/proposal.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/report/trace/headings.h"
#include "core/values/spelt_dates.h"

namespace tablecheck::report {
namespace {

// Such as "a, b and c".
std::string Listed(std::span<const std::string> items) {
  if (items.size() < 2) return absl::StrJoin(items, "");
  return absl::StrCat(absl::StrJoin(items.first(items.size() - 1), ", "), " and ", items.back());
}

class ProposalWriter {
 public:
  // `own` is the member whose rows the measures are to count once.
  ProposalWriter(const Hypothesis& hypothesis, const Block& block, size_t own,
                 std::vector<const Match*> matches)
      : hypothesis_(hypothesis),
        keying_(*hypothesis.keying),
        view_(*keying_.view),
        own_(own),
        matches_(std::move(matches)),
        proposal_{.part = {&block}, .doubts = hypothesis.doubts} {
    for (const KeyChoice& key : keying_.keys) used_.insert(key.column->member);
    for (const FilterTerm* term : hypothesis.filter) {
      used_.insert(term->facet->column->member);
      if (!term->takes[0]) required_.insert(term->facet->column->member);
      conditions_.push_back(term->sql);
    }
    for (const Match* match : matches_) {
      used_.insert(match->measure->members.begin(), match->measure->members.end());
      const std::vector<FigureId>& figures = keying_.arranged.figures[match->series->index];
      for (size_t group = 0; group < figures.size(); ++group) {
        if (figures[group] == kNoFigure) continue;
        proposal_.part.figures.push_back(figures[group]);
        NoteGroup(group);
      }
    }
    std::ranges::sort(proposal_.part.figures);
    needs_distinct_ =
        std::ranges::any_of(used_, [&](size_t member) { return !view_.IsUnder(member, own_); });
  }

  Proposal Write() && {
    std::vector<std::string> keys;
    keys.reserve(keying_.keys.size());
    for (const KeyChoice& key : keying_.keys) keys.push_back(key.words);
    proposal_.words = absl::StrCat(
        MeasuresInWords(), " in ", view_.members[own_].table->name, keys.empty() ? "" : ", by ",
        Listed(keys), conditions_.empty() ? "" : ", where ", absl::StrJoin(conditions_, " and "));
    if (own_ != 0) {
      proposal_.fan_out = absl::StrCat(MeasuresInWords(), " after a join to ",
                                       view_.members[0].table->name, ", which counts a row of ",
                                       view_.members[own_].table->name, " once for each match");
    }
    const bool has_totals = sets_.size() > 1 && !needs_distinct_;
    if (!hypothesis_.has_other_rows) Add(conditions_, "", "", /*is_partial=*/false);
    if (hypothesis_.has_other_rows && !has_unknown_labels_ && !has_totals) AddTopRows();
    const bool has_order = hypothesis_.has_other_rows && !proposal_.variants.empty();
    const Block& block = *proposal_.part.block;
    if (!keying_.keys.empty()) {
      Add(conditions_, "", hypothesis_.has_other_rows ? ", for those shown" : "",
          /*is_partial=*/true);
      if (has_order && SaysItIsRanking(block)) {
        proposal_.variants.back().objection =
            "they are not the top or the bottom rows, as its title says";
      }
    }
    if (hypothesis_.has_other_rows && has_totals) AddShownGroups();
    std::string objection;
    if (hypothesis_.has_other_rows && block.has_dashes) {
      objection = "a dash may stand for a group that has rows";
    }
    for (const Match* match : matches_) {
      if (objection.empty()) objection = ContradictionOf(hypothesis_, *match, block);
    }
    for (Proposal::Variant& variant : proposal_.variants) {
      if (variant.objection.empty()) variant.objection = objection;
    }
    return std::move(proposal_);
  }

 private:
  void NoteGroup(size_t group) {
    uint32_t set = 0;
    for (size_t key = 0; key < keying_.keys.size(); ++key) {
      set |= keying_.arranged.groups[group][key].kind != Label::Kind::kTotal ? 1U << key : 0;
    }
    sets_.insert(set);
    has_unknown_labels_ |= !keying_.is_searched[group] && !keying_.arranged.IsTotal(group);
  }

  std::string MeasuresInWords() const {
    std::vector<std::string> words;
    words.reserve(matches_.size());
    for (const Match* match : matches_) words.push_back(match->measure->words);
    return Listed(words);
  }

  std::string GroupBy(std::span<const std::string> keys) const {
    const std::string list = absl::StrJoin(keys, ", ");
    if (keys.empty()) return "";
    if (sets_.size() == 1 || needs_distinct_) return "\nGROUP BY " + list;
    const auto is_prefix = [](uint32_t set) { return std::has_single_bit(set + 1); };
    if (sets_.size() == keys.size() + 1 && std::ranges::all_of(sets_, is_prefix)) {
      return absl::StrCat("\nGROUP BY ROLLUP (", list, ")");
    }
    if (sets_.size() == 1U << keys.size()) return absl::StrCat("\nGROUP BY CUBE (", list, ")");
    std::vector<std::string> sets;
    for (const uint32_t set : sets_) {
      std::vector<std::string_view> own;
      for (size_t key = 0; key < keys.size(); ++key) {
        if ((set >> key & 1) != 0) own.push_back(keys[key]);
      }
      sets.push_back(absl::StrCat("(", absl::StrJoin(own, ", "), ")"));
    }
    return absl::StrCat("\nGROUP BY GROUPING SETS (", absl::StrJoin(sets, ", "), ")");
  }

  std::string Source(std::span<const std::string> conditions) const {
    return absl::StrCat("FROM ", view_.From(needs_distinct_ ? 0 : own_, used_, required_),
                        conditions.empty() ? "" : "\nWHERE ", absl::StrJoin(conditions, " AND "));
  }

  void Add(std::span<const std::string> conditions, std::string_view ending,
           std::string_view more_words, bool is_partial) {
    std::vector<std::string> keys;

    std::vector<std::string>
        once;  // What a subquery must give, to have each row once in each group.
    for (const KeyChoice& key : keying_.keys) {
      keys.push_back(needs_distinct_ ? absl::StrCat("key", keys.size() + 1) : key.sql);
      once.push_back(absl::StrCat(key.sql, " AS ", keys.back()));
    }
    std::vector<std::string> items = keys;
    for (const Match* match : matches_) {
      std::string sql = match->measure->sql;
      if (needs_distinct_) {
        const std::string name = absl::StrCat("amount", items.size());
        once.push_back(absl::StrCat(hypothesis_.space->measures.amounts[match->measure->top.of].sql,
                                    " AS ", name));
        sql = absl::StrCat(sql.substr(0, sql.find('(')), "(", name, ")");
      }
      if (match->measure->family == Measure::Family::kShare) {
        absl::StrAppend(&sql, " / (SELECT ", match->measure->sql, " ",
                        absl::StrReplaceAll(Source(conditions_), {{"\nWHERE", " WHERE"}}), ")");
      }
      items.push_back(
          absl::StrCat(sql, " AS ", SqlName(keying_.arranged.series[match->series->index])));
    }
    once.push_back(view_.members[own_].key + " AS id");
    const std::string source =
        needs_distinct_ ? absl::StrCat("FROM (SELECT DISTINCT ", absl::StrJoin(once, ", "), "\n",
                                       Source(conditions), ") AS once")
                        : Source(conditions);

    proposal_.variants.push_back(
        {absl::StrCat("SELECT ", absl::StrJoin(items, items.size() > 3 ? ",\n  " : ", "), "\n",
                      source, GroupBy(keys), ending),
         std::string(more_words), is_partial});
  }

  void AddTopRows() {
    const size_t count = keying_.arranged.groups.size();
    for (size_t i = 0;
         i < matches_.size() && count > 2 && own_ == 0 && proposal_.variants.size() < 2; ++i) {
      std::vector<double> values(count, NAN);
      for (size_t at = 0; at < matches_[i]->estimates.size(); ++at) {
        values[matches_[i]->series->points[at].group] = matches_[i]->estimates[at].value;
      }
      const bool falls = std::ranges::is_sorted(values, std::greater());
      if (falls == std::ranges::is_sorted(values) || matches_[i]->series->is_derived) continue;
      Add(conditions_,
          absl::StrCat("\nORDER BY ", keying_.keys.size() + i + 1, falls ? " DESC" : "",
                       " NULLS LAST\nLIMIT ", count),
          absl::StrCat(", the ", falls ? "top " : "bottom ", count, " by ",
                       matches_[i]->measure->words),
          /*is_partial=*/false);
    }
  }

  // Its totals may be of the groups that it shows, and not of all.
  void AddShownGroups() {
    std::vector<std::string> conditions = conditions_;
    for (const KeyChoice& key : keying_.keys) {
      if (std::ranges::count(key.label_of_code, kNoRow) == 1 && !key.column->has_nulls) continue;
      const auto literal = [&](std::string* out, const std::string& label) {
        const std::string day =
            key.has_date_values ? PrintDate(ScanMoment(label, DateOrder::kEvident).value().seconds)
                                : label;
        *out += key.has_number_values || key.column->data->is_boolean ? label : SqlText(day);
      };
      conditions.push_back(
          absl::StrCat(key.sql, " IN (", absl::StrJoin(key.labels, ", ", literal), ")"));
    }
    if (conditions.size() == conditions_.size()) return;
    Add(conditions, "", ", for those shown and their total", has_unknown_labels_);
    if (SaysTotalIsOfAll(*proposal_.part.block)) {
      proposal_.variants.back().objection =
          "its total says that it is of all, and some groups are left out";
    }
  }

  const Hypothesis& hypothesis_;
  const Keying& keying_;
  const View& view_;
  size_t own_;
  std::vector<const Match*> matches_;
  Proposal proposal_;
  std::set<size_t> used_;  // These two are of members.
  std::set<size_t> required_;
  std::vector<std::string> conditions_;
  std::set<uint32_t, std::greater<>> sets_;  // Each has a bit for each key that it groups by.
  bool has_unknown_labels_ = false;
  bool needs_distinct_ = false;  // A key or the filter is of the table that repeats the rows.
};

}  // namespace

std::vector<Proposal> Proposal::AllOf(const Hypothesis& hypothesis, const Block& block) {
  std::map<size_t, std::vector<const Match*>> by_member;
  for (const Match& match : hypothesis.matches) {
    by_member[match.measure->repeated.value_or(0)].push_back(&match);
  }
  std::vector<Proposal> all;
  all.reserve(by_member.size());
  for (auto& [member, matches] : by_member) {
    all.push_back(ProposalWriter(hypothesis, block, member, std::move(matches)).Write());
  }
  return all;
}

}  // namespace tablecheck::report
