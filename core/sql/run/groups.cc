// The part of Runner that groups rows.
#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/error.h"
#include "core/sql/run/runner.h"

namespace tablecheck {
namespace {

using Shares = std::vector<std::optional<Aggregation>>;

absl::StatusOr<Aggregation> Merged(Shares shares, const Plan& plan, Job& job) {
  std::erase(shares, std::nullopt);
  if (shares.empty()) return Aggregation::Create(plan, job.budget());
  std::ranges::sort(shares, std::greater(),
                    [](const auto& share) { return share->groups().size(); });
  for (; shares.size() > 1; shares.pop_back()) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(shares[0].value().Merge(shares.back().value()));
  }
  return std::move(shares[0]).value();
}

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
  Plan plan;
  std::vector<Term> inputs;
  const auto name_of = [&](Term value) {
    if (value == nullptr) return std::string();
    if (std::ranges::count(inputs, value) == 0) inputs.push_back(value);
    return absl::StrCat(value->id);
  };
  std::vector<Type> key_types;
  for (const Definition& key : node.keys) {
    plan.AddKey(name_of(key.value));
    key_types.push_back(key.value->type);
  }
  std::vector<Measure> measures;
  measures.reserve(node.definitions.size());
  for (const Definition& call : node.definitions) {
    measures.push_back(plan.AddMeasure(call.function, name_of(call.value)));
  }

  Exchange* const exchange = binding_.exchange;
  if (exchange != nullptr) {
    std::vector<Exchange::KeyColumn> keys;
    keys.reserve(node.keys.size());
    for (const Definition& key : node.keys) {
      keys.push_back({key.value->type, key.value->places == 0});
    }
    TC_RETURN_IF_ERROR(exchange->Start(plan, keys));
  }
  Shares shares(job_.threads());
  TC_RETURN_IF_ERROR(Stream(
      *node.inputs[0], inputs, [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
        std::optional<Aggregation>& share = shares[thread];
        if (!share) {
          TC_ASSIGN_OR_RETURN(share, Aggregation::Create(plan, job_.budget()));
        }
        std::vector<Input> parts;
        parts.reserve(batch.columns.size());
        for (const Vector& column : batch.columns) {
          parts.push_back({column, plan.ReadsNumbers(parts.size()) ? column.Flat() : Vector()});
        }
        return exchange != nullptr ? exchange->Add(parts, batch.row_count)
                                   : share->Add(parts, batch.row_count, piece);
      }));
  if (exchange != nullptr && !exchange->judges) return absl::OkStatus();
  TC_ASSIGN_OR_RETURN(Aggregation groups, Merged(std::move(shares), plan, job_));
  if (exchange != nullptr) TC_RETURN_IF_ERROR(exchange->Fill(groups));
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
