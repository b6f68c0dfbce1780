#include "core/engine/aggregates/fold.h"

namespace tablecheck {
namespace {

class Sum final : public Fold {
 public:
  using Fold::Fold;

 private:
  void FoldShort(Selection groups, const Vector& input) override {
    FoldEach(groups, input, [](Int128& state, int64_t units) {
      if (IsEmpty(state)) [[unlikely]] {
        state = units;
      } else {
        state += units;
      }
    });
  }

  bool TryCombine(Int128& state, Int128 units) const override {
    Int128 sum = 0;
    if (__builtin_add_overflow(state, units, &sum) || !FitsWide(sum)) return false;
    state = sum;
    return true;
  }

  void Combine(Fraction& state, const Fraction& number) const override { state += number; }
};

}  // namespace

std::unique_ptr<Aggregate> NewSum(Budget& budget) { return std::make_unique<Sum>(budget); }

}  // namespace tablecheck
