#include <algorithm>
#include <numeric>
#include <vector>

#include "core/engine/numbers.h"
#include "core/strict/checks.h"
#include "core/strict/strict_claims.h"
#include "core/strict/strict_rows.h"
#include "core/wire/proto_cells.h"

namespace tablecheck {
namespace {

using Request = v1::CheckGroupByRequest;
using Response = v1::CheckGroupByResponse;

constexpr size_t kMaxGroupColumns = 8;
constexpr size_t kMaxAggregates = 16;
constexpr size_t kMaxClaimedRows = 10'000;

// UTF-8 sorts by code point when its bytes are compared, as string_view compares them.
bool KeyPrecedes(const Key& left_key, const Key& right_key) {
  const Cell left = left_key.ToCell();
  const Cell right = right_key.ToCell();
  if (left.kind() != right.kind()) return left.kind() < right.kind();
  return left.has_text() ? left.text() < right.text() : left.units() < right.units();
}

std::vector<uint32_t> AllGroups(const KeyTable& groups) {
  std::vector<uint32_t> all(groups.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<uint32_t> ExpectedOrder(const KeyTable& groups, v1::RowOrder row_order) {
  std::vector<uint32_t> order = AllGroups(groups);
  if (row_order == v1::ROW_ORDER_KEY_ASCENDING) {
    std::vector<std::vector<Key>> rows;
    rows.reserve(order.size());
    for (const uint32_t group : order) rows.push_back(groups.row(group));
    std::ranges::sort(order, [&](uint32_t left, uint32_t right) {
      return std::ranges::lexicographical_compare(rows[left], rows[right], KeyPrecedes);
    });
  }
  return order;
}

void WriteKey(std::span<const Key> row, google::protobuf::ListValue& list) {
  for (const Key& key : row) ToProto(key.ToCell(), *list.add_values());
}

class GroupByCheck {
 public:
  GroupByCheck(const Request& request, Response& response)
      : request_(request), response_(response) {}

  absl::Status Run(Tables& tables) {
    TC_RETURN_IF_ERROR(ReadPlan());
    TC_RETURN_IF_ERROR(ReadClaimedRows());
    Budget unlimited;
    TC_ASSIGN_OR_RETURN(const Aggregation aggregation, AggregateRows(tables, plan_, unlimited));
    Compare(aggregation);
    response_.set_valid(!response_.has_reason());
    response_.set_reference_version(kSetFunctionsReference);
    return absl::OkStatus();
  }

 private:
  absl::Status ReadPlan() {
    const RequestPath group_by = kRequest.Member("group_by");
    TC_RETURN_IF_ERROR(CheckCount(request_.group_by_size(), 1, kMaxGroupColumns, group_by));
    for (const std::string& name : request_.group_by()) {
      TC_RETURN_IF_ERROR(CheckColumnName(name, group_by.Element(plan_.key_columns.size())));
      plan_.AddKey(name);
    }
    const RequestPath aggregates = kRequest.Member("aggregates");
    TC_RETURN_IF_ERROR(CheckCount(request_.aggregates_size(), 0, kMaxAggregates, aggregates));
    for (const auto& aggregate : request_.aggregates()) {
      const RequestPath path = aggregates.Element(measures_.size());
      TC_ASSIGN_OR_RETURN(measures_.emplace_back(), PlanMeasure(aggregate, path, plan_));
    }
    return absl::OkStatus();
  }

  absl::Status ReadClaimedRows() {
    const RequestPath rows = kRequest.Member("claimed_rows");
    TC_RETURN_IF_ERROR(CheckCount(request_.claimed_rows_size(), 0, kMaxClaimedRows, rows));
    claimed_values_.reserve(request_.claimed_rows_size() * measures_.size());
    for (int i = 0; i < request_.claimed_rows_size(); ++i) {
      TC_RETURN_IF_ERROR(ReadClaimedRow(request_.claimed_rows(i), rows.Element(i)));
    }
    return absl::OkStatus();
  }

  absl::Status ReadClaimedRow(const Request::ClaimedRow& row, const RequestPath& path) {
    const RequestPath key = path.Member("key");
    const size_t width = plan_.key_columns.size();
    TC_RETURN_IF_ERROR(CheckCount(row.key_size(), width, width, key));
    for (int i = 0; i < row.key_size(); ++i) {
      Cell cell = FromProto(row.key(i));
      if (!MakeStrict(cell)) return NotAStrictCell(cell, key.Element(i).ToPointer());
      claimed_keys_.push_back(Key::Of(cell));
    }
    const RequestPath values = path.Member("values");
    TC_RETURN_IF_ERROR(CheckCount(row.values_size(), measures_.size(), measures_.size(), values));
    for (int i = 0; i < row.values_size(); ++i) {
      TC_ASSIGN_OR_RETURN(claimed_values_.emplace_back(),
                          ParseClaimedValue(row.values(i), values.Element(i)));
    }
    return absl::OkStatus();
  }

  void Compare(const Aggregation& aggregation) {
    const KeyTable& groups = aggregation.groups();
    const std::vector<uint32_t> all = AllGroups(groups);
    for (const Measure measure : measures_) results_.push_back(aggregation.Results(all, measure));
    const std::vector<uint32_t> order = ExpectedOrder(groups, request_.row_order());
    const bool ordered = request_.row_order() != v1::ROW_ORDER_UNORDERED;
    std::vector<bool> claimed(groups.size());
    for (int row = 0; row < request_.claimed_rows_size(); ++row) {
      // Every earlier claimed row named a real group, so a duplicate does too.
      const uint32_t group = groups.Find(ClaimedKey(row));
      if (group == KeyIndex::kAbsent) return Blame(Response::REASON_UNEXPECTED_GROUP, row);
      if (claimed[group]) return Blame(Response::REASON_DUPLICATE_GROUP, row);
      if (ordered && group != order[row]) {
        Expect(groups.row(order[row]));
        return Blame(Response::REASON_GROUP_ORDER_MISMATCH, row);
      }
      if (!ValuesHold(row, group)) {
        return Blame(Response::REASON_AGGREGATE_MISMATCH, row);
      }
      claimed[group] = true;
    }
    const auto missing =
        std::ranges::find_if(order, [&](uint32_t group) { return !claimed[group]; });
    if (missing != order.end()) {
      response_.set_reason(Response::REASON_MISSING_GROUP);
      Expect(groups.row(*missing));
    }
  }

  bool ValuesHold(int row, uint32_t group) {
    for (int i = 0; i < request_.aggregates_size(); ++i) {
      const Value computed = ValueAt(results_[i], group);
      if (computed == claimed_values_[row * measures_.size() + i]) continue;
      Response::Discrepancy& discrepancy = *response_.mutable_first_discrepancy();
      discrepancy.set_aggregate_index(i);
      discrepancy.set_function(request_.aggregates(i).function());
      if (request_.aggregates(i).has_column()) {
        discrepancy.set_column(request_.aggregates(i).column());
      }
      ReportValues(request_.claimed_rows(row).values(i), computed, discrepancy);
      return false;
    }
    return true;
  }

  std::span<const Key> ClaimedKey(int row) const {
    return std::span(claimed_keys_)
        .subspan(row * plan_.key_columns.size(), plan_.key_columns.size());
  }

  void Blame(Response::Reason reason, int row) {
    response_.set_reason(reason);
    response_.mutable_first_discrepancy()->set_row_index(row);
    WriteKey(ClaimedKey(row), *response_.mutable_first_discrepancy()->mutable_group_key());
  }

  void Expect(std::span<const Key> key) {
    WriteKey(key, *response_.mutable_first_discrepancy()->mutable_expected_group_key());
  }

  const Request& request_;
  Response& response_;
  Plan plan_;
  std::vector<Measure> measures_;
  std::vector<Vector> results_;        // For each measure, of every group.
  std::vector<Key> claimed_keys_;      // Row after row.
  std::vector<Value> claimed_values_;  // Likewise.
};

}  // namespace

absl::Status CheckGroupBy(const Request& request, Tables& tables, Response& response) {
  return GroupByCheck(request, response).Run(tables);
}

}  // namespace tablecheck
