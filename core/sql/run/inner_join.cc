#include "core/sql/run/inner_join.h"

#include <algorithm>
#include <memory>
#include <ranges>

#include "core/base/error.h"
#include "core/engine/functions/logic.h"

namespace tablecheck {
namespace {

// What it would have without its filters.
double UnfilteredRows(const Node& node) {
  const bool filters = node.kind == Node::Kind::kFilter || node.kind == Node::Kind::kSemiJoin ||
                       node.kind == Node::Kind::kCompute;
  return filters ? UnfilteredRows(*node.inputs[0]) : std::max(1.0, EstimatedRows(node));
}

bool CanTest(Term condition, TermSet columns, const Node& more) {
  columns.insert(more.columns.begin(), more.columns.end());
  return condition->UsesOnly(columns);
}

// Whether all the pairs of a row with those of `input` are in one partition of the limit.
bool PicksFrom(const Node* limit, const Node& input) {
  const TermSet own(input.columns.begin(), input.columns.end());
  return limit != nullptr && limit->cut.count.value_or(0) > 0 && !limit->order.empty() &&
         std::ranges::none_of(limit->keys, [&](const auto& key) { return key.value->Uses(own); });
}

}  // namespace

absl::StatusOr<InnerJoin::Stage> InnerJoin::StageFor(Side& side, const TermSet& columns,
                                                     const std::vector<Term>& conditions) {
  const TermSet own(side.node->columns.begin(), side.node->columns.end());
  std::vector<Term> testable;
  std::ranges::copy_if(conditions, std::back_inserter(testable),
                       [&](Term each) { return CanTest(each, columns, *side.node); });
  Stage stage{&side, JoinTerms::Of(testable, side.node->columns)};
  std::erase_if(testable, [&](Term each) { return !AsJoinKeys(each, own); });
  auto index = side.indexes.find(testable);
  if (index == side.indexes.end()) {
    TC_ASSIGN_OR_RETURN(JoinIndex built, side.held.Index(stage.join, job_));
    index = side.indexes.emplace(testable, std::move(built)).first;
  }
  stage.index = &index->second;
  return stage;
}

// It leaves out the rows that find no key in a smaller input that was filtered.
absl::Status InnerJoin::Hold(const Node& input) {
  const TermSet own(input.columns.begin(), input.columns.end());
  Held held = Held::For(input.columns, JoinTerms::Of(node_.conditions, input.columns));
  std::deque<Matcher> sieves;
  for (Side& smaller : sides_) {
    if (smaller.share > 0.5) continue;
    TC_ASSIGN_OR_RETURN(Stage stage, StageFor(smaller, own, node_.conditions));
    stage.join.others.clear();
    if (!stage.join.held_keys.empty()) {
      sieves.emplace_back(held.columns, smaller.held, *stage.index, stage.join, runner_.binding_,
                          job_);
    }
  }
  TableBuilder builder(TypesOf(held.columns), job_);
  TC_RETURN_IF_ERROR(runner_.Stream(
      input, held.columns, [&](int thread, uint32_t piece, Batch batch) -> absl::Status {
        for (Matcher& sieve : sieves) {
          TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> firsts, sieve.FindFirsts(thread, batch));
          Flags is_found(firsts.size());
          std::ranges::transform(firsts, is_found.data(),
                                 [](uint32_t first) { return first != JoinIndex::kNone; });
          batch = batch.Gather(TrueRows({Type::kBoolean, is_found}));
          if (batch.row_count == 0) return absl::OkStatus();
        }
        return builder.Add(thread, piece, batch);
      }));
  TC_ASSIGN_OR_RETURN(held.table, std::move(builder).Finish());
  const double share =
      std::min(1.0, static_cast<double>(held.table.row_count) / UnfilteredRows(input));
  sides_.push_back({&input, std::move(held), share});
  return absl::OkStatus();
}

// Next is always the input that should leave the fewest rows.
absl::StatusOr<std::vector<InnerJoin::Stage>> InnerJoin::ChooseOrder(const Node& streamed) {
  TermSet columns(streamed.columns.begin(), streamed.columns.end());
  std::vector<Term> conditions = node_.conditions;
  std::vector<Stage> stages;
  while (stages.size() < sides_.size()) {
    std::optional<std::pair<double, Stage>> best;
    for (Side& side : sides_) {
      if (std::ranges::count(stages, &side, &Stage::side) > 0) continue;
      TC_ASSIGN_OR_RETURN(Stage stage, StageFor(side, columns, conditions));
      const double per_key = static_cast<double>(side.held.table.row_count) /
                             static_cast<double>(std::max<size_t>(1, stage.index->key_count()));
      // Every pair is the last resort, since a key to this input may yet come with another.
      const double growth = stage.join.held_keys.empty() && per_key > 1 ? per_key * Job::kMaxPairs
                                                                        : per_key * side.share;
      if (!best || growth < best->first) best = {growth, std::move(stage)};
    }
    const Node& next = *stages.emplace_back(std::move(best).value().second).side->node;
    columns.insert(next.columns.begin(), next.columns.end());
    std::erase_if(conditions, [&](Term condition) { return condition->UsesOnly(columns); });
  }
  for (const Stage& stage : stages) {
    std::erase_if(stage.side->indexes,
                  [&](const auto& entry) { return &entry.second != stage.index; });
  }
  return stages;
}

// If it is joined last.
Matcher::Wanted InnerJoin::WantedOf(const Node& input) const {
  if (!PicksFrom(limit_, input)) return {};
  const TermSet own(input.columns.begin(), input.columns.end());
  std::vector<SortTerm> order;
  for (const SortTerm& item : limit_->order) {
    if (!item.value->Uses(own)) continue;
    if (!item.value->UsesOnly(own)) break;
    order.push_back(item);
  }
  const size_t count = limit_->cut.count.value_or(0);
  if (order.empty() || std::max(count, limit_->cut.offset) > INT32_MAX) return {};
  return {limit_->cut.offset + count, std::move(order)};
}

absl::StatusOr<Sink> InnerJoin::Probing(const Stage& stage, const Matcher::Wanted& wanted,
                                        const std::vector<Term>& columns,
                                        const std::vector<Term>& outputs, Sink sink) {
  const auto matcher = std::make_shared<Matcher>(columns, stage.side->held, *stage.index,
                                                 stage.join, runner_.binding_, job_);
  TC_RETURN_IF_ERROR(matcher->Prepare(wanted));
  return [matcher, pairing = Pairing(columns, stage.side->held, outputs), sink = std::move(sink)](
             int thread, uint32_t piece, const Batch& batch) {
    return matcher->Match(thread, batch, [&](Selection rows, Selection held_rows) {
      return InRows(rows, sink(thread, piece, pairing.Gather(batch, rows, held_rows)));
    });
  };
}

absl::Status InnerJoin::Run(const Sink& sink) {
  std::vector<const Node*> inputs(node_.inputs.rbegin(), node_.inputs.rend());
  std::ranges::stable_sort(inputs, {}, [](const Node* input) { return EstimatedRows(*input); });
  for (const Node* input : std::span(inputs).first(inputs.size() - 1)) {
    TC_RETURN_IF_ERROR(Hold(*input));
  }
  TC_ASSIGN_OR_RETURN(std::vector<Stage> stages, ChooseOrder(*inputs.back()));
  // Holding the side that a limit picks from then costs less than the limit's holding every pair.
  if (inputs.size() == 2 && PicksFrom(limit_, *inputs[1]) && stages[0].index->IsCrowded()) {
    std::swap(inputs[0], inputs[1]);
    sides_.clear();
    TC_RETURN_IF_ERROR(Hold(*inputs[0]));
    TC_ASSIGN_OR_RETURN(stages, ChooseOrder(*inputs[1]));
  }
  const Node& streamed = *inputs.back();

  // From the last stage back, each is given only the columns that are still needed.
  Sink next = sink;
  std::vector<Term> outputs = node_.columns;
  for (const Stage& stage : stages | std::views::reverse) {
    runner_.NoteRepeated(stage.side->node->columns);
    if (!stage.index->is_unique()) runner_.NoteRepeated(streamed.columns);
    std::vector<Term> columns = streamed.columns;
    if (&stage != stages.data()) {
      columns = outputs;
      for (const auto* terms : {&stage.join.streamed_keys, &stage.join.others}) {
        for (const Term term : *terms) {
          columns.insert(columns.end(), term->columns.begin(), term->columns.end());
        }
      }
      TermSet seen(stage.side->node->columns.begin(), stage.side->node->columns.end());
      std::erase_if(columns, [&](Term column) { return !seen.insert(column).second; });
    }
    const Matcher::Wanted wanted =
        &stage == &stages.back() ? WantedOf(*stage.side->node) : Matcher::Wanted();
    TC_ASSIGN_OR_RETURN(next, Probing(stage, wanted, columns, outputs, std::move(next)));
    outputs = std::move(columns);
  }
  return runner_.Run(streamed, next);
}

}  // namespace tablecheck
