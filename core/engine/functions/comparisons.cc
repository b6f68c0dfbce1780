#include "core/engine/functions/comparisons.h"

#include <algorithm>
#include <array>

#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"

namespace tablecheck {
namespace {

// 0 for less, 1 for equal and 2 for greater. For machine numbers it takes no branch.
template <typename T>
int Outcome(const T& left, const T& right) {
  return (left > right ? 1 : 0) + (left >= right ? 1 : 0);
}

int Outcome(std::strong_ordering order) {
  return std::is_lt(order) ? 0 : (std::is_eq(order) ? 1 : 2);
}
int Outcome(const Fraction& left, const Fraction& right) { return Outcome(left <=> right); }
int Outcome(const Cell& left, const Cell& right) { return Outcome(left.text() <=> right.text()); }

template <typename T>
Flags CompareEach(const Vector& left, Comparison comparison, const Vector& right) {
  const unsigned truths = (comparison.if_less ? 1 : 0) | (comparison.if_equal ? 2 : 0) |
                          (comparison.if_greater ? 4 : 0);
  const size_t step = right.size() == 1 ? 0 : 1;
  const T* other = right.Get<T>().data();
  Flags flags(left.size());
  uint8_t* out = flags.data();
  for (const T& value : left.Get<T>()) {
    *out++ = truths >> Outcome(value, *other) & 1;
    other += step;
  }
  return flags;
}

}  // namespace

Vector Compare(Vector left, Comparison comparison, Vector right) {
  const Flags valid = left.size() == right.size() ? BothValid(left.valid, right.valid) : left.valid;
  if (HasCells(left.type)) return Booleans(CompareEach<Cell>(left, comparison, right), valid);
  if (left.type == Type::kBoolean) {
    return Booleans(CompareEach<uint8_t>(left, comparison, right), valid);
  }
  Align(left, right);
  if (left.As<int64_t>() != nullptr) {
    return Booleans(CompareEach<int64_t>(left, comparison, right), valid);
  }
  return Booleans(left.As<Int128>() != nullptr ? CompareEach<Int128>(left, comparison, right)
                                               : CompareEach<Fraction>(left, comparison, right),
                  valid);
}

Vector TestText(const Vector& texts, absl::FunctionRef<bool(std::string_view)> test) {
  Flags flags(texts.size());
  std::ranges::transform(texts.Get<Cell>(), flags.data(),
                         [&](const Cell& cell) { return !cell.is_null() && test(cell.text()); });
  return {Type::kBoolean, flags, texts.valid};
}

absl::StatusOr<Buffer<Key>> ValueSet::Keys(const Vector& values, TextStore& store) const {
  if (!ignores_case_) return KeysOf(values, store);
  Buffer<Key> keys(values.size());
  std::ranges::transform(values.Get<Cell>(), keys.data(),
                         [&](const Cell& cell) { return Key::FoldedText(cell.text(), store); });
  return keys;
}

absl::Status ValueSet::Add(const Vector& values) {
  TextStore store;
  TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, Keys(values, store));
  return Add(keys);
}

absl::Status ValueSet::Add(std::span<const Key> keys) {
  return keys_.Intern(keys, Buffer<uint32_t>(keys.size()).data());
}

absl::StatusOr<Vector> ValueSet::Has(const Vector& values) const {
  TextStore store;
  TC_ASSIGN_OR_RETURN(const Buffer<Key> keys, Keys(values, store));
  Buffer<uint32_t> ids(keys.size());
  keys_.Find(keys, ids.data());
  Flags flags(keys.size());
  std::ranges::transform(ids, flags.data(), [](uint32_t id) { return id != KeyIndex::kAbsent; });
  return Booleans(flags, values.valid);
}

}  // namespace tablecheck
