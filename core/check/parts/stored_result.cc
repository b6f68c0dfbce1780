#include "core/check/parts/stored_result.h"

#include <deque>

#include "core/check/parts/hashes.h"
#include "core/check/parts/refusals.h"
#include "core/sql/terms/compiler.h"

namespace tablecheck::query {
namespace {

// Copies the simple steps from `top` down to the aggregate, which comes last. Each also gives the
// least `number` of a group's rows.
std::deque<Node> WithFirstRows(const Node& top, Term number) {
  std::deque<Node> steps = {top};
  steps.back().columns.push_back(number);
  while (steps.back().kind != Node::Kind::kAggregate) {
    Node*& input = steps.back().inputs[0];
    input = &steps.emplace_back(*input);
    input->columns.push_back(number);
  }
  steps.back().definitions.push_back(
      {.column = number, .value = number, .function = Function::kMin});
  return steps;
}

// The aggregate's rows go to disk by key, and it is then computed for one bucket at a time.
absl::Status StreamGroups(const Node& top, std::span<const Term> values, Runner& runner,
                          Terms& terms, Job& job, const Sink& sink) {
  const Term number = terms.Column({Type::kNumber});
  const std::deque<Node> steps = WithFirstRows(top, number);
  const Node& aggregate = steps.back();
  Totalling totalling;
  totalling.AddKeys(aggregate.keys);
  const std::vector<Measure> measures = totalling.AddMeasures(aggregate.definitions);
  const std::span<const Term> inputs(totalling.inputs.data(), totalling.inputs.size() - 1);
  StoredRows rows(TypesOf(inputs), StoredRows::Numbers::kByPlace, job);
  TC_RETURN_IF_ERROR(runner.Stream(*aggregate.inputs[0], inputs, rows.sink()));
  rows.Finish();

  // Each row may be a group.
  constexpr size_t kStateBytes = 24;
  const uint32_t count = BucketedRows::CountFor(
      rows.bytes() + rows.row_count() * kStateBytes * (aggregate.keys.size() + measures.size()),
      job);
  const auto hash = [&](const Batch& batch, std::span<uint32_t> hashes) {
    for (const size_t key : totalling.plan.key_columns) {
      TC_RETURN_IF_ERROR(MixColumn(batch.columns[key], hashes));
    }
    return absl::OkStatus();
  };
  TC_ASSIGN_OR_RETURN(const auto buckets, BucketedRows::Of(rows, count, hash));
  std::vector<Term> numbered(values.begin(), values.end());
  numbered.push_back(number);
  for (uint32_t bucket = 0; bucket < count; ++bucket) {
    TC_ASSIGN_OR_RETURN(Aggregation groups, Aggregation::Create(totalling.plan, job.budget()));
    TC_RETURN_IF_ERROR(buckets->ForEachBatch(bucket, [&](const Batch& batch) {
      return groups.Add(totalling.InputsOf(batch), batch.row_count);
    }));
    runner.Supply(aggregate, {&groups, measures});
    TC_RETURN_IF_ERROR(runner.Stream(steps.front(), numbered, sink));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<StoredRows>> StoreResult(const Node& root,
                                                        std::span<const Term> values,
                                                        Runner& runner, Terms& terms, Job& job) {
  if (!root.order.empty() || !root.cut.keeps_all()) {
    return CannotSplit("the result has an order or a limit");
  }
  const Node& top = *root.inputs[0];
  const Node& bottom = *UnderSimpleSteps(&top);
  const bool has_groups = bottom.kind == Node::Kind::kAggregate && !bottom.keys.empty();
  auto result = std::make_shared<StoredRows>(
      TypesOf(values), has_groups ? StoredRows::Numbers::kGiven : StoredRows::Numbers::kByPlace,
      job);
  TC_RETURN_IF_ERROR(has_groups ? StreamGroups(top, values, runner, terms, job, result->sink())
                                : runner.Stream(top, values, result->sink()));
  result->Finish();
  runner.FinishWatching();
  return result;
}

}  // namespace tablecheck::query
