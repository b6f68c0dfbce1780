#include <vector>

#include "core/engine/aggregates/aggregate.h"

namespace tablecheck {
namespace {

class CountDistinct final : public Aggregate {
 public:
  explicit CountDistinct(Budget& budget)
      : counts_(budget), values_(budget), first_groups_(budget), later_pairs_(budget) {}

  absl::Status GrowTo(size_t group_count) override { return counts_.GrowTo(group_count); }

  absl::Status Update(Selection groups, const Vector& input) override {
    Buffer<uint32_t> ids(groups.size());
    TC_RETURN_IF_ERROR(values_.Intern(input, ids.data()));
    return Add(groups, ids);
  }

  absl::Status Merge(const Aggregate& other, Selection groups) override {
    const auto& theirs = static_cast<const CountDistinct&>(other);
    TC_ASSIGN_OR_RETURN(const Array<uint32_t> ids, values_.Merge(theirs.values_));
    std::vector<uint32_t> batch_groups;
    std::vector<uint32_t> batch_ids;
    for (size_t i = 0; i < theirs.pair_count(); ++i) {
      const Key pair = theirs.pair(i);
      batch_groups.push_back(groups[pair.first()]);
      batch_ids.push_back(ids[pair.second()]);
      if (batch_ids.size() < kBatchRows && i + 1 < theirs.pair_count()) continue;
      TC_RETURN_IF_ERROR(Add(batch_groups, batch_ids));
      batch_groups.clear();
      batch_ids.clear();
    }
    return absl::OkStatus();
  }

  absl::Status Absorb(Selection groups, const Vector& results) override {
    for (size_t i = 0; i < groups.size(); ++i) counts_[groups[i]] += results.Get<int64_t>()[i];
    return absl::OkStatus();
  }

  Vector Finish(Selection groups) const override {
    return Vector{Type::kNumber, Buffer<int64_t>::Borrowing(counts_.all())}.Gather(groups);
  }

  const KeyIndex* values() const override { return &values_; }

 private:
  // Every group with every value that it has, null included.
  size_t pair_count() const { return first_groups_.size() + later_pairs_.size(); }
  Key pair(size_t i) const {
    return i < first_groups_.size() ? Key::Pair(first_groups_[i], i)
                                    : later_pairs_.key(i - first_groups_.size());
  }

  absl::Status Add(Selection groups, Selection ids) {
    TC_RETURN_IF_ERROR(first_groups_.GrowTo(values_.size(), KeyIndex::kAbsent));
    const uint32_t null_id = values_.Find(Key());
    std::vector<Key> pairs;
    for (size_t i = 0; i < ids.size(); ++i) {
      uint32_t& first_group = first_groups_[ids[i]];
      if (first_group == KeyIndex::kAbsent) {
        first_group = groups[i];
        if (ids[i] != null_id) ++counts_[groups[i]];
      } else if (first_group != groups[i] && ids[i] != null_id) {
        pairs.push_back(Key::Pair(groups[i], ids[i]));
      }
    }
    if (pairs.empty()) return absl::OkStatus();
    const size_t known = later_pairs_.size();
    TC_RETURN_IF_ERROR(later_pairs_.Intern(pairs, Buffer<uint32_t>(pairs.size()).data()));
    for (const Key& added : later_pairs_.keys().subspan(known)) ++counts_[added.first()];
    return absl::OkStatus();
  }

  Array<int64_t> counts_;
  KeyIndex values_;
  // Most values are in one group only, and then need no pair.
  Array<uint32_t> first_groups_;
  KeyIndex later_pairs_;
};

}  // namespace

std::unique_ptr<Aggregate> NewCountDistinct(Budget& budget) {
  return std::make_unique<CountDistinct>(budget);
}

}  // namespace tablecheck
