#include "core/sql/run/evaluator.h"

#include <algorithm>

#include "core/base/error.h"

namespace tablecheck {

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

void KeptRows::Keep(Buffer<uint32_t> rows) {
  if (rows.size() < frame().row_count()) stages_.emplace_back(frame(), std::move(rows));
}

absl::StatusOr<bool> KeptRows::Test(std::span<const Step> tests) {
  for (const Step test : tests) {
    if (frame().row_count() == 0) break;
    TC_ASSIGN_OR_RETURN(Buffer<uint32_t> kept, frame().RowsWhere(test));
    Keep(std::move(kept));
  }
  return frame().row_count() > 0;
}

Buffer<uint32_t> KeptRows::rows() const {
  Buffer<uint32_t> rows = RowRange(0, all_.row_count());
  for (const Stage& stage : stages_) rows = GatherFrom(rows.data(), stage.rows);
  return rows;
}

std::vector<Term> InTestingOrder(std::vector<Term> conditions, Terms& terms) {
  constexpr size_t kMaxStages = 12;
  std::ranges::stable_partition(conditions, std::not_fn(&Scalar::may_fail));
  if (conditions.size() <= kMaxStages) return conditions;
  const Term rest = terms.And({conditions.begin() + kMaxStages, conditions.end()});
  conditions.resize(kMaxStages);
  conditions.push_back(rest);
  return conditions;
}

}  // namespace tablecheck
