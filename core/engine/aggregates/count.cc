#include "core/engine/aggregates/aggregate.h"

namespace tablecheck {
namespace {

class Count final : public Aggregate {
 public:
  Count(Budget& budget, bool reads_input) : counts_(budget), reads_input_(reads_input) {}

  absl::Status GrowTo(size_t group_count) override { return counts_.GrowTo(group_count); }

  absl::Status Update(Selection groups, const Vector& input) override {
    const Flags valid = reads_input_ ? input.Flat().valid : Flags();
    int64_t* const counts = counts_.data();
    PrefetchStates(counts_.all(), groups);
    if (!valid.empty()) {
      const uint8_t* flag = valid.data();
      for (const uint32_t group : groups) counts[group] += *flag++;
    } else if (counts_.size() == 1) {
      counts[0] += std::ssize(groups);
    } else {
      for (const uint32_t group : groups) ++counts[group];
    }
    return absl::OkStatus();
  }

  absl::Status Merge(const Aggregate& other, Selection groups) override {
    const Array<int64_t>& counts = static_cast<const Count&>(other).counts_;
    for (size_t i = 0; i < groups.size(); ++i) counts_[groups[i]] += counts[i];
    return absl::OkStatus();
  }

  absl::Status Absorb(Selection groups, const Vector& results) override {
    for (size_t i = 0; i < groups.size(); ++i) counts_[groups[i]] += results.Get<int64_t>()[i];
    return absl::OkStatus();
  }

  Vector Finish(Selection groups) const override {
    return Vector{Type::kNumber, Buffer<int64_t>::Borrowing(counts_.all())}.Gather(groups);
  }

 private:
  Array<int64_t> counts_;
  bool reads_input_;
};

}  // namespace

std::unique_ptr<Aggregate> NewCountStar(Budget& budget) {
  return std::make_unique<Count>(budget, /*reads_input=*/false);
}

std::unique_ptr<Aggregate> NewCount(Budget& budget) {
  return std::make_unique<Count>(budget, /*reads_input=*/true);
}

}  // namespace tablecheck
