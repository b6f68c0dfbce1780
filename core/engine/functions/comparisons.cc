#include "core/engine/functions/comparisons.h"

#include <algorithm>
#include <array>

#include "core/base/work.h"
#include "core/engine/functions/logic.h"
#include "core/engine/numbers.h"
#include "core/values/bounds.h"

namespace tablecheck {
namespace {

// Written without branches or a loop-carried pointer, so that the compiler can vectorize it.
template <typename T, typename Right>
void CompareEach(std::span<const T> left, Comparison comparison, const Right& right,
                 uint8_t* __restrict out) {
  const auto [if_less, if_equal, if_greater] = comparison;
  for (size_t i = 0; i < left.size(); ++i) {
    if constexpr (std::is_same_v<T, Cell>) {
      if (i % 32 == 0) Work::Poll();
      out[i] = comparison.Holds(left[i].text() <=> right(i).text());
    } else if constexpr (std::is_same_v<T, Fraction>) {
      out[i] = comparison.Holds(left[i] <=> right(i));
    } else {
      const uint8_t is_less = left[i] < right(i);
      const uint8_t is_greater = left[i] > right(i);
      out[i] = (is_less & if_less) | (is_greater & if_greater) |
               ((is_less | is_greater) ^ 1) * uint8_t{if_equal};
    }
  }
}

template <typename T>
Flags CompareEach(const Vector& left, Comparison comparison, const Vector& right) {
  const T* const others = right.Get<T>().data();
  Flags flags(left.size());
  if (right.size() == 1) {
    const auto only = [value = *others](size_t /*row*/) -> const T& { return value; };
    CompareEach<T>(left.Get<T>(), comparison, only, flags.data());
  } else {
    const auto each = [others](size_t row) -> const T& { return others[row]; };
    CompareEach<T>(left.Get<T>(), comparison, each, flags.data());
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

absl::StatusOr<Vector> AreSame(const Vector& one, const Vector& other) {
  if (HasBounds(one) || HasBounds(other)) {
    const Vector are_equal = Compare(one, kEqual, other);
    return Or({{{Type::kBoolean, are_equal.Get<uint8_t>()}, And({{IsNull(one), IsNull(other)}})}});
  }
  TextStore store;
  TC_ASSIGN_OR_RETURN(const Buffer<Key> left, KeysOf(one, store));
  TC_ASSIGN_OR_RETURN(const Buffer<Key> right, KeysOf(other, store));
  Flags flags(left.size());
  std::ranges::transform(left, right, flags.data(), std::equal_to());
  return Vector{Type::kBoolean, flags};
}

Vector TestText(const Vector& texts, absl::FunctionRef<bool(std::string_view)> test) {
  Flags flags(texts.size());
  std::ranges::transform(texts.Get<Cell>(), flags.data(), [&](const Cell& cell) {
    Work::PollSometimes();
    return !cell.is_null() && test(cell.text());
  });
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
