#include "core/check/explain/trials.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/engine/numbers.h"

namespace tablecheck::query {
namespace {

// The aggregate, if the plan is nothing but one row of totals of one table.
const Node* TotalsOf(const Node& root) {
  const auto leaves = LeavesOf(root);
  const Node* const top = root.inputs[0];
  return leaves == std::vector{top} && top->keys.empty() && root.cut.keeps_all() ? top : nullptr;
}

size_t DistinctCount(const Node& leaf) {
  return std::ranges::count(leaf.definitions, Function::kCountDistinct, &Definition::function);
}

}  // namespace

Trials::Trials(const Question& question, TableCatalog& tables, Job& job, Run& own)
    : question_(question), tables_(tables), job_(job), own_(own) {}

void Trials::Enlist(absl::FunctionRef<bool(const Variation&)> is_wanted,
                    std::span<const Witness> witnesses, int64_t any_size) {
  using Kind = Variation::Kind;
  is_started_ = true;
  const Node* const totals = TotalsOf(own_.root());
  if (totals != nullptr) prefixes_ = &scan_->AddPrefixes(*totals, own_.binding().terms, any_size);
  std::vector<Variation> mistakes = own_.binding().offers;
  std::erase_if(mistakes, [&](const Variation& each) {
    return !each.is_mistake() || !is_wanted(each) ||
           (totals != nullptr && each.kind == Kind::kFirstRowsOnly);
  });
  std::ranges::stable_sort(mistakes, {}, &Variation::kind);
  wanted_count_ = mistakes.size();
  mistakes.resize(std::min(mistakes.size(), kMaxMistakes));
  left_out_count_ = wanted_count_ - mistakes.size();
  size_t own_distinct_count = 0;
  for (const Node* leaf : LeavesOf(own_.root()).value_or(std::vector<const Node*>())) {
    own_distinct_count += DistinctCount(*leaf);
  }
  for (const Variation& mistake : mistakes) {
    auto run = std::make_unique<Run>(question_, tables_, job_, mistake, &own_);
    if (!Work::Contain([&] { return run->Bind(witnesses); }).ok()) continue;
    const auto leaves = LeavesOf(run->root());
    if (!leaves) {
      if (!is_riding_) trials_.push_back({mistake, std::move(run)});
      continue;
    }
    std::vector<SharedScan::Ticket> tickets;
    for (const Node* leaf : *leaves) {
      const bool adds_keys =
          mistake.kind == Kind::kAverageOfAverages || DistinctCount(*leaf) > own_distinct_count;
      tickets.push_back(
          scan_->Add(*leaf, run->binding().terms, adds_keys ? kMaxAddedKeys : SIZE_MAX));
    }
    trials_.push_back({mistake, std::move(run), std::move(tickets)});
  }
}

absl::Status Trials::RideAlong(const Node& leaf) {
  is_riding_ = true;
  // They have memory of their own, so that seeking a cause never costs the verdict.
  SharedScan& scan = scan_.emplace(job_, job_.resources().max_memory_bytes / 4);
  const SharedScan::Ticket own = scan.Require(leaf, own_.binding().terms, own_.runner());
  // A claim that holds pays for these too.
  const auto is_cheap = [](const Variation& mistake) {
    using enum Variation::Kind;
    constexpr size_t kMaxPreview = 100'000;
    return mistake.kind != kAverageOfAverages && mistake.kind != kRoundedBeforeAdding &&
           mistake.kind != kUnweightedMean && mistake.kind != kTimeZoneIgnored &&
           mistake.kind != kOtherDialect &&
           (mistake.kind != kFirstRowsOnly || mistake.site <= kMaxPreview);
  };
  Enlist(is_cheap, {}, kMaxAnySize);
  TC_RETURN_IF_ERROR(scan.Run());
  own_.runner().Supply(leaf, SharedScan::GroupsOf(own).value());
  return absl::OkStatus();
}

absl::Status Trials::Start(absl::FunctionRef<bool(const Variation&)> is_wanted,
                           std::span<const Witness> witnesses, int64_t any_size) {
  scan_.emplace(job_, job_.resources().max_memory_bytes / 2);
  const auto changes_something = [&](const Variation& mistake) {
    return is_wanted(mistake) && (mistake.kind != Variation::Kind::kFirstRowsOnly ||
                                  std::cmp_less(mistake.site, tables_.rows_read()));
  };
  Enlist(changes_something, witnesses, std::min(any_size, kMaxAnySize));
  return scan_->Run();
}

void Trials::ForEach(absl::FunctionRef<void(const Variation&, const Answer&)> visit, Notes& notes) {
  const int64_t last_row =
      tables_.rows_scanned() + std::max(kMaxRows, kMaxPasses * tables_.rows_read());
  for (; !trials_.empty(); trials_.pop_front()) {
    const auto& [mistake, run, tickets] = trials_.front();
    const bool reads_on = tickets || mistake.kind == Variation::Kind::kFirstRowsOnly ||
                          tables_.rows_scanned() < last_row;
    if (!reads_on || !Work::Check().ok()) {
      ++left_out_count_;
      continue;
    }
    bool has_groups = true;
    for (const SharedScan::Ticket& ticket : tickets.value_or(std::vector<SharedScan::Ticket>())) {
      const std::optional<Groups> groups = SharedScan::GroupsOf(ticket);
      if (groups) run->runner().Supply(*ticket.leaf, *groups);
      has_groups &= groups.has_value();
    }
    if (!has_groups) continue;
    job_.AllowPairs(kMaxPairsEach);
    const absl::StatusOr<Answer> answer = Work::Contain([&] { return run->Execute(); });
    if (CauseOf(answer.status()) == kLimitExceeded.word) ++left_out_count_;
    job_.AllowPairs(kMaxPairsEach);
    if (answer.ok()) visit(mistake, *answer);
  }
  if (scan_->lacked_memory()) notes.Add("There was not enough memory to look for every cause.");
  if (left_out_count_ == 0) return;
  notes.Add(absl::StrCat("The search for causes reached its bound after ",
                         wanted_count_ - left_out_count_, " of ", wanted_count_,
                         " possible mistakes."));
}

std::span<const PrefixTotals::Length> Trials::lengths() const {
  return prefixes_ != nullptr ? prefixes_->lengths() : std::span<const PrefixTotals::Length>();
}

Vector Trials::ValuesOverPrefixes(size_t column) const {
  const std::vector<Term>& totals = own_.root().inputs[0]->columns;
  const Batch all = prefixes_->Totals(TypesOf(totals));
  Evaluator evaluator(totals, job_);
  const Step step = evaluator.compiler().Add(own_.values()[column]);
  // The first few may divide by zero.
  for (size_t start = 0; start < all.row_count;) {
    const absl::StatusOr<Vector> values = Work::Contain(
        [&] { return evaluator.Open(0, all.Slice(start, all.row_count - start)).Get(step); });
    if (values.ok() && HasBounds(values->Flat())) break;
    if (values.ok()) {
      return Concatenate({{Vector::Nulls(values->type, start), values->Flat()}}, values->type);
    }
    start = std::max(2 * start, start + RowOf(values.status()).value_or(all.row_count) + 1);
  }
  return Vector::Nulls(Type::kNumber, all.row_count);
}

}  // namespace tablecheck::query
