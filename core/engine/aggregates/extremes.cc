#include <functional>
#include <type_traits>

#include "core/engine/aggregates/fold.h"
#include "core/values/bounds.h"

namespace tablecheck {
namespace {

template <typename Beats>
class Extreme final : public Fold {
 public:
  using Fold::Fold;

 private:
  void FoldShort(Selection groups, const Vector& input) override {
    FoldEach(groups, input, [](Int128& state, int64_t units) {
      // A new record soon becomes rare.
      if (IsEmpty(state) || Beats()(Int128{units}, state)) [[unlikely]] {
        state = units;
      }
    });
  }

  bool TryCombine(Int128& state, Int128 units) const override {
    if (Beats()(units, state)) state = units;
    return true;
  }

  void Combine(Fraction& state, const Fraction& number) const override {
    state = std::is_same_v<Beats, std::less<>> ? LesserOf(state, number) : GreaterOf(state, number);
  }
};

}  // namespace

std::unique_ptr<Aggregate> NewMin(Budget& budget) {
  return std::make_unique<Extreme<std::less<>>>(budget);
}

std::unique_ptr<Aggregate> NewMax(Budget& budget) {
  return std::make_unique<Extreme<std::greater<>>>(budget);
}

}  // namespace tablecheck
