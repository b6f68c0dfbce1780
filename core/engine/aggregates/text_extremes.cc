// min and max of text, in the order of its bytes.
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/engine/aggregates/aggregate.h"

namespace tablecheck {
namespace {

template <typename Beats>
class TextExtreme final : public Aggregate {
 public:
  explicit TextExtreme(Budget& budget) : charge_(budget) {}

  absl::Status GrowTo(size_t group_count) override {
    if (group_count <= records_.size()) return absl::OkStatus();
    TC_RETURN_IF_ERROR(charge_.Add((group_count - records_.size()) * 2 * sizeof(records_[0])));
    records_.resize(group_count);
    return absl::OkStatus();
  }

  absl::Status Update(Selection groups, const Vector& input) override {
    const Vector texts = input.Flat();
    for (size_t row = 0; const Cell& cell : texts.Get<Cell>()) {
      if (!cell.is_null()) TC_RETURN_IF_ERROR(Offer(groups[row], cell.text()));
      ++row;
    }
    return absl::OkStatus();
  }

  absl::Status Merge(const Aggregate& other, Selection groups) override {
    for (size_t i = 0; const auto& record : static_cast<const TextExtreme&>(other).records_) {
      if (record) TC_RETURN_IF_ERROR(Offer(groups[i], *record));
      ++i;
    }
    return absl::OkStatus();
  }

  Vector Finish(Selection groups) const override {
    Buffer<Cell> cells(groups.size());
    std::ranges::transform(groups, cells.data(), [&](uint32_t group) {
      const std::optional<std::string>& record = records_[group];
      return record ? Cell::Text(*record) : Cell();
    });
    return Vector::OfCells(Type::kText, cells);
  }

 private:
  absl::Status Offer(uint32_t group, std::string_view text) {
    std::optional<std::string>& record = records_[group];
    if (record && !Beats()(text, *record)) return absl::OkStatus();
    TC_RETURN_IF_ERROR(charge_.Change(record ? record->size() : 0, text.size()));
    record.emplace(text);
    return absl::OkStatus();
  }

  std::vector<std::optional<std::string>> records_;
  Charge charge_;
};

}  // namespace

std::unique_ptr<Aggregate> NewMinText(Budget& budget) {
  return std::make_unique<TextExtreme<std::less<>>>(budget);
}

std::unique_ptr<Aggregate> NewMaxText(Budget& budget) {
  return std::make_unique<TextExtreme<std::greater<>>>(budget);
}

}  // namespace tablecheck
