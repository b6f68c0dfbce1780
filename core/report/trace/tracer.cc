#include "core/report/trace/tracer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/report/account/places.h"
#include "core/report/trace/proposal.h"

namespace tablecheck::report {
namespace {

// The figures of one block that nothing has claimed or proposed a query for.
struct OpenBlock {
  const Block* block = nullptr;
  std::vector<FigureId> figures;
  bool are_wrong =
      false;  // By a written check, so that a query can only say what they are instead.
  bool has_hit_bound = false;
};

std::vector<OpenBlock> OpenBlocksOf(const Account& account, std::vector<bool>& is_derived) {
  const std::vector<Figure>& figures = account.report.figures;
  std::vector<OpenBlock> blocks;
  for (const Block& block : account.report.blocks) {
    OpenBlock open{&block};
    OpenBlock wrong{.block = &block, .are_wrong = true};
    bool has_amounts = false;
    bool is_wanted = false;
    for (const FigureId id : block.figures) {
      if (id == kNoFigure) continue;
      has_amounts |= !figures[id].is_percent;
      const Finding& finding = account.findings[id];
      if (finding.status == kWrong && finding.causes.empty() && !is_derived[id]) {
        wrong.figures.push_back(id);
      }
      if (finding.is_claimed || !figures[id].is_plain()) continue;
      open.figures.push_back(id);
      is_wanted |= figures[id].listing == Figure::Listing::kListed;
    }
    for (const FigureId id : open.figures) {
      if (has_amounts && figures[id].is_percent) is_derived[id] = true;
    }
    std::ranges::sort(open.figures);
    if (is_wanted) blocks.push_back(std::move(open));
    std::ranges::sort(wrong.figures);
    if (wrong.figures.size() > 2) blocks.push_back(std::move(wrong));
  }
  return blocks;
}

// A figure that is wrong because it is that proposal's.
void Explain(const Proposal& proposal, Finding& finding) {
  if (!proposal.fan_out.empty()) finding.causes = {std::string(kJoinFanOut)};
  finding.reason = "it is the " + (proposal.fan_out.empty() ? proposal.words : proposal.fan_out);
  finding.shares_mistake_of = proposal.part.figures[0];
}

// It holds the tables in memory, and is gone before any query is checked.
class Proposer {
 public:
  Proposer(Account& account, const std::vector<bool>& is_derived)
      : account_(account),
        is_derived_(is_derived),
        budget_(Work::resources().max_memory_bytes),
        charge_(budget_) {}

  absl::Status Run(const InputFiles& files, std::span<OpenBlock> blocks,
                   std::vector<Proposal>& proposals) {
    TC_RETURN_IF_ERROR(Load(files));
    // A block with few digits may be proven by a filter that a later block has.
    for (const bool seeks_filters : {true, false}) {
      for (OpenBlock& open : blocks) TC_RETURN_IF_ERROR(Propose(open, seeks_filters, proposals));
      if (std::ranges::all_of(spaces_,
                              [](const Space& space) { return space.known_filters.empty(); })) {
        break;
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Load(const InputFiles& files) {
    int64_t row_count = 0;
    for (const auto& [name, parts] : files.tables) {
      TC_ASSIGN_OR_RETURN(
          tables_.emplace_back(),
          DataTable::Load(name, parts, table_charges_.emplace_back(budget_), account_.notes));
      row_count += static_cast<int64_t>(tables_.back().row_count);
    }
    account_.rows_read = row_count;
    for (const DataTable& table : tables_) {
      if (table.row_count == 0) continue;
      Space& space = spaces_.emplace_back();
      TC_ASSIGN_OR_RETURN(space.view, View::Of(table, tables_, charge_));
      space.measures = Measures::Of(space.view);
      TC_ASSIGN_OR_RETURN(space.filters, Filters::Of(space.view, charge_));
    }
    return absl::OkStatus();
  }

  void Take(Proposal proposal, OpenBlock& open, std::vector<Proposal>& proposals) {
    const std::vector<FigureId>& figures = proposal.part.figures;
    std::erase_if(open.figures,
                  [&](FigureId id) { return std::ranges::binary_search(figures, id); });
    if (!open.are_wrong) return proposals.push_back(std::move(proposal));
    for (const FigureId id : figures) Explain(proposal, account_.findings[id]);
  }

  absl::Status Propose(OpenBlock& open, bool seeks_filters, std::vector<Proposal>& proposals) {
    const double steps = std::min(kMaxStepsOfBlock, steps_left_);
    Effort effort(steps);
    std::optional<Proposal> spare;
    while (!open.figures.empty() && !effort.is_spent()) {
      Search search(account_.report, *open.block, open.figures, is_derived_, spaces_, effort,
                    budget_);
      TC_ASSIGN_OR_RETURN(const std::optional<Hypothesis> found, search.Run(seeks_filters));
      if (!found) break;
      std::vector<Filter>& known = found->space->known_filters;
      if (!found->filter.empty() && std::ranges::count(known, found->filter) == 0) {
        known.push_back(found->filter);
      }
      std::vector<Proposal> all = Proposal::AllOf(*found, *open.block);
      // What stands beside a fan-out is likelier to be of the table that was repeated.
      if (all.size() > 1 && all[0].fan_out.empty()) {
        spare = std::move(all[0]);
        all.erase(all.begin());
      }
      for (Proposal& proposal : all) Take(std::move(proposal), open, proposals);
    }
    if (spare && std::ranges::includes(open.figures, spare->part.figures)) {
      Take(*std::move(spare), open, proposals);
    }
    open.has_hit_bound |= effort.is_spent();
    steps_left_ -= steps - effort.left();
    return Work::Check();
  }

  Account& account_;
  const std::vector<bool>& is_derived_;
  Budget budget_;
  Charge charge_;
  std::deque<Charge> table_charges_;
  std::deque<DataTable> tables_;
  std::deque<Space> spaces_;
  double steps_left_ = kMaxStepsOfReport;
};

bool HasRowsAmiss(const Ruling& ruling) {
  return std::ranges::any_of(ruling.verdict.reply.discrepancies(),
                             [](const v1::QueryDiscrepancy& each) {
                               return each.reason() != v1::QueryDiscrepancy::REASON_VALUE_MISMATCH;
                             });
}

// A line such as "Total last year" may be another total than the query's.
void DoubtOtherTotals(Proposal& proposal) {
  const Block& block = *proposal.part.block;
  for (const size_t axis : {kRows, kColumns}) {
    for (size_t i = 0; i < block.axes[axis].lines.size(); ++i) {
      const Line& line = block.axes[axis].lines[i];
      if (!line.is_total() || line.total_label == TotalLabel::kPlain ||
          proposal.variants[0].sql.find("GROUP BY") == std::string::npos) {
        continue;
      }
      const bool is_series =
          absl::StrContains(proposal.variants[0].sql, " AS " + SqlName(line.Name()));
      for (size_t across = 0; across < block.axes[1 - axis].lines.size() && !is_series; ++across) {
        proposal.doubts.try_emplace(block.At(axis, i, across),
                                    "it is not the total of its block's query, and may be another");
      }
    }
  }
}

absl::Status CheckProposal(Proposal& proposal, const Judge& judge, Account& account) {
  std::optional<Ruling> best;
  v1::ReportCheck check;
  std::string words;
  std::string objection;
  std::string contradiction;
  for (const Proposal::Variant& variant : proposal.variants) {
    v1::ReportCheck own;
    own.set_sql(variant.sql);
    if (variant.is_partial) own.set_partial(true);
    absl::StatusOr<Ruling> ruling = judge.Rule(own, proposal.part);
    TC_RETURN_IF_ERROR(Work::Check());
    objection = ruling.ok() ? ruling->Objection() : RefusalAsReason(ruling.status());
    if (!objection.empty() || HasRowsAmiss(*ruling) ||
        (best && ruling->CountHolding() <= best->CountHolding())) {
      continue;
    }
    best = *std::move(ruling);
    check = own;
    words = proposal.words + variant.more_words;
    contradiction = variant.objection;
    if (!variant.is_partial || best->CountHolding() == best->verdict.cells.size()) break;
  }
  const std::vector<FigureId>& figures = proposal.part.figures;
  if (!best || !contradiction.empty()) {
    if (best) objection = contradiction;
    for (const FigureId id : figures) {
      account.findings[id].reason =
          absl::StrCat("it may be the ", best ? words : proposal.words, ", but ",
                       objection.empty() ? "that has other rows" : objection);
    }
    return absl::OkStatus();
  }
  const int index = account.AddBlock(words);
  v1::ReportBlock& block = account.blocks[index];
  block.set_sql(check.sql());
  check.set_name(words);
  NamePart(account.report, proposal.part, check);
  *block.mutable_traced() = check;
  best->Enter(kTraced, index, account);
  DoubtOtherTotals(proposal);

  for (const FigureId id : figures) {
    Finding& finding = account.findings[id];
    if (finding.status != kWrong) continue;
    if (!proposal.fan_out.empty()) {
      Explain(proposal, finding);
    } else if (const auto doubt = proposal.doubts.find(id); doubt != proposal.doubts.end()) {
      finding = {.is_claimed = true, .block = index, .reason = std::string(doubt->second)};
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Trace(const InputFiles& files, const Judge& judge, std::vector<bool> is_derived,
                   Account& account) {
  std::vector<OpenBlock> blocks = OpenBlocksOf(account, is_derived);
  if (blocks.empty() || files.tables.empty()) return absl::OkStatus();
  std::vector<Proposal> proposals;
  const absl::Status status =
      Work::Contain([&] { return Proposer(account, is_derived).Run(files, blocks, proposals); });
  if (IsForLackOfMemory(status)) {
    account.notes.Add(
        "Tracing holds the tables in memory, and stopped for want of it; raise `max_memory`, or "
        "write checks.");
  } else {
    TC_RETURN_IF_ERROR(status);
  }
  for (const OpenBlock& open : blocks) {
    if (open.are_wrong) continue;
    for (const FigureId id : open.figures) {
      account.findings[id].reason =
          !status.ok()         ? "there was not enough memory to search for its query"
          : open.has_hit_bound ? "the search for its query ended at its bound"
                               : "no query was found that its digits would prove";
    }
  }
  for (Proposal& proposal : proposals) TC_RETURN_IF_ERROR(CheckProposal(proposal, judge, account));
  return absl::OkStatus();
}

}  // namespace tablecheck::report
