#include "core/sql/run/runner.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <numeric>

#include "core/base/error.h"
#include "core/sql/run/inner_join.h"
#include "core/sql/terms/source.h"

namespace tablecheck {
namespace {

using Kind = Node::Kind;

// The conditions of the CASEs and FILTERs in `values`.
std::vector<Term> ChoicesIn(std::span<const Term> values) {
  std::vector<Term> conditions;
  TermSet seen;
  for (std::vector<Term> left(values.begin(), values.end()); !left.empty();) {
    const Term term = left.back();
    left.pop_back();
    if (term->kind == Scalar::Kind::kDoubted || !seen.insert(term).second) continue;
    for (size_t i = 0; term->kind == Scalar::Kind::kChoice && i + 1 < term->arguments.size();
         i += 2) {
      conditions.push_back(term->arguments[i]);
    }
    left.insert(left.end(), term->arguments.begin(), term->arguments.end());
  }
  return conditions;
}

// Each is tested only on the rows that those before it keep.
std::vector<Term> InTestingOrder(std::vector<Term> conditions, Terms& terms) {
  constexpr size_t kMaxStages = 12;
  std::ranges::stable_partition(conditions, std::not_fn(&Scalar::may_fail));
  if (conditions.size() <= kMaxStages) return conditions;
  const Term rest = terms.And({conditions.begin() + kMaxStages, conditions.end()});
  conditions.resize(kMaxStages);
  conditions.push_back(rest);
  return conditions;
}

}  // namespace

std::vector<Step> Evaluator::Add(std::span<const Term> terms) {
  std::vector<Step> steps;
  for (const Term term : terms) steps.push_back(compiler_.Add(term));
  return steps;
}

absl::StatusOr<Batch> Evaluator::Get(Frame& frame, std::span<const Step> steps) {
  Batch batch{frame.row_count()};
  batch.columns.reserve(steps.size());
  for (const Step step : steps) {
    TC_ASSIGN_OR_RETURN(batch.columns.emplace_back(), frame.Get(step));
  }
  return batch;
}

absl::Status InRows(Selection rows, const absl::Status& status) {
  const std::optional<size_t> row = status.ok() ? std::nullopt : RowOf(status);
  return row ? AtRow(rows[*row], status) : status;
}

absl::Status Runner::Run(const Node& node, const Sink& sink) {
  if (binding_.exchange != nullptr && node.kind != Kind::kScan && node.kind != Kind::kAggregate &&
      node.kind != Kind::kCompute && node.kind != Kind::kFilter) {
    return Exchange::CannotMerge();
  }
  switch (node.kind) {
    case Kind::kOneRow:
      return Emit(1, [](size_t, size_t) { return Batch{1}; }, sink);
    case Kind::kScan:
      return RunScan(node, sink);
    case Kind::kShared:
      return RunShared(node, sink);
    case Kind::kAggregate:
      return RunAggregate(node, sink);
    case Kind::kUnion:
      for (const Node* input : node.inputs) TC_RETURN_IF_ERROR(Stream(*input, node.columns, sink));
      return absl::OkStatus();
    case Kind::kCompute:
      return Stream(*node.inputs[0], ValuesOf(node), sink);
    case Kind::kFilter:
      return Run(*node.inputs[0],
                 Filtered(node.inputs[0]->columns, node.conditions, node.columns, sink));
    case Kind::kSeries:
    case Kind::kRowIds:
      return RunNumbering(node, sink);
    case Kind::kWindow:
      return RunWindow(node, sink);
    case Kind::kLimit:
      return RunLimit(node, sink);
    case Kind::kInnerJoin:
      return InnerJoin(*this, node).Run(sink);
    default:
      return RunJoin(node, sink);
  }
}

std::vector<Term> Runner::ValuesOf(const Node& node) {
  std::vector<Term> values = node.columns;
  for (Term& value : values) {
    const auto definition = std::ranges::find(node.definitions, value, &Definition::column);
    if (definition != node.definitions.end()) value = definition->value;
  }
  return values;
}

absl::Status Runner::Stream(const Node& node, std::span<const Term> values, const Sink& sink) {
  if (std::ranges::equal(values, node.columns)) return Run(node, sink);
  return Run(node, Filtered(node.columns, {}, values, sink));
}

Sink Runner::Filtered(std::span<const Term> columns, std::vector<Term> conditions,
                      std::span<const Term> values, const Sink& sink) {
  const auto evaluator = std::make_shared<Evaluator>(columns, job_);
  const auto watch = [&](Term condition) {
    return &watch_.Watch(condition, binding_.terms, evaluator->compiler());
  };
  // Only the query as it was written has warnings.
  std::vector<FilterWatch::Post*> posts;
  if (!binding_.variation) {
    posts.push_back(watch(binding_.terms.And(conditions)));
    for (const Term condition : ChoicesIn(values)) posts.push_back(watch(condition));
  }
  return [evaluator, posts, sink,
          tests = evaluator->Add(InTestingOrder(std::move(conditions), binding_.terms)),
          steps = evaluator->Add(values)](int thread, uint32_t piece,
                                          const Batch& batch) -> absl::Status {
    struct Stage {
      Stage(Frame& parent, Buffer<uint32_t> kept) : rows(std::move(kept)), frame(parent, rows) {}
      Buffer<uint32_t> rows;
      Frame frame;
    };
    Frame all = evaluator->Open(thread, batch);
    for (FilterWatch::Post* post : posts) post->Observe(all);
    std::vector<Stage> stages;
    stages.reserve(tests.size());  // So that none moves.
    Frame* last = &all;
    for (const Step test : tests) {
      TC_ASSIGN_OR_RETURN(Buffer<uint32_t> kept, last->RowsWhere(test));
      if (kept.empty()) return absl::OkStatus();
      if (kept.size() < last->row_count()) {
        last = &stages.emplace_back(*last, std::move(kept)).frame;
      }
    }
    TC_ASSIGN_OR_RETURN(const Batch result, Evaluator::Get(*last, steps));
    return last->InBatch(sink(thread, piece, result));
  };
}

absl::StatusOr<Table> Runner::Hold(const Node& node, std::span<const Term> values) {
  TableBuilder builder(TypesOf(values), job_);
  TC_RETURN_IF_ERROR(Stream(node, values, builder.sink()));
  return std::move(builder).Finish();
}

absl::Status Runner::Emit(size_t row_count, const RowsAt& rows, const Sink& sink) {
  return ScanRows(row_count, rows, sink, job_, piece_count_);
}

absl::Status Runner::RunScan(const Node& node, const Sink& sink) {
  std::vector<size_t> positions;
  positions.reserve(node.definitions.size());
  for (const Definition& definition : node.definitions) positions.push_back(definition.position);
  return node.table->Scan(positions, sink, piece_count_);
}

absl::Status Runner::RunShared(const Node& node, const Sink& sink) {
  const std::vector<Term>& stored = node.store->columns;
  if (!stores_.contains(node.store)) {
    TC_ASSIGN_OR_RETURN(Table rows, Hold(*node.store, stored));
    stores_[node.store] = std::move(rows);
  }
  const Table& rows = stores_[node.store];
  return Emit(
      rows.row_count, [&](size_t start, size_t size) { return rows.Slice(start, size); },
      Filtered(stored, {}, ValuesOf(node), sink));
}

absl::Status Runner::RunNumbering(const Node& node, const Sink& sink) {
  const Node& input = *node.inputs[0];
  if (node.definitions.empty()) return Stream(input, node.columns, sink);
  std::vector<Term> columns = input.columns;
  std::vector<Term> values = input.columns;
  columns.push_back(node.definitions[0].column);
  const Sink next = Filtered(columns, node.conditions, node.columns, sink);
  if (node.kind == Kind::kRowIds) {
    std::atomic<int64_t> count = 0;
    return Run(input, [&](int thread, uint32_t piece, Batch batch) {
      Buffer<int64_t> ids(batch.row_count);
      std::iota(ids.begin(), ids.end(), count.fetch_add(std::ssize(ids)));
      batch.columns.push_back({Type::kNumber, std::move(ids)});
      return next(thread, piece, batch);
    });
  }
  values.push_back(node.definitions[0].value);
  return Stream(input, values, [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
    const Vector counts = batch.columns.back().Flat();
    for (const int64_t count : counts.Get<int64_t>()) {
      if (count > static_cast<int64_t>(kBatchRows)) TC_RETURN_IF_ERROR(job_.CountPairs(count));
    }
    int64_t index = 0;
    for (uint32_t row = 0; row < batch.row_count;) {
      Buffer<uint32_t> rows(kBatchRows);
      Buffer<int64_t> indexes(kBatchRows);
      size_t size = 0;
      while (size < kBatchRows && row < batch.row_count) {
        if (index >= counts.Get<int64_t>()[row]) {
          ++row;
          index = 0;
          continue;
        }
        rows[size] = row;
        indexes[size++] = index++;
      }
      if (size == 0) break;
      Batch repeated = batch.Gather(rows.Slice(0, size));
      repeated.columns.back() = {Type::kNumber, indexes.Slice(0, size)};
      TC_RETURN_IF_ERROR(Work::Check());
      TC_RETURN_IF_ERROR(InRows(rows, next(thread, piece, repeated)));
    }
    return absl::OkStatus();
  });
}

}  // namespace tablecheck
