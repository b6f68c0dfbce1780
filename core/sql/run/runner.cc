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

}  // namespace

absl::Status InRows(Selection rows, const absl::Status& status) {
  const std::optional<size_t> row = status.ok() ? std::nullopt : RowOf(status);
  return row ? AtRow(rows[*row], status) : status;
}

absl::Status Runner::Run(const Node& node, const Sink& sink) {
  if (const auto held = stores_.find(&node); held != stores_.end()) {
    TC_RETURN_IF_ERROR(job_.CountPairs(static_cast<int64_t>(held->second.row_count)));
    return Emit(held->second, sink);
  }
  switch (node.kind) {
    case Kind::kOneRow:
      return Emit(1, [](size_t, size_t) { return Batch{1}; }, sink);
    case Kind::kScan:
      return RunScan(node, sink);
    case Kind::kShared:
      return RunShared(node, sink);
    case Kind::kLastRound:
      return RunLastRound(node, sink);
    case Kind::kRecursion:
      return RunRecursion(node, sink);
    case Kind::kAsOfJoin:
      return RunAsOfJoin(node, sink);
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

std::vector<FilterWatch::Post*> Runner::Watch(const std::vector<Term>& conditions,
                                              std::span<const Term> values, Compiler& compiler) {
  std::vector<FilterWatch::Post*> posts;
  if (!is_watchful()) return posts;
  posts.push_back(&watch_.Watch(binding_.terms.And(conditions), binding_.terms, compiler));
  for (const Term condition : ChoicesIn(values)) {
    posts.push_back(&watch_.Watch(condition, binding_.terms, compiler));
  }
  return posts;
}

Sink Runner::Filtered(std::span<const Term> columns, std::vector<Term> conditions,
                      std::span<const Term> values, const Sink& sink) {
  const auto evaluator = std::make_shared<Evaluator>(columns, job_);
  const std::vector<FilterWatch::Post*> posts = Watch(conditions, values, evaluator->compiler());
  return [evaluator, posts, sink,
          tests = evaluator->Add(InTestingOrder(std::move(conditions), binding_.terms)),
          steps = evaluator->Add(values)](int thread, uint32_t piece,
                                          const Batch& batch) -> absl::Status {
    Frame all = evaluator->Open(thread, batch);
    for (FilterWatch::Post* post : posts) post->Observe(all);
    KeptRows kept(all);
    TC_ASSIGN_OR_RETURN(const bool has_rows, kept.Test(tests));
    if (!has_rows) return absl::OkStatus();
    TC_ASSIGN_OR_RETURN(const Batch result, Evaluator::Get(kept.frame(), steps));
    return kept.frame().InBatch(sink(thread, piece, result));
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

absl::Status Runner::Emit(const Table& rows, const Sink& sink) {
  return Emit(
      rows.row_count, [&](size_t start, size_t size) { return rows.Slice(start, size); }, sink);
}

absl::Status Runner::RunScan(const Node& node, const Sink& sink) {
  std::vector<size_t> positions;
  positions.reserve(node.definitions.size());
  for (const Definition& definition : node.definitions) positions.push_back(definition.position);
  if (!node.cut.count) return node.table->Scan(positions, sink, piece_count_, [] { return false; });
  size_t left = *node.cut.count;
  const auto head = [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
    const size_t count = std::min(left, batch.row_count);
    TC_RETURN_IF_ERROR(sink(thread, piece, batch.Slice(0, count)));
    left -= count;
    return left > 0 ? absl::OkStatus() : absl::OutOfRangeError("");
  };
  const absl::Status status = node.table->Scan(positions, head, piece_count_, [] { return true; });
  return left == 0 && absl::IsOutOfRange(status) ? absl::OkStatus() : status;
}

absl::Status Runner::RunShared(const Node& node, const Sink& sink) {
  const std::vector<Term>& stored = node.store->columns;
  if (!stores_.contains(node.store)) {
    TC_ASSIGN_OR_RETURN(Table rows, Hold(*node.store, stored));
    stores_[node.store] = std::move(rows);
  }
  return Emit(stores_[node.store], Filtered(stored, {}, ValuesOf(node), sink));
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
