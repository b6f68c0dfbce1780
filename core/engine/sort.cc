#include "core/engine/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "core/base/error.h"
#include "core/engine/key_index.h"
#include "core/engine/numbers.h"
#include "core/values/bounds.h"

namespace tablecheck {
namespace {

absl::StatusOr<Array<uint32_t>> FirstRows(size_t count, Job& job) {
  Array<uint32_t> rows(job.budget());
  TC_RETURN_IF_ERROR(rows.GrowTo(count));
  std::iota(rows.data(), rows.data() + count, 0);
  return rows;
}

// The place of each of `count` values among the different ones.
template <typename Less>
absl::StatusOr<Array<uint32_t>> Ranks(size_t count, Less is_less, Job& job) {
  const auto less = [&](uint32_t one, uint32_t other) {
    Work::PollSometimes();
    return is_less(one, other);
  };
  TC_ASSIGN_OR_RETURN(Array<uint32_t> order, FirstRows(count, job));
  std::ranges::sort(order.all(), less);
  Array<uint32_t> ranks(job.budget());
  TC_RETURN_IF_ERROR(ranks.GrowTo(count));
  for (size_t i = 1; i < count; ++i) {
    ranks[order[i]] = ranks[order[i - 1]] + (less(order[i - 1], order[i]) ? 1 : 0);
  }
  return ranks;
}

absl::StatusOr<Array<uint32_t>> RanksOfCells(const Vector& cells, Job& job) {
  KeyIndex index(job.budget());
  Array<uint32_t> ids(job.budget());
  TC_RETURN_IF_ERROR(ids.GrowTo(cells.size()));
  for (size_t start = 0; start < ids.size(); start += kBatchRows) {
    TC_RETURN_IF_ERROR(Work::Check());
    TC_RETURN_IF_ERROR(
        index.Intern(cells.Slice(start, std::min(kBatchRows, ids.size() - start)), &ids[start]));
  }
  // Cells other than text are sorted only to bring equal ones together.
  const auto less = [keys = index.keys()](uint32_t one, uint32_t other) {
    const bool is_text = keys[one].kind() == Key::Kind::kText;
    if (is_text != (keys[other].kind() == Key::Kind::kText)) return is_text;
    return is_text ? keys[one].text() < keys[other].text() : one < other;
  };
  TC_ASSIGN_OR_RETURN(const Array<uint32_t> ranks, Ranks(index.size(), less, job));
  for (uint32_t& id : ids.all()) id = ranks[id];
  return ids;
}

absl::StatusOr<Array<uint32_t>> RanksOf(const Vector& values, Job& job) {
  if (HasCells(values.type)) return RanksOfCells(values, job);
  const auto rank = [&]<typename T>(const Buffer<T>& numbers) {
    const auto less = [&](uint32_t one, uint32_t other) { return numbers[one] < numbers[other]; };
    return Ranks(numbers.size(), less, job);
  };
  if (const auto* fractions = values.As<Fraction>()) return rank(*fractions);
  return rank((values.As<Int128>() != nullptr ? values : Widened(values)).Get<Int128>());
}

// Sets codes from 1 up, and gives the greatest. That is zero if the range leaves none for null.
template <typename T>
uint64_t SetCodes(std::span<const T> values, std::span<uint64_t> codes) {
  const auto [least, greatest] = std::ranges::minmax(values);
  const uint64_t range = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
  if (range > UINT64_MAX - 2) return 0;
  std::ranges::transform(values, codes.begin(), [start = static_cast<uint64_t>(least)](T value) {
    return static_cast<uint64_t>(value) - start + 1;
  });
  return range + 1;
}

}  // namespace

absl::StatusOr<Array<uint64_t>> SortCodes(const SortKey& key, Job& job) {
  const Vector& values = key.values;
  Array<uint64_t> codes(job.budget());
  if (values.size() == 0) return codes;
  TC_RETURN_IF_ERROR(codes.GrowTo(values.size()));
  uint64_t greatest = 0;
  if (const auto* units = values.As<int64_t>()) greatest = SetCodes<int64_t>(*units, codes.all());
  if (const auto* flags = values.As<uint8_t>()) greatest = SetCodes<uint8_t>(*flags, codes.all());
  if (greatest == 0) {
    TC_ASSIGN_OR_RETURN(const Array<uint32_t> ranks, RanksOf(values, job));
    greatest = SetCodes(ranks.all(), codes.all());
  }
  const uint64_t null_code = key.direction.has_nulls_first ? 0 : greatest + 1;
  for (size_t row = 0; row < codes.size(); ++row) {
    if (key.direction.is_descending) codes[row] = greatest + 1 - codes[row];
    if (values.is_null(row)) codes[row] = null_code;
  }
  return codes;
}

absl::Status SortByCodes(std::span<const uint64_t> codes, Array<uint32_t>& rows, Job& job) {
  constexpr int kDigitBits = 11;
  constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
  struct [[gnu::packed]] Entry {
    uint64_t code;
    uint32_t row;
  };
  Array<Entry> entries(job.budget());
  Array<Entry> moved(job.budget());
  TC_RETURN_IF_ERROR(entries.Reserve(rows.size()));
  uint64_t varying_bits = 0;
  bool is_sorted = true;
  for (uint64_t last = 0; const uint32_t row : rows.all()) {
    entries.Append({codes[row], row});
    varying_bits |= codes[row] ^ codes[0];
    is_sorted &= std::exchange(last, codes[row]) <= codes[row];
  }
  if (is_sorted) return absl::OkStatus();
  TC_RETURN_IF_ERROR(moved.GrowTo(rows.size()));
  for (int shift = 0; shift < 64; shift += kDigitBits) {
    if ((varying_bits >> shift & kDigitMask) == 0) continue;
    TC_RETURN_IF_ERROR(Work::Check());
    std::vector<uint32_t> starts(kDigitMask + 1);
    for (const Entry& entry : entries.all()) ++starts[entry.code >> shift & kDigitMask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const Entry& entry : entries.all()) {
      moved[starts[entry.code >> shift & kDigitMask]++] = entry;
    }
    std::swap(entries, moved);
  }
  std::ranges::transform(entries.all(), rows.data(), [](const Entry& entry) { return entry.row; });
  return absl::OkStatus();
}

absl::StatusOr<Order> Order::Of(std::span<const SortKey> keys, size_t row_count, Job& job) {
  TC_ASSIGN_OR_RETURN(Array<uint32_t> rows, FirstRows(row_count, job));
  std::vector<Array<uint64_t>> codes;
  for (const SortKey& key : keys) {
    TC_ASSIGN_OR_RETURN(Array<uint64_t> key_codes, SortCodes(key, job));
    codes.push_back(std::move(key_codes));
  }
  for (size_t i = keys.size(); i-- > 0;) TC_RETURN_IF_ERROR(SortByCodes(codes[i].all(), rows, job));
  Array<uint16_t> shared_keys(job.budget());
  TC_RETURN_IF_ERROR(shared_keys.GrowTo(row_count));
  for (size_t i = 1; i < row_count; ++i) {
    uint16_t& count = shared_keys[i];
    while (count < keys.size() && codes[count][rows[i]] == codes[count][rows[i - 1]]) ++count;
  }
  return Order{std::move(rows), std::move(shared_keys)};
}

bool AreAlike(std::span<const Vector> columns, Selection rows) {
  return rows.size() < 2 ||
         std::ranges::all_of(
             columns,
             [&](const Vector& column) {
               if (const Vector some = column.Gather(rows); HasBounds(some)) {
                 return std::ranges::count(some.valid, 0) == 0 &&
                        std::ranges::all_of(some.Get<Fraction>(),
                                            std::bind_front(AreSurelyEqual, NumberAt(some, 0)));
               }
               TextStore store;
               const absl::StatusOr<Buffer<Key>> keys = KeysOf(column.Gather(rows), store);
               return keys.ok() && std::ranges::count(*keys, (*keys)[0]) == std::ssize(rows);
             });
}

}  // namespace tablecheck
