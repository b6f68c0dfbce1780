// The part of Runner for outer, semi, anti and mark joins. The smaller side is held.
#include <algorithm>
#include <atomic>
#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "core/base/error.h"
#include "core/engine/functions/logic.h"
#include "core/sql/run/matcher.h"
#include "core/sql/run/runner.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

// Gives the rows of one side that a join keeps on their own, once it is known which have a match.
class Singles {
 public:
  Singles(const Node& join, std::span<const Term> side, bool is_first, Notes& notes)
      : join_(join), side_(side), is_first_(is_first), notes_(notes) {}

  bool is_needed() const { return is_first_ || join_.kind == Kind::kFullJoin; }

  Buffer<uint32_t> RowsOf(const Flags& has_match) const {
    if (join_.kind == Kind::kMarkJoin) return RowRange(0, has_match.size());
    const Vector matches{Type::kBoolean, has_match};
    return TrueRows(join_.kind == Kind::kSemiJoin ? matches : Not(matches));
  }

  Batch Gather(const Batch& batch, Selection rows, const Flags& has_match) const {
    if (is_first_ && !rows.empty() && join_.unmatched_warning) notes_.Add(*join_.unmatched_warning);
    Batch kept{rows.size()};
    for (const Term column : join_.columns) {
      if (const size_t position = std::ranges::find(side_, column) - side_.begin();
          position < side_.size()) {
        const Vector& values = batch.columns[position];
        kept.columns.push_back(rows.size() == batch.row_count ? values : values.Gather(rows));
      } else {
        kept.columns.push_back(join_.kind == Kind::kMarkJoin
                                   ? Vector{Type::kBoolean, has_match}
                                   : Vector::Nulls(column->type, rows.size()));
      }
    }
    return kept;
  }

 private:
  const Node& join_;
  std::span<const Term> side_;
  bool is_first_;
  Notes& notes_;
};

// A row that fails a condition on its side alone gets a null key, and so tries no pairs.
JoinTerms TermsOfJoin(const Node& node, const Node& held, Terms& terms) {
  JoinTerms join = JoinTerms::Of(node.conditions, held.columns);
  const TermSet own(held.columns.begin(), held.columns.end());
  for (const bool is_held : {false, true}) {
    const auto taken = std::ranges::stable_partition(join.others, [&](Term each) {
      return each->may_fail || each->columns.empty() ||
             (is_held ? !each->UsesOnly(own) : each->Uses(own));
    });
    if (taken.empty()) continue;
    const Term passes = terms.IsTrue(terms.And({taken.begin(), taken.end()}));
    join.others.erase(taken.begin(), taken.end());
    if (join.matches_null.empty() || join.matches_null.back()) {
      join.held_keys.push_back(terms.Whole(0));
      join.streamed_keys.push_back(terms.Whole(0));
      join.matches_null.push_back(false);
      join.places.push_back(passes->place);
    }
    Term& key = (is_held ? join.held_keys : join.streamed_keys).back();
    key = terms.OnlyWhere(passes, key);
  }
  return join;
}

// As EstimatedRows, but each condition on an inner join's smaller inputs halves its rows.
double ThinnedRows(const Node& node) {
  if (node.kind != Kind::kInnerJoin) return EstimatedRows(node);
  const Node* const largest =
      std::ranges::max(node.inputs, {}, [](const Node* input) { return EstimatedRows(*input); });
  double rows = EstimatedRows(*largest);
  for (const Node* input : node.inputs) {
    if (input != largest && input->kind == Kind::kFilter) {
      rows = std::ldexp(rows, -static_cast<int>(input->conditions.size()));
    }
  }
  return rows;
}

// If a join's second input has groups of far more rows than its first has, the join's keys as those
// rows have them. A group that matches nothing need not be computed.
std::vector<Term> KeysUnderGroups(const Node& join, Terms& terms) {
  const Node& groups = *join.inputs[1];
  if (join.kind == Kind::kFullJoin || groups.kind != Kind::kAggregate ||
      ThinnedRows(*join.inputs[0]) * 4 > EstimatedRows(*groups.inputs[0])) {
    return {};
  }
  const TermSet first(join.inputs[0]->columns.begin(), join.inputs[0]->columns.end());
  TermSet keys;
  TermMap values;
  for (const Definition& key : groups.keys) {
    keys.insert(key.column);
    values[key.column] = key.value;
  }
  std::vector<Term> conditions;
  for (const Term condition : join.conditions) {
    const auto sides = AsJoinKeys(condition, first);
    if (!sides || !keys.contains(sides->second)) continue;
    terms.place = condition->place;
    conditions.push_back(terms.Replace(condition, values));
  }
  return conditions;
}

}  // namespace

void Runner::NoteRepeated(std::span<const Term> columns) {
  for (const Term column : columns) repeated_items_.insert(column->item);
}

absl::Status Runner::RunJoin(const Node& node, const Sink& sink) {
  const bool gives_pairs = node.kind >= Kind::kLeftJoin;
  const bool is_computed = supplied_.contains(node.inputs[1]) || stores_.contains(node.inputs[1]);
  const std::vector<Term> sieve =
      is_computed ? std::vector<Term>() : KeysUnderGroups(node, binding_.terms);
  bool holds_first =
      !sieve.empty() || EstimatedRows(*node.inputs[0]) * 2 < EstimatedRows(*node.inputs[1]);
  JoinTerms join;
  Held held;
  const auto hold = [&](const Node& side) -> absl::StatusOr<JoinIndex> {
    join = TermsOfJoin(node, side, binding_.terms);
    held = Held::For(side.columns, join);
    TC_ASSIGN_OR_RETURN(held.table, Hold(side, held.columns));
    return held.Index(join, job_);
  };
  TC_ASSIGN_OR_RETURN(JoinIndex index, hold(*node.inputs[holds_first ? 0 : 1]));
  Node first_rows{.columns = node.inputs[0]->columns};
  const absl::Cleanup forget = [&] { stores_.erase(&first_rows); };
  if (holds_first) (stores_[&first_rows] = held.table).columns.resize(first_rows.columns.size());
  const Node* second = node.inputs[1];
  Nodes rewritten;
  if (!sieve.empty()) {
    Node* const groups = rewritten.Add(*second);
    Node* const rows = groups->inputs[0];
    groups->inputs[0] = rewritten.Add({.kind = Kind::kSemiJoin,
                                       .inputs = {rows, &first_rows},
                                       .conditions = sieve,
                                       .columns = rows->columns});
    second = groups;
  }
  const Node& first = holds_first ? first_rows : *node.inputs[0];
  // Only a streamed row can stop at its first match, which is worth holding the larger side for.
  if (holds_first && !gives_pairs && !join.others.empty() && index.IsCrowded()) {
    holds_first = false;
    TC_ASSIGN_OR_RETURN(index, hold(*second));
  }
  const Node& small = holds_first ? first : *second;
  const Node& large = holds_first ? *second : first;
  Matcher matcher(large.columns, held, index, join, binding_, job_);
  TC_RETURN_IF_ERROR(matcher.Prepare({gives_pairs || holds_first ? SIZE_MAX : 1}));

  if (gives_pairs && !index.is_unique()) NoteRepeated(large.columns);
  const Pairing pairing(large.columns, held, gives_pairs ? node.columns : std::span<const Term>());
  const Singles streamed_singles(node, large.columns, !holds_first, binding_.notes);
  const Singles held_singles(node, small.columns, holds_first, binding_.notes);
  Array<uint8_t> held_matches(job_.budget());
  TC_RETURN_IF_ERROR(held_matches.GrowTo(held_singles.is_needed() ? held.table.row_count : 0));
  const auto held_match = [&](uint32_t row) { return std::atomic_ref(held_matches[row]); };

  // Where that can be seen, knowing that no held row matched twice spares a run to count repeats.
  std::atomic<bool> may_repeat_held = !held_singles.is_needed();

  const Sink probe = [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
    Flags has_match(batch.row_count, 0);
    const auto on_pairs = [&](Selection rows, Selection held_rows) {
      for (const uint32_t row : rows) has_match[row] = 1;
      for (const uint32_t row : held_singles.is_needed() ? held_rows : Selection()) {
        if (held_match(row).exchange(1, std::memory_order_relaxed) != 0) {
          may_repeat_held.store(true, std::memory_order_relaxed);
        }
      }
      return gives_pairs ? InRows(rows, sink(thread, piece, pairing.Gather(batch, rows, held_rows)))
                         : absl::OkStatus();
    };
    if (gives_pairs || !matcher.has_only_keys()) {
      TC_RETURN_IF_ERROR(matcher.Match(thread, batch, on_pairs));
    } else {
      TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> firsts, matcher.FindFirsts(thread, batch));
      std::ranges::transform(firsts, has_match.data(),
                             [](uint32_t first) { return first != JoinIndex::kNone; });
      // Whoever marks a key's first row marks the rest.
      for (uint32_t row : holds_first ? Selection(firsts) : Selection()) {
        if (row == JoinIndex::kNone || held_match(row).load(std::memory_order_relaxed) != 0) {
          continue;
        }
        for (; row != JoinIndex::kNone; row = index.After(row)) {
          held_match(row).store(1, std::memory_order_relaxed);
        }
      }
    }
    if (!streamed_singles.is_needed()) return absl::OkStatus();
    const Buffer<uint32_t> rows = streamed_singles.RowsOf(has_match);
    return rows.empty()
               ? absl::OkStatus()
               : InRows(rows, sink(thread, piece, streamed_singles.Gather(batch, rows, has_match)));
  };
  const absl::Status status = Run(large, probe);
  if (gives_pairs && may_repeat_held) NoteRepeated(small.columns);
  TC_RETURN_IF_ERROR(status);
  const auto rows_at = [&](size_t start, size_t size) {
    const Flags has_match = Flags::Borrowing(held_matches.all().subspan(start, size));
    return held_singles.Gather(held.table.Slice(start, size), held_singles.RowsOf(has_match),
                               has_match);
  };
  return Emit(held_matches.size(), rows_at, sink);
}

}  // namespace tablecheck
