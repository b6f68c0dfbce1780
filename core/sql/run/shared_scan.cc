#include "core/sql/run/shared_scan.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>

#include "core/base/error.h"
#include "core/sql/terms/source.h"

namespace tablecheck {
namespace {

// The scan under a chain of filters and computations, if that is what `node` is.
const Node* ScanUnder(const Node* node) {
  node = UnderSimpleSteps(node);
  return node->kind == Node::Kind::kScan ? node : nullptr;
}

bool AddLeaves(const Node& node, std::vector<const Node*>& leaves, std::set<const Node*>& stores) {
  if (node.kind == Node::Kind::kScan) return false;
  if (node.kind == Node::Kind::kShared) {
    return !stores.insert(node.store).second || AddLeaves(*node.store, leaves, stores);
  }
  if (node.kind == Node::Kind::kAggregate && ScanUnder(node.inputs[0]) != nullptr) {
    leaves.push_back(&node);
    return true;
  }
  return std::ranges::all_of(node.inputs,
                             [&](const Node* input) { return AddLeaves(*input, leaves, stores); });
}

// `values` has the scan's columns, and gains those of the nodes above it.
void AddConditionsOf(const Node& node, Terms& terms, TermMap& values,
                     std::vector<Term>& conditions) {
  if (node.kind == Node::Kind::kScan) return;
  AddConditionsOf(*node.inputs[0], terms, values, conditions);
  for (const Term condition : node.conditions) {
    conditions.push_back(terms.Replace(condition, values));
  }
  for (const Definition& each : node.definitions) {
    const Term value = terms.Replace(each.value, values);
    values[each.column] = value;
  }
}

}  // namespace

std::optional<std::vector<const Node*>> LeavesOf(const Node& root) {
  std::vector<const Node*> leaves;
  std::set<const Node*> stores;
  return AddLeaves(root, leaves, stores) ? std::optional(leaves) : std::nullopt;
}

// One set of groups, with the measures of all who asked for them.
struct SharedScan::Tally {
  std::vector<Term> conditions;
  std::vector<Term> keys;
  size_t max_rows = SIZE_MAX;
  size_t max_size = SIZE_MAX;
  Totalling totalling;
  std::optional<PrefixTotals> prefixes;  // In place of groups.
  Runner* runner = nullptr;              // If it is required.
  size_t required_count = 0;             // Of the first inputs.

  std::vector<Step> tests;      // All of the conditions.
  std::vector<Step> own_tests;  // Those that some others lack.
  std::vector<Step> steps;
  Totalling::Shares shares;
  std::deque<std::atomic<bool>> has_bad_input;
  std::atomic<bool> is_given_up = false;
  std::optional<Aggregation> groups;
};

// The tallies of one table that have the same terms.
struct SharedScan::Lane {
  void Compile(const std::vector<size_t>& positions, Job& job);

  Terms* terms = nullptr;
  std::map<size_t, Term> columns;  // By their positions in the table.
  std::list<Tally> tallies;

  std::optional<Evaluator> evaluator;
  std::vector<FilterWatch::Post*> posts;
  std::vector<Step> common_tests;
  std::vector<Step> shared_steps;
};

struct SharedScan::Table {
  Source* source = nullptr;
  std::list<Lane> lanes;
};

SharedScan::SharedScan(Job& job, size_t spare_bytes) : job_(job), spare_budget_(spare_bytes) {}
SharedScan::~SharedScan() = default;

SharedScan::Ticket SharedScan::Enlist(const Node& leaf, Terms& terms, size_t max_size,
                                      bool is_apart) {
  const Node& scan = *ScanUnder(leaf.inputs[0]);
  auto table = std::ranges::find(tables_, scan.table, &Table::source);
  if (table == tables_.end()) table = tables_.emplace(table, scan.table);
  auto lane = std::ranges::find(table->lanes, &terms, &Lane::terms);
  if (lane == table->lanes.end()) lane = table->lanes.emplace(lane, &terms);

  TermMap values;
  for (const Definition& each : scan.definitions) {
    values[each.column] = lane->columns.emplace(each.position, each.column).first->second;
  }
  std::vector<Term> conditions;
  AddConditionsOf(*leaf.inputs[0], terms, values, conditions);
  Node flat = leaf;
  flat.ForEachTerm([&](Term& term) { term = terms.Replace(term, values); });
  std::vector<Term> keys;
  keys.reserve(flat.keys.size());
  for (const Definition& key : flat.keys) keys.push_back(key.value);

  const size_t max_rows = scan.cut.count.value_or(SIZE_MAX);
  auto tally = std::ranges::find_if(lane->tallies, [&](const Tally& each) {
    return !is_apart && !each.prefixes && each.conditions == conditions && each.keys == keys &&
           each.max_rows == max_rows && each.max_size == max_size;
  });
  if (tally == lane->tallies.end()) {
    tally = lane->tallies.emplace(tally, conditions, keys, max_rows, max_size);
    tally->totalling.AddKeys(flat.keys);
  }
  return {&leaf, &*tally, tally->totalling.AddMeasures(flat.definitions)};
}

SharedScan::Ticket SharedScan::Add(const Node& leaf, Terms& terms, size_t max_size) {
  return Enlist(leaf, terms, max_size, /*is_apart=*/false);
}

SharedScan::Ticket SharedScan::Require(const Node& leaf, Terms& terms, Runner& runner) {
  Ticket ticket = Add(leaf, terms);
  ticket.tally->runner = &runner;
  ticket.tally->required_count = ticket.tally->totalling.inputs.size();
  return ticket;
}

const PrefixTotals& SharedScan::AddPrefixes(const Node& leaf, Terms& terms, int64_t any_size) {
  const Ticket ticket = Enlist(leaf, terms, SIZE_MAX, /*is_apart=*/true);
  return ticket.tally->prefixes.emplace(ticket.tally->totalling, ticket.measures, any_size,
                                        spare_budget_);
}

void SharedScan::Lane::Compile(const std::vector<size_t>& positions, Job& job) {
  std::vector<Term> all;
  all.reserve(positions.size());
  for (const size_t position : positions) {
    all.push_back(columns.contains(position) ? columns[position] : terms->Column({}));
  }
  Evaluator& steps = evaluator.emplace(all, job);
  std::vector<Term> common = tallies.front().conditions;
  std::erase_if(common, [&](Term condition) {
    return condition->may_fail || std::ranges::any_of(tallies, [&](const Tally& tally) {
             return std::ranges::count(tally.conditions, condition) == 0;
           });
  });
  common_tests = steps.Add(common);
  std::map<Step, int> uses;
  for (Tally& tally : tallies) {
    tally.own_tests = tally.tests = steps.Add(InTestingOrder(tally.conditions, *terms));
    std::erase_if(tally.own_tests,
                  [&](Step test) { return std::ranges::count(common_tests, test) > 0; });
    tally.steps = steps.Add(tally.totalling.inputs);
    tally.shares.resize(job.threads());
    tally.has_bad_input.resize(tally.steps.size());
    if (tally.runner != nullptr) {
      posts = tally.runner->Watch(tally.conditions,
                                  std::span(tally.totalling.inputs).first(tally.required_count),
                                  steps.compiler());
    }
    if (tally.prefixes || tally.max_rows != SIZE_MAX) continue;
    for (const auto* list : {&tally.own_tests, &tally.steps}) {
      for (const Step step : *list) {
        if (++uses[step] == 2) shared_steps.push_back(step);
      }
    }
  }
}

Budget& SharedScan::BudgetOf(const Tally& tally) {
  return tally.runner != nullptr ? job_.budget() : spare_budget_;
}

absl::Status SharedScan::AddRows(Tally& tally, KeptRows& rows, int thread, uint32_t piece,
                                 size_t row_count) {
  Frame& frame = rows.frame();
  Batch inputs{frame.row_count()};
  for (size_t i = 0; i < tally.steps.size() && inputs.row_count > 0; ++i) {
    if (!tally.has_bad_input[i]) {
      absl::StatusOr<Vector> values = frame.Get(tally.steps[i]);
      if (values.ok()) {
        inputs.columns.push_back(*std::move(values));
        continue;
      }
      if (i < tally.required_count || i < tally.keys.size() || tally.prefixes) {
        return values.status();
      }
      tally.has_bad_input[i] = true;
    }
    inputs.columns.push_back(Vector::Nulls(tally.totalling.inputs[i]->type, inputs.row_count));
  }
  if (tally.prefixes) return tally.prefixes->Add(inputs, rows.rows(), row_count);
  if (inputs.row_count == 0) return absl::OkStatus();
  std::optional<Aggregation>& share = tally.shares[thread];
  TC_RETURN_IF_ERROR(frame.InBatch(tally.totalling.Add(inputs, piece, share, BudgetOf(tally))));
  return share.value().size() > tally.max_size ? absl::OutOfRangeError("") : absl::OkStatus();
}

absl::Status SharedScan::AddBatch(Lane& lane, int thread, uint32_t piece, const Batch& batch,
                                  size_t position) {
  Frame all = lane.evaluator.value().Open(thread, batch);
  for (FilterWatch::Post* post : lane.posts) post->Observe(all);
  KeptRows common(all);
  const absl::StatusOr<bool> has_rows = common.Test(lane.common_tests);
  // A refusal is left for those that need the row.
  for (const Step step : lane.shared_steps) {
    if (has_rows.value_or(false)) common.frame().Get(step).IgnoreError();
  }
  for (Tally& tally : lane.tallies) {
    if (tally.is_given_up) tally.shares[thread].reset();
    const bool is_first_rows = tally.prefixes || tally.max_rows != SIZE_MAX;
    if (tally.is_given_up || (is_first_rows && position >= tally.max_rows) ||
        (tally.prefixes && !tally.prefixes->wants_rows())) {
      continue;
    }
    const bool is_cut = is_first_rows && batch.row_count > tally.max_rows - position;
    const bool starts_anew = is_cut || tally.prefixes || !has_rows.ok();
    KeptRows rows(starts_anew ? all : common.frame());
    if (is_cut) rows.Keep(RowRange(0, tally.max_rows - position));
    absl::Status status = rows.Test(starts_anew ? tally.tests : tally.own_tests).status();
    if (status.ok()) status = AddRows(tally, rows, thread, piece, batch.row_count);
    if (status.ok()) continue;
    if (tally.runner != nullptr) return status;
    if (IsForLackOfMemory(status)) lacked_memory_ = true;
    tally.is_given_up = true;
  }
  return absl::OkStatus();
}

absl::Status SharedScan::Finish(Tally& tally) {
  Totalling::Shares shares = std::move(tally.shares);
  if (tally.is_given_up || tally.prefixes) return absl::OkStatus();
  absl::StatusOr<Aggregation> groups = tally.totalling.Merged(std::move(shares), BudgetOf(tally));
  if (tally.runner != nullptr) TC_RETURN_IF_ERROR(groups.status());
  if (IsForLackOfMemory(groups.status())) lacked_memory_ = true;
  if (groups.ok() && groups->size() <= tally.max_size) tally.groups = *std::move(groups);
  return absl::OkStatus();
}

absl::Status SharedScan::Scan(Table& table) {
  std::set<size_t> used;
  for (const Lane& lane : table.lanes) {
    for (const auto& [position, column] : lane.columns) used.insert(position);
  }
  const std::vector<size_t> positions(used.begin(), used.end());
  for (Lane& lane : table.lanes) lane.Compile(positions, job_);

  // The number of rows so far, for as long as some tally needs to know it.
  size_t position = 0;
  const auto wants_first_rows = [&](const Tally& tally) {
    return !tally.is_given_up &&
           (tally.prefixes ? tally.prefixes->wants_rows()
                           : tally.max_rows != SIZE_MAX && position < tally.max_rows);
  };
  const auto needs_order = [&] {
    if (position != SIZE_MAX && std::ranges::none_of(table.lanes, [&](const Lane& lane) {
          return std::ranges::any_of(lane.tallies, wants_first_rows);
        })) {
      position = SIZE_MAX;
    }
    return position != SIZE_MAX;
  };
  const auto add = [&](int thread, uint32_t piece, const Batch& batch) -> absl::Status {
    for (Lane& lane : table.lanes) {
      TC_RETURN_IF_ERROR(AddBatch(lane, thread, piece, batch, position));
    }
    if (position != SIZE_MAX) position += batch.row_count;
    return absl::OkStatus();
  };
  uint32_t piece_count = 0;
  TC_RETURN_IF_ERROR(table.source->Scan(positions, add, piece_count, needs_order));
  for (Lane& lane : table.lanes) {
    for (Tally& tally : lane.tallies) TC_RETURN_IF_ERROR(Finish(tally));
  }
  return absl::OkStatus();
}

absl::Status SharedScan::Run() {
  for (Table& table : tables_) TC_RETURN_IF_ERROR(Scan(table));
  return absl::OkStatus();
}

std::optional<Groups> SharedScan::GroupsOf(const Ticket& ticket) {
  const Tally& tally = *ticket.tally;
  const auto is_bad = [&](Measure measure) {
    return measure.function != Function::kCountStar && tally.has_bad_input[measure.column];
  };
  if (!tally.groups || std::ranges::any_of(ticket.measures, is_bad)) return std::nullopt;
  return Groups{&*tally.groups, ticket.measures};
}

}  // namespace tablecheck
