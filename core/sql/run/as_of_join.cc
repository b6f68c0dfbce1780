// The part of Runner for ASOF JOIN. The second side is held, sorted by its keys and its times.
#include "core/base/work.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/sql/run/matcher.h"
#include "core/sql/run/runner.h"

namespace tablecheck {
namespace {

bool Passes(Comparison comparison, const Vector& own, size_t row, const Vector& theirs,
            size_t held_row) {
  if (theirs.is_null(held_row)) return false;
  return comparison.Holds(HasCells(own.type)
                              ? own.Get<Cell>()[row].text() <=> theirs.Get<Cell>()[held_row].text()
                              : NumberAt(own, row) <=> NumberAt(theirs, held_row));
}

}  // namespace

absl::Status Runner::RunAsOfJoin(const Node& node, const Sink& sink) {
  const Node& first = *node.inputs[0];
  const Node& second = *node.inputs[1];
  JoinTerms join = JoinTerms::Of(node.conditions, second.columns);
  const std::optional<Inequality> test =
      join.others.size() == 1
          ? Inequality::Of(join.others[0], {second.columns.begin(), second.columns.end()})
          : std::nullopt;
  if (!test) {
    return node.place.Unsupported(
        "an ASOF JOIN on anything but equalities and one inequality of its two sides");
  }
  join.others.clear();
  Held held{second.columns};
  held.columns.insert(held.columns.end(), join.held_keys.begin(), join.held_keys.end());
  held.columns.push_back(test->held);
  TC_ASSIGN_OR_RETURN(held.table, Hold(second, held.columns));
  TC_ASSIGN_OR_RETURN(const JoinIndex index, held.Index(join, job_));

  // A key goes by its first row. Of its rows, those that pass come first, and the nearest last.
  const size_t count = held.table.row_count;
  Buffer<int64_t> key_of(count, -1);
  for (uint32_t start = 0; start < count; ++start) {
    for (uint32_t row = start; row != JoinIndex::kNone && key_of[row] < 0; row = index.After(row)) {
      key_of[row] = start;
    }
  }
  const Vector& times = held.column(test->held);
  TC_ASSIGN_OR_RETURN(const Vector keys, Charged({Type::kNumber, key_of}, job_.budget()));
  TC_ASSIGN_OR_RETURN(const Order order,
                      Order::Of({{{keys}, {times, {test->comparison.if_less}}}}, count, job_));
  const Selection sorted = order.rows.all();
  Array<uint8_t> is_open(job_.budget());
  TC_RETURN_IF_ERROR(is_open.GrowTo(count));
  for (size_t start = 0, end = 0; start < count; start = end) {
    end = order.EndOfTie(start, 2);
    is_open[end - 1] =
        end - start > 1 && !AreAlike(held.table.columns, sorted.subspan(start, end - start)) ? 1
                                                                                             : 0;
  }

  NoteRepeated(second.columns);
  std::vector<Term> streamed = first.columns;
  streamed.push_back(test->streamed);
  Matcher matcher(streamed, held, index, join, binding_, job_);
  return Stream(
      first, streamed, [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
        TC_ASSIGN_OR_RETURN(const Buffer<uint32_t> firsts, matcher.FindFirsts(thread, batch));
        const Vector own = batch.columns.back().Flat();
        Buffer<uint32_t> nearest(batch.row_count, 0);
        Flags is_alone(batch.row_count, 1);
        bool has_open_choice = false;
        for (size_t row = 0; row < batch.row_count; ++row) {
          if (firsts[row] == JoinIndex::kNone || own.is_null(row)) continue;
          const size_t end = std::ranges::partition_point(
                                 sorted,
                                 [&](uint32_t other) {
                                   return key_of[other] != firsts[row]
                                              ? key_of[other] < firsts[row]
                                              : Passes(test->comparison, own, row, times, other);
                                 }) -
                             sorted.begin();
          if (end == 0 || key_of[sorted[end - 1]] != firsts[row]) continue;
          nearest[row] = sorted[end - 1];
          is_alone[row] = 0;
          has_open_choice |= is_open[end - 1] != 0;
        }
        if (has_open_choice) {
          binding_.open_choices.Add(
              "At " + node.place.Describe() +
              ", rows that differ are equally near, and SQL allows any of them.");
        }
        Batch pairs{batch.row_count};
        for (const Term column : node.columns) {
          if (const size_t position =
                  std::ranges::find(first.columns, column) - first.columns.begin();
              position < first.columns.size()) {
            pairs.columns.push_back(batch.columns[position]);
          } else {
            pairs.columns.push_back(count == 0 ? Vector::Nulls(column->type, batch.row_count)
                                               : NullWhere(held.column(column).Gather(nearest),
                                                           {Type::kBoolean, is_alone}));
          }
        }
        return sink(thread, piece, pairs);
      });
}

}  // namespace tablecheck
