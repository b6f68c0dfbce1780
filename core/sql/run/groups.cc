// The part of Runner that groups rows.
#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/sql/run/runner.h"

namespace tablecheck {
namespace {

// As they first appear, so that the threads cannot change which of some tied rows is chosen.
absl::StatusOr<Array<uint32_t>> InOrder(const Aggregation& groups, Job& job) {
  const size_t count = groups.groups().size();
  Array<uint32_t> ids(job.budget());
  Array<uint64_t> positions(job.budget());
  TC_RETURN_IF_ERROR(ids.GrowTo(count));
  TC_RETURN_IF_ERROR(positions.GrowTo(count));
  for (uint32_t id = 0; id < count; ++id) {
    ids[id] = id;
    positions[id] = groups.first_position(id);
  }
  if (!std::ranges::is_sorted(positions.all())) {
    TC_RETURN_IF_ERROR(SortByCodes(positions.all(), ids, job));
  }
  return ids;
}

}  // namespace

absl::Status Runner::RunAggregate(const Node& node, const Sink& sink) {
  if (const auto found = supplied_.find(&node); found != supplied_.end()) {
    return EmitGroups(node, found->second, sink);
  }
  Totalling totalling;
  totalling.AddKeys(node.keys);
  const std::vector<Measure> measures = totalling.AddMeasures(node.definitions);
  Totalling::Shares shares(job_.threads());
  TC_RETURN_IF_ERROR(Stream(*node.inputs[0], totalling.inputs,
                            [&](int thread, uint32_t piece, const Batch& batch) {
                              return totalling.Add(batch, piece, shares[thread], job_.budget());
                            }));
  TC_ASSIGN_OR_RETURN(const Aggregation groups, totalling.Merged(std::move(shares), job_.budget()));
  return EmitGroups(node, {&groups, measures}, sink);
}

absl::Status Runner::EmitGroups(const Node& node, const Groups& computed, const Sink& sink) {
  const Aggregation& groups = *computed.aggregation;
  const std::vector<Measure>& measures = computed.measures;
  std::vector<Type> key_types;
  key_types.reserve(node.keys.size());
  for (const Definition& key : node.keys) key_types.push_back(key.value->type);
  TC_ASSIGN_OR_RETURN(const Array<uint32_t> order, InOrder(groups, job_));

  // The groups' ids go along in a last column, so that a refusal can say which group it concerns.
  const auto rows_at = [&](size_t start, size_t size) {
    const Selection ids = order.all().subspan(start, size);
    const std::vector<Vector> keys = groups.groups().Rows(ids, key_types);
    Batch batch{size};
    for (size_t i = 0; i < keys.size(); ++i) {
      if (std::ranges::count(node.columns, node.keys[i].column) > 0) {
        batch.columns.push_back(keys[i]);
      }
    }
    for (size_t i = 0; i < measures.size(); ++i) {
      batch.columns.emplace_back(groups.Results(ids, measures[i])).type =
          node.definitions[i].column->type;
    }
    batch.columns.push_back({.values = Buffer<uint32_t>::Borrowing(ids)});
    return batch;
  };
  return Emit(order.size(), rows_at, [&](int thread, uint32_t piece, Batch batch) {
    const Buffer<uint32_t> ids = batch.columns.back().Get<uint32_t>();
    batch.columns.pop_back();
    absl::Status status = sink(thread, piece, batch);
    const std::optional<size_t> row =
        status.ok() || node.keys.empty() ? std::nullopt : RowOf(status);
    if (!row) return status;
    const auto print = [](std::string* out, const Key& key) {
      *out += key.is_null() ? "null" : Quote(key.Print());
    };
    return Within("the group " + absl::StrJoin(groups.groups().row(ids[*row]), ", ", print),
                  status);
  });
}

}  // namespace tablecheck
